#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim {

/// From now on the running PE's plain loads and stores can reach the other's memory. Other tasks
/// may run before it returns.
void hold_pointer_into(Process& owner);

}  // namespace shmemlab::sim
