#pragma once

#include <string>

#include "sim/engine/task.hpp"

namespace shmemlab::sim {

/// Lines that say where every PE and thread is and what it waits for, with alike ones together.
/// Only after the scheduler has stopped.
std::string describe_tasks();

/// Such as "in shmem_barrier_all".
std::string activity_of(const Task& task);
/// What it waits for, or nothing. The image is left showing this task's variables.
std::string reason_of(Task& task);

}  // namespace shmemlab::sim
