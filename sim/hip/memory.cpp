#include "sim/hip/memory.hpp"

#include <map>

#include <fmt/core.h>
#include "sim/hip/advice.hpp"
#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/ipc_memory.hpp"
#include "sim/hip/physical.hpp"
#include "sim/hip/variables.hpp"
#include "sim/hip/views.hpp"
#include "sim/hip/window.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::hip {
namespace {

/// The limit on a PE's pinned and managed memory together.
constexpr std::size_t max_host_bytes = 1024 * gib;

struct AllocationTable {
  std::map<std::uintptr_t, Allocation> by_base;
  std::map<int, std::size_t> device_bytes;
  std::size_t host_bytes = 0;
  std::uint32_t entries = 0;
};

AllocationTable& allocations() { return PerProcess<AllocationTable>::current(); }

/// For the memory that the runtime has given out, whose addresses differ on all PEs.
std::map<std::uintptr_t, const Process*>& owners() {
  static auto& all = *new std::map<std::uintptr_t, const Process*>;
  return all;
}

bool is_runtimes(const void* address) {
  return arena::contains(address) || window::contains(address);
}

void enter(const Allocation& allocation) {
  Allocation& entry = allocations().by_base[address_of(allocation.base)] = allocation;
  entry.serial = ++allocations().entries;
  if (Usage* pool = entry.pool.get()) pool->most = std::max(pool->most, pool->now += entry.bytes);
  if (is_runtimes(allocation.base)) owners()[address_of(allocation.base)] = &this_process();
  note_change_of_memory();
}

const Allocation* listed(const Process& process, const void* address) {
  const AllocationTable* all = PerProcess<AllocationTable>::if_used(process);
  if (all == nullptr) return nullptr;
  const auto after = all->by_base.upper_bound(address_of(address));
  if (after == all->by_base.begin()) return nullptr;
  const auto& [base, allocation] = *std::prev(after);
  return address_of(address) - base < allocation.bytes ? &allocation : nullptr;
}

std::size_t& account_of(const Allocation& allocation) {
  return allocation.on_device() ? allocations().device_bytes[allocation.device]
                                : allocations().host_bytes;
}

Allocation symmetric_block(std::span<std::byte> block) {
  if (block.data() == nullptr) return {MemoryKind::invalid};
  return {MemoryKind::symmetric, block.data(), block.size(), current_device(),
          hipDeviceMallocFinegrained};
}

/// One transfer may use mappings that lie side by side.
void check_mapped(const void* address, std::size_t bytes) {
  for (std::uintptr_t next = address_of(address); next - address_of(address) < bytes;) {
    const Allocation* mapping = listed(this_process(), reinterpret_cast<const void*>(next));
    require(mapping != nullptr && protection_of(*mapping) != PROT_NONE);
    next = address_of(mapping->base) + mapping->bytes;
  }
}

std::string describe_block(const void* address, const void* base, std::size_t bytes,
                           const Call& call) {
  const std::size_t offset = address_of(address) - address_of(base);
  return fmt::format("{}the {} from {}", offset == 0 ? "" : fmt::format("byte {} of ", offset),
                     format_size(bytes), call_at(call));
}

}  // namespace

DeviceRoom::DeviceRoom(int device, std::size_t bytes)
    : account_(allocations().device_bytes[device]), bytes_(bytes) {
  account_ += bytes_;
}

DeviceRoom::~DeviceRoom() { account_ -= bytes_; }

Allocation& edit_allocation(const void* address) {
  note_change_of_memory();
  return std::prev(allocations().by_base.upper_bound(address_of(address)))->second;
}

bool overlaps_allocation(const void* address, std::size_t bytes) {
  const auto& by_base = allocations().by_base;
  const auto next = by_base.lower_bound(address_of(address));
  return (next != by_base.end() && overlap(address, bytes, next->second.base, 1)) ||
         listed(this_process(), address) != nullptr;
}

Block find_block(const void* address) {
  if (!is_runtimes(address)) return {};
  const auto after = owners().upper_bound(address_of(address));
  if (after == owners().begin()) return {};
  const Process* owner = std::prev(after)->second;
  return {owner, listed(*owner, address)};
}

Allocation find_allocation(const void* address) {
  if (const Allocation* allocation = listed(this_process(), address)) return *allocation;
  if (is_runtimes(address)) return {MemoryKind::invalid};
  if (const auto block = host_process::find_in_heap(address)) return symmetric_block(*block);
  if (const std::optional<DeviceVariable> variable = find_device_variable(address))
    return {MemoryKind::symbol, variable->memory.data(), variable->memory.size(), current_device()};
  return {MemoryKind::pageable};
}

