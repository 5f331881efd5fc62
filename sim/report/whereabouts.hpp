#pragma once

#include <string>

namespace shmemlab::sim {

/// Lines that say where every PE and thread is and what it waits for, with alike ones together.
/// Only after the scheduler has stopped.
std::string describe_whereabouts();

}  // namespace shmemlab::sim
