// IPC handles of device memory.
#pragma once

#include "sim/hip/memory.hpp"
#include "sim/hip/sharing.hpp"

namespace shmemlab::sim::hip {

inline bool can_have_handle(const Allocation& block) {
  return block.kind == MemoryKind::device && block.origin == Origin::program && !block.pool;
}
/// Makes the PE's own device memory at the pointer ready for other processes.
Ticket ticket_for(const void* pointer, Ticket::Kind kind);
/// Maps the whole block, and returns its base. `pool` is the one that imports it, if any.
std::byte* map_ticket(const Call& call, const Ticket& ticket, std::shared_ptr<PoolState> pool);
/// Gives back the memory of a block that the table has forgotten: the PE's own, or a peer's.
void release_block(const Call& call, const Allocation& block);

}  // namespace shmemlab::sim::hip
