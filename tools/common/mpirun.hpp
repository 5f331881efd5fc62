// The command lines of Open MPI's and MPICH's mpirun and of oshrun, as those of `shmemlab run`.
#pragma once

#include <cstdint>

#include "src/support/function_ref.hpp"
#include "tools/common/exec.hpp"

namespace shmemlab::tools {

struct Launch {
  Words run_arguments;  ///< Options, then the program and its arguments.
  std::optional<std::string> folder;
};

enum class OwnOption : std::uint8_t { none, flag, takes_value };

/// `own` tells which options `shmemlab run` has; they are passed on. Throws UsageError.
Launch translate_mpirun(const Words& words, FunctionRef<OwnOption(const std::string&)> own);

}  // namespace shmemlab::tools
