#include "sim/hip/memory.hpp"

#include <map>

#include <fmt/core.h>
#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/variables.hpp"
#include "sim/hooks/host_process.hpp"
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
};

AllocationTable& allocations() { return PerProcess<AllocationTable>::current(); }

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

}  // namespace

Allocation find_allocation(const void* address) {
  if (const Allocation* allocation = listed(this_process(), address)) return *allocation;
  if (arena::contains(address)) return {MemoryKind::invalid};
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
  require(found.kind != MemoryKind::invalid);
  const std::size_t offset = address_of(address) - address_of(found.base);
  require(!found.known() || saturating_add(offset, bytes) <= found.bytes);
  return found;
}

void* allocate(Allocation wanted) {
  if (wanted.bytes == 0) return nullptr;
  const std::size_t room = wanted.on_device() ? free_device_bytes(wanted.device)
                                              : max_host_bytes - allocations().host_bytes;
  require(wanted.bytes <= room, hipErrorOutOfMemory);
  wanted.base = arena::allocate(wanted.call, wanted.bytes);
  require(wanted.base != nullptr, hipErrorOutOfMemory);
  account_of(wanted) += align_up(wanted.bytes, arena::alignment);
  if (Usage* pool = wanted.pool.get()) pool->most = std::max(pool->most, pool->now += wanted.bytes);
  allocations().by_base[address_of(wanted.base)] = wanted;
  return wanted.base;
}

std::size_t free_device_bytes(int device) {
  const std::size_t heap = host_process::heap_bytes_on_device();
  return model().memory_bytes -
         std::min(model().memory_bytes, allocations().device_bytes[device] + heap);
}

bool adopt(const Allocation& allocation) {
  auto& by_base = allocations().by_base;
  const auto next = by_base.lower_bound(address_of(allocation.base));
  const bool runs_into_next =
      next != by_base.end() && overlap(allocation.base, allocation.bytes, next->second.base, 1);
  if (runs_into_next || listed(this_process(), allocation.base) != nullptr) return false;
  by_base[address_of(allocation.base)] = allocation;
  return true;
}

void forget(const Allocation& allocation) {
  if (allocation.in_arena()) account_of(allocation) -= align_up(allocation.bytes, arena::alignment);
  if (allocation.pool) allocation.pool->now -= allocation.bytes;
  allocations().by_base.erase(address_of(allocation.base));
}

void free_all(const Call& call, int device) {
  for (auto next = allocations().by_base.begin(); next != allocations().by_base.end();) {
    const Allocation allocation = (next++)->second;
    if (allocation.device != device || allocation.origin != Origin::program) continue;
    forget(allocation);
    if (allocation.in_arena()) arena::release(call, allocation.base);
  }
}

bool is_device_allocation(const void* address) {
  const Allocation* allocation = listed(this_process(), address);
  return allocation != nullptr &&
         (allocation->on_device() || allocation->kind == MemoryKind::managed);
}

std::string describe_allocation(const Process& process, const void* address) {
  const Allocation* allocation = listed(process, address);
  if (allocation == nullptr || !allocation->in_arena()) return {};
  const std::size_t offset = address_of(address) - address_of(allocation->base);
  return fmt::format("{}the {} from {}", offset == 0 ? "" : fmt::format("byte {} of ", offset),
                     format_size(allocation->bytes), call_at(allocation->call));
}

}  // namespace shmemlab::sim::hip
