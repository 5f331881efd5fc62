#include "sim/hip/views.hpp"

#include <fmt/core.h>

#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/sharing.hpp"
#include "sim/hip/streams.hpp"
#include "sim/system/address_space.hpp"

namespace shmemlab::sim::hip {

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
  if (block == nullptr) return {};
  if (owner != &this_process()) return describe_foreign(*owner, address);
  if (running_task->wave == nullptr || block->kind != MemoryKind::device) return {};
  const int device = stream_device(*running_task);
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
