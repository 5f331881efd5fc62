#include "sim/hip/graph_memory.hpp"

#include <map>

#include "sim/engine/process.hpp"
#include "sim/hip/arena.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/system/address_space.hpp"

namespace shmemlab::sim::hip {
namespace {

struct GraphMemories {
  std::map<const void*, GraphMemory*> by_base;
  std::map<int, Usage> by_device;
};

GraphMemories& graph_memories() { return PerProcess<GraphMemories>::current(); }

Usage& graph_usage(int device) { return graph_memories().by_device[checked_device(device)]; }

bool is_peak(hipGraphMemAttributeType attribute) {
  return attribute == hipGraphMemAttrUsedMemHigh || attribute == hipGraphMemAttrReservedMemHigh;
}

void give_graph_usage(const Usage& usage, hipGraphMemAttributeType attribute, void* value) {
  require(is_peak(attribute) || attribute == hipGraphMemAttrUsedMemCurrent ||
          attribute == hipGraphMemAttrReservedMemCurrent);
  given(static_cast<std::uint64_t*>(value)) = is_peak(attribute) ? usage.most : usage.now;
}

void reset_graph_peak(Usage& usage, hipGraphMemAttributeType attribute, const void* value) {
  require(is_peak(attribute) && given(static_cast<const std::uint64_t*>(value)) == 0);
  usage.most = usage.now;
}

}  // namespace

GraphMemory::GraphMemory(const Call& its_call, const hipMemAllocNodeParams& parameters)
    : properties(parameters.poolProps), bytes(parameters.bytesize), call_(its_call) {
  require(bytes != 0 && properties.allocType == hipMemAllocationTypePinned &&
          is_device(properties.location));
  if (parameters.accessDescCount != 0) {
    require(parameters.accessDescs != nullptr);
    access.assign(parameters.accessDescs, parameters.accessDescs + parameters.accessDescCount);
  }
  base = static_cast<std::byte*>(allocate({.kind = MemoryKind::device,
                                           .bytes = bytes,
                                           .device = properties.location.id,
                                           .call = call_,
                                           .origin = Origin::graph}));
  graph_memories().by_base[base] = this;
}

GraphMemory::~GraphMemory() {
  graph_memories().by_base.erase(base);
  forget(find_allocation(base));
  arena::recycle(call_, base);
}

void GraphMemory::set_allocated(bool allocated) {
  if (allocated == is_allocated()) return;
  Usage& usage = graph_usage(properties.location.id);
  usage.now = allocated ? usage.now + bytes : usage.now - bytes;
  usage.most = std::max(usage.most, usage.now);
  while_allocated_ = allocated ? shared_from_this() : nullptr;
}

void GraphMemory::wipe(const Call& call) const {
  publish(events::MemoryFreed{call, base, bytes});
  zero_sparsely(base, bytes);
}

op::Allocate allocation_operation(const Call& call, hipMemAllocNodeParams& parameters) {
  parameters.dptr = nullptr;
  auto memory = std::make_shared<GraphMemory>(call, parameters);
  parameters.dptr = memory->base;
  return {std::move(memory)};
}

op::Free free_operation(void* pointer) {
  const auto found = graph_memories().by_base.find(pointer);
  require(found != graph_memories().by_base.end());
  return {found->second->shared_from_this()};
}

op::Free free_outside_graph(void* pointer) {
  op::Free free = free_operation(pointer);
  require(free.memory->is_allocated());
  free.memory->set_allocated(false);
  return free;
}

SHMEMLAB_HIP(hipDeviceGetGraphMemAttribute,
             (int device, hipGraphMemAttributeType attribute, void* value),
             give_graph_usage(graph_usage(device), attribute, value))
SHMEMLAB_HIP(hipDeviceSetGraphMemAttribute,
             (int device, hipGraphMemAttributeType attribute, void* value),
             reset_graph_peak(graph_usage(device), attribute, value))
SHMEMLAB_HIP(hipDeviceGraphMemTrim, (int device), static_cast<void>(checked_device(device)))

}  // namespace shmemlab::sim::hip
