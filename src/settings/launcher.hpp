// What a cluster's launcher tells a process in its environment.
#pragma once

#include <optional>

namespace shmemlab {

struct LaunchSize {
  const char* variable;  ///< The one that says so.
  int processes;
};

/// How many processes mpirun, srun or their like has started along with this one, if one has.
std::optional<LaunchSize> launch_size();
/// The same, but only if there are several, and the user has not asked for jobs of their own by
/// setting SHMEMLAB_PES. A process that then finds itself alone is not the job that was meant.
std::optional<LaunchSize> expected_launch();

/// Whether the process is in a step that srun started, directly or through another launcher.
bool is_started_by_srun();

/// How many processes torchrun has started along with this one, if it has.
std::optional<int> torchrun_size();

/// The process's number among those that the launcher has started on this host.
std::optional<int> local_rank();

}  // namespace shmemlab
