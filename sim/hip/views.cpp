#include "sim/hip/views.hpp"

#include <fmt/core.h>

#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/physical.hpp"
#include "sim/hip/window.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {

namespace {

/// Only the PE's own heap needs peer access: ROCm maps those of other PEs for all devices.
std::string why_heap_out_of_reach(const void* address) {
  const Task& task = *running_task;
  const Process& process = *task.process;
  if (task.wave == nullptr || host_process::heap_bytes_on_device() == 0 ||
      can_reach(task.device, process.heap_device) || !backend::heap_offset(address))
    return {};
  return fmt::format(
      "{} is in the symmetric heap on device {}, which was current at init, and device {} has not "
      "enabled peer access to that",
      describe_address(process, address), process.heap_device, task.device);
}

bool is_coarse_grained(const Allocation& block) {
  if (block.origin == Origin::mapping)
    return physical_in(block)->properties.type != hipMemAllocationTypeUncached;
  if (block.kind == MemoryKind::pinned) return (block.flags & hipHostMallocNonCoherent) != 0;
  return block.kind == MemoryKind::device && (block.flags & hipDeviceMallocUncached) == 0;
}

}  // namespace

std::optional<View> view_of(const void* address) {
  using Kind = View::Kind;
  const auto [user, block] = find_block(address);
  if (block == nullptr) {
    const bool is_runtimes = arena::contains(address) || window::contains(address);
    return is_runtimes ? std::optional(View{Kind::unallocated, address_of(address), 1})
                       : std::nullopt;
  }
  const Home* home = block->share ? block->share->home : nullptr;
  const Allocation* original = home != nullptr && block->origin == Origin::peer
                                   ? find_block(home->address).allocation
                                   : block;
  return View{block->origin == Origin::mapping ? Kind::mapping
              : block->on_device()             ? Kind::on_device
                                               : Kind::on_host,
              address_of(block->base),
              block->bytes,
              home != nullptr ? address_of(home->address) - address_of(block->base) : 0,
              (home != nullptr ? home->owner : user)->rank,
              original != nullptr && is_coarse_grained(*original)};
}

std::pair<const Heap::Block*, const std::byte*> reservation_around(const void* address) {
  if (!window::contains(address)) return arena::find(address);
  const Heap::Block* range = window::find(address);
  return {range, range != nullptr ? window::base_of(*range) : nullptr};
}

std::string why_out_of_reach(const void* address) {
  const auto [owner, block] = find_block(address);
  if (block == nullptr) return why_heap_out_of_reach(address);
  if (owner != &this_process()) return describe_foreign(*owner, address);
  if (running_task->wave == nullptr || block->kind != MemoryKind::device) return {};
  const int device = running_task->device;
  if (block->origin == Origin::mapping) {
    const auto access = block->access.find(device);
    if (access != block->access.end() && access->second != hipMemAccessFlagsProtNone) return {};
    return fmt::format("hipMemSetAccess has not given device {} access to {}", device,
                       describe_allocation(*owner, address));
  }
  if (block->origin != Origin::program || can_reach(device, block->device)) return {};
  if (block->pool) {
    if (block->pool->peers.contains(device)) return {};
    return fmt::format("hipMemPoolSetAccess has not given device {} access to {}", device,
                       describe_allocation(*owner, address));
  }
  return fmt::format("{} is on device {}, and device {} has not enabled peer access to that",
                     describe_allocation(*owner, address), block->device, device);
}

}  // namespace shmemlab::sim::hip
