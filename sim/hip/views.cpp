#include "sim/hip/views.hpp"

#include <fmt/core.h>

#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/sharing.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/system/address_space.hpp"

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

}  // namespace

View view_of(const void* address) {
  const Allocation* block = find_block(address).allocation;
  // The rest of such a page may be another block's.
  if (block == nullptr && arena::contains(address)) return {address_of(address), 1};
  if (block == nullptr) return {align_down(address_of(address), page_size()), page_size()};
  const Home* home = block->share ? block->share->home : nullptr;
  return {address_of(block->base), block->bytes,
          home != nullptr ? address_of(home->address) - address_of(block->base) : 0};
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