Allocation checked_range(const Call& call, std::string_view name, const void* address,
                         std::size_t bytes) {
  require(address != nullptr && bytes <= PTRDIFF_MAX);
  Allocation found = find_allocation(address);
  // To HIP the whole symmetric heap is one allocation, so only the library can notice an overrun.
  if (host_process::check_in_heap(call, name, address, bytes)) {
    found.kind = MemoryKind::symmetric;
    return found;
  }
  if (found.kind == MemoryKind::invalid) {
    const auto [owner, foreign] = find_block(address);
    require(foreign != nullptr);
    fatal_misuse(call, Rule::foreign_pointer, "in {}, {}", name, describe_foreign(*owner, address));
  }
  if (found.origin == Origin::mapping) {
    check_mapped(address, bytes);
    return found;
  }
  const std::size_t offset = address_of(address) - address_of(found.base);
  require(!found.known() || saturating_add(offset, bytes) <= found.bytes);
  return found;
}

void* allocate(Allocation wanted) {
  if (wanted.bytes == 0) return nullptr;
  const std::size_t room = wanted.on_device() ? free_device_bytes(wanted.device)
                                              : max_host_bytes - allocations().host_bytes;
  require(wanted.bytes <= room, hipErrorOutOfMemory);
  if (wanted.base == nullptr)
    wanted.base = arena::allocate(wanted.call, wanted.bytes, wanted.kind != MemoryKind::pinned);
  require(wanted.base != nullptr, hipErrorOutOfMemory);
  account_of(wanted) += align_up(wanted.bytes, arena::alignment);
  enter(wanted);
  publish(events::MemoryAllocated{wanted.call, wanted.base, wanted.bytes, wanted.on_device()});
  return wanted.base;
}

bool has_had_memory(int device) { return allocations().device_bytes.contains(device); }

std::size_t free_device_bytes(int device) {
  const std::size_t heap = host_process::heap_bytes_on_device();
  return model().memory_bytes -
         std::min(model().memory_bytes, allocations().device_bytes[device] + heap);
}

bool adopt(const Allocation& allocation) {
  if (overlaps_allocation(allocation.base, allocation.bytes)) return false;
  enter(allocation);
  return true;
}

void forget(const Allocation& allocation) {
  if (allocation.in_arena()) account_of(allocation) -= align_up(allocation.bytes, arena::alignment);
  if (allocation.pool) allocation.pool->now -= allocation.bytes;
  if (allocation.kind != MemoryKind::pinned) forget_advice(allocation.base, allocation.bytes);
  owners().erase(address_of(allocation.base));
  note_change_of_memory();
  allocations().by_base.erase(address_of(allocation.base));
}

void free_all(const Call& call, int device) {
  for (auto next = allocations().by_base.begin(); next != allocations().by_base.end();) {
    const Allocation allocation = (next++)->second;
    if (allocation.device != device || allocation.origin == Origin::graph ||
        allocation.origin == Origin::mapping)
      continue;
    forget(allocation);
    if (allocation.in_arena() || allocation.share) release_block(call, allocation);
  }
}

bool is_device_allocation(const void* address) {
  const Allocation* allocation = listed(this_process(), address);
  return allocation != nullptr &&
         (allocation->on_device() || allocation->kind == MemoryKind::managed);
}

std::string describe_allocation(const Process& process, const void* address) {
  const Allocation* block = listed(process, address);
  if (block != nullptr && is_runtimes(address)) {
    std::string words = describe_block(address, block->base, block->bytes, block->call);
    if (block->origin != Origin::peer) return words;
    return fmt::format("{} (memory of {})", words,
                       host_process::name_process(block->share->ticket.process));
  }
  if (const Home* home = home_around(address))
    return describe_block(address, home->address, home->bytes, home->call);
  const Heap::Block* range = window::find(address);
  if (range == nullptr) return {};
  if (!range->live()) return fmt::format("memory that {} has unmapped", call_at(range->freed));
  return fmt::format("an unmapped address in or after the {} from {}", format_size(range->bytes),
                     call_at(range->allocated));
}

std::string describe_foreign(const Process& owner, const void* address) {
  return fmt::format("the pointer to {} is PE {}'s, and means nothing in another process",
                     describe_allocation(owner, address), owner.rank);
}

}  // namespace shmemlab::sim::hip
