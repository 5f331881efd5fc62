// How reports name PEs and threads.
#pragma once

#include <string>

#include "sim/engine/task.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {

/// Such as "PE 3", or "thread 2 of PE 3". A kernel's thread also has its block and kernel.
std::string name_of(const Task& task);

}  // namespace shmemlab::sim
