// The memory of allocation nodes. It has its address, and its room on the device, from the node's
// making on; launches only say whether it counts as allocated.
#pragma once

#include <memory>
#include <vector>

#include "sim/hip/operations.hpp"

namespace shmemlab::sim::hip {

struct GraphMemory : std::enable_shared_from_this<GraphMemory> {
  GraphMemory(const Call& its_call, const hipMemAllocNodeParams& parameters);
  ~GraphMemory();
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;

  [[nodiscard]] bool is_allocated() const { return while_allocated_ != nullptr; }
  /// The caller holds a reference.
  void set_allocated(bool allocated);
  /// The stream's part of freeing it.
  void wipe(const Call& call) const;
  /// Fails if another node frees it already.
  void claim_free_node() { require(!std::exchange(has_free_node_, true)); }

  hipMemPoolProps properties;
  std::vector<hipMemAccessDesc> access;
  std::size_t bytes;
  std::byte* base = nullptr;

 private:
  Call call_;
  std::shared_ptr<GraphMemory> while_allocated_;  ///< It then outlives its graph.
  bool has_free_node_ = false;
};

/// Sets `parameters.dptr`.
op::Allocate allocation_operation(const Call& call, hipMemAllocNodeParams& parameters);
/// Fails unless the pointer is from an allocation node.
op::Free free_operation(void* pointer);
/// The host's part of freeing such memory outside a graph. Fails unless it is allocated.
op::Free free_outside_graph(void* pointer);

}  // namespace shmemlab::sim::hip
