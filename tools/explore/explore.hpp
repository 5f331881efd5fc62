// `shmemlab explore`; docs/explore.md describes it.
#pragma once

#include <cstdint>
#include <optional>

#include "tools/common/script_job.hpp"
#include "tools/explore/ranks.hpp"

namespace shmemlab::tools {

/// The options beside those of a run, as typed.
struct ExploreRequest {
  std::optional<std::string> runs;
  std::optional<std::string> jobs;
  bool exhaustive = false;
};

struct SearchOptions {
  /// Throws UsageError.
  SearchOptions(const ExploreRequest& request, const Ranks& ranks);

  std::optional<std::uint64_t> runs;
  std::size_t jobs;
  bool exhaustive;
};

/// The options of the runs are in the environment. Returns the exit status, or throws UsageError.
int explore(const SearchOptions& search, Ranks& ranks, const JobCommand& program);

}  // namespace shmemlab::tools
