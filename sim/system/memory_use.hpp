// How much memory the job has and may still take.
#pragma once

#include <cstddef>

namespace shmemlab::sim {

/// After this call the other two allocate nothing, so a signal handler may call them.
void find_memory_limits();
/// Resident or swapped out, with the page tables.
std::size_t used_memory();
/// What the system and the process's control groups can still give before they would kill it, less
/// a reserve. SIZE_MAX if they do not say.
std::size_t spare_memory();

}  // namespace shmemlab::sim
