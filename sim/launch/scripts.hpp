// The program's side of a job that a script starts once for each PE; see messages.hpp.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "src/support/posix.hpp"

namespace shmemlab::sim {

/// What a PE inherits from its script. A file is empty where it is the same as PE 0's.
struct ScriptedPe {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  mode_t file_mask = 0;
  Descriptor directory;
  std::array<Descriptor, 3> standard_files;
  Descriptor connection;

  /// Makes the process that the script has started exit.
  void end(int status) const;
};

struct ScriptedStart {
  std::vector<std::string> command;  ///< As the user gave it to the launcher.
  std::vector<ScriptedPe> pes;       ///< From PE 1 on: PE 0 has this process's own.

  ScriptedPe* find(int rank) {
    return rank == 0 || pes.empty() ? nullptr : &pes.at(static_cast<std::size_t>(rank) - 1);
  }
};

/// Returns only in the process that is to run the job, which is at once if no script has started
/// this one. Throws UsageError.
ScriptedStart join_scripts(const std::vector<std::string>& arguments);

/// Whether the file is a Python interpreter, by its name.
bool is_python(const std::string& path);

}  // namespace shmemlab::sim
