#include "sim/hip/ipc_memory.hpp"

#include <sys/mman.h>

#include <map>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/window.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/system/address_space.hpp"
#include "sim/system/sanitizer.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::hip {
namespace {

struct Opening {
  std::byte* base = nullptr;
  unsigned count = 0;
};

using Openings = std::map<std::pair<std::int32_t, std::uint64_t>, Opening>;

Openings& openings() { return PerProcess<Openings>::current(); }
Openings::key_type key_of(const Ticket& ticket) { return {ticket.process, ticket.serial}; }

std::size_t spare_bytes(std::size_t bytes) { return align_up(bytes, page_size()) - bytes; }

void give_memory_handle(const Call& call, hipIpcMemHandle_t& handle, const void* pointer) {
  const Allocation found = find_allocation(pointer);
  if (found.kind == MemoryKind::symmetric) {
    fatal_misuse(call, Rule::unsupported,
                 "the symmetric heap has no IPC handles here; rocshmem_ptr gives a peer's address");
  }
  require(can_have_handle(found));
  handle = handle_with<hipIpcMemHandle_t>(ticket_for(pointer, Ticket::Kind::memory));
}

/// Each opening of one allocation gives the same mapping, and needs a close of its own.
void open_memory(const Call& call, void*& pointer, const hipIpcMemHandle_t& handle,
                 unsigned flags) {
  const Ticket ticket = ticket_in(handle);
  require(flags == hipIpcMemLazyEnablePeerAccess && ticket.kind == Ticket::Kind::memory);
  check_node(call, ticket, hipErrorInvalidDevicePointer);
  if (!openings().contains(key_of(ticket))) {
    std::byte* base = map_ticket(call, ticket, nullptr);
    openings()[key_of(ticket)].base = base;
  }
  Opening& opening = openings()[key_of(ticket)];
  ++opening.count;
  pointer = opening.base + ticket.offset;
  scheduler().step();
}

void close_memory(const Call& call, const void* pointer) {
  const auto find = [&] {
    Allocation found = find_allocation(pointer);
    require(found.origin == Origin::peer && !found.pool);
    return found;
  };
  synchronize(call, backlog_of_device(find().device));
  scheduler().step();
  // Another thread may have closed it meanwhile.
  const Allocation block = find();
  if (--openings()[key_of(block.share->ticket)].count != 0) return;
  forget(block);
  release_block(call, block);
}

/// A peer may have closed its handle in time only by chance.
void check_closed_before(const Call& call, const Home& home) {
  for (const auto& [pe, close] : home.closes) {
    bool follows = false;
    publish(events::OrderAsked{close.bookmark, follows});
    if (follows) continue;
    misuse(call, Rule::free_while_open,
           "nothing orders it after PE {}'s {}, so that PE may still have the memory from {} open",
           pe, call_at(close.call), call_at(home.call));
  }
}

}  // namespace

Ticket ticket_for(const void* pointer, Ticket::Kind kind) {
  Allocation& block = edit_allocation(pointer);
  if (!block.share) {
    auto made = std::make_shared<Share>(block.call, kind, block.bytes, block.base);
    require(made->file.take_over(block.base, block.bytes), hipErrorOutOfMemory);
    block.share = std::move(made);
  }
  Ticket ticket = block.share->ticket;
  ticket.offset = address_of(pointer) - address_of(block.base);
  return ticket;
}

std::byte* map_ticket(const Call& call, const Ticket& ticket, std::shared_ptr<PoolState> pool) {
  const std::shared_ptr<Share> share =
      open_ticket(call, ticket, pool ? Ticket::Kind::pool_memory : Ticket::Kind::memory,
                  hipErrorInvalidDevicePointer);
  std::byte* base = window::reserve(call, ticket.bytes);
  require(base != nullptr, hipErrorOutOfMemory);
  if (!share->file.map(base, ticket.bytes, PROT_READ | PROT_WRITE)) {
    window::release(call, base);
    fail(hipErrorOutOfMemory);
  }
  forbid_access(base + ticket.bytes, spare_bytes(ticket.bytes));
  adopt({.kind = MemoryKind::device,
         .base = base,
         .bytes = ticket.bytes,
         .device = current_device(),
         .call = call,
         .pool = std::move(pool),
         .origin = Origin::peer,
         .share = share});
  return base;
}

void release_block(const Call& call, const Allocation& block) {
  if (!block.share) return arena::release(call, block.base);
  if (const Home* home = block.share->home) publish(events::PeMemoryWritten{*home->owner});
  if (block.origin == Origin::peer) {
    if (Home* home = block.share->home; home != nullptr && is_observed<events::Bookmarked>()) {
      Home::Close& close = home->closes[this_process().rank];
      close.call = call;
      publish(events::Bookmarked{close.bookmark});
    }
    openings().erase(key_of(block.share->ticket));
    permit_access(block.base + block.bytes, spare_bytes(block.bytes));
    return window::release(call, block.base);
  }
  const std::optional<std::int32_t> user = block.share->file.other_user();
  // A process may have imported a block of its own pool.
  if (user && *user != host_process::identity().process) {
    misuse(call, Rule::free_while_open, "{} still has the memory from {} open",
           host_process::name_process(*user), call_at(block.call));
  } else if (const Home* home = block.share->home) {
    check_closed_before(call, *home);
  }
  map_private(block.base, block.bytes, PROT_READ | PROT_WRITE);
  // The peer's mapping stays valid, as on a card, and so its home address must not be used again.
  if (!user) arena::release(call, block.base);
}

SHMEMLAB_HIP(hipIpcGetMemHandle, (hipIpcMemHandle_t * handle, void* pointer),
             give_memory_handle(call, given(handle), pointer))
SHMEMLAB_HIP(hipIpcOpenMemHandle, (void** pointer, hipIpcMemHandle_t handle, unsigned flags),
             open_memory(call, given(pointer), handle, flags))
SHMEMLAB_HIP(hipIpcCloseMemHandle, (void* pointer), close_memory(call, pointer))

}  // namespace shmemlab::sim::hip
