// Starts the test program again as a job, and collects its findings and its output.
#pragma once

#include <shmemlab/test.hpp>
#include <vector>

#include "src/findings/finding.hpp"

namespace shmemlab::sim::testing {

struct Rerun {
  int status = 0;
  std::vector<Finding> findings;
  std::string output;  ///< Its standard error; the end of it, if it is long.
};

/// `words` are the subcommand of `shmemlab` and its options. Throws std::system_error.
Rerun rerun(std::vector<std::string> words, const test::detail::Case& current);

}  // namespace shmemlab::sim::testing
