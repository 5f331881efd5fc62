// The launcher's side of a job that a script starts once for each PE; see sim/launch/messages.hpp.
#pragma once

#include <filesystem>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

/// What the user has asked the launcher to run.
struct JobCommand {
  std::filesystem::path executable;
  Words words;
  bool runs_for_each_pe = false;  ///< It has a script in front of the program.
  bool is_direct = false;         ///< It has neither a script nor an interpreter.
};

/// Runs the job with the options in the environment, and exits with its status. Throws UsageError.
[[noreturn]] void become_job(const JobCommand& command);

}  // namespace shmemlab::tools
