#pragma once

#include <optional>
#include <string>

#include "sim/engine/process.hpp"

namespace shmemlab::sim {

/// From now on the running PE's plain loads and stores can reach the other's memory. Other tasks
/// may run before it returns.
void hold_pointer_into(Process& owner);

/// The call has given the running PE a null pointer, since the owner is on another node.
void note_off_node_pointer(const Call& call, const Process& owner);
/// Whether a fault of the PE's is near enough to null, after such a call.
bool may_be_off_node(const Process& process, const void* fault);

struct OffNodeUse {
  std::string what;
  bool is_traced = false;  ///< The compiler has found a way from the call to the faulting line.
};

/// For such a fault, on the line `place`: says how the address may come from that call, if it can.
std::optional<OffNodeUse> find_off_node_use(const Process& process, const void* fault,
                                            std::string_view place);

}  // namespace shmemlab::sim
