// How reports name PEs and threads.
#pragma once

#include <string>
#include <vector>

#include "sim/runtime/task.hpp"
#include "src/core/call.hpp"

namespace shmemlab::sim {

/// Such as "PE 3", "PEs 2 and 3", or "PEs 0-5, 8 and 12". A long list is cut short, with a count.
std::string list_pes(std::vector<int> ranks);

/// Such as "PE 3", or "thread 2 of PE 3". A kernel's thread also has its block and kernel.
std::string name_of(const Task& task);

/// Such as "shmem_fence at ring.c:12".
std::string call_at(const Call& call);

}  // namespace shmemlab::sim
