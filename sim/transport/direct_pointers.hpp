#pragma once

#include <string>

#include "sim/engine/process.hpp"

namespace shmemlab::sim {

/// From now on the running PE's plain loads and stores can reach the other's memory. Other tasks
/// may run before it returns.
void hold_pointer_into(Process& owner);

/// The call has given the running PE a null pointer, since the owner is on another node.
void note_off_node_pointer(const Call& call, const Process& owner);
/// For a fault of the PE's: says how the address may come from such a pointer. Empty if it cannot.
std::string take_off_node_pointer(const Process& process, const void* fault);

}  // namespace shmemlab::sim
