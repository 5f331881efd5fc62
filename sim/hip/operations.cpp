#include "sim/hip/operations.hpp"

#include <array>

#include "sim/hip/graph_memory.hpp"
#include "sim/hip/stream_values.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

using Action = std::function<void()>;

struct MakeAction {
  const Call& call;

  Action operator()(op::Kernel& kernel) const {
    return [launch = std::move(kernel.launch), device = kernel.device] {
      int& current = running_task->device;
      const int of_stream = std::exchange(current, device.value_or(current));
      gpu::run_kernel(launch);
      current = of_stream;
    };
  }
  Action operator()(op::LibraryCall& library) const { return std::move(library.work); }
  Action operator()(op::Copy& copy) const {
    return copy_action(call, copy.to, copy.from, copy.box, copy.kind);
  }
  Action operator()(op::Fill& fill) const {
    return fill_action(call, fill.to, fill.pattern, fill.box);
  }
  Action operator()(op::Host& host) const {
    return [call = call, function = host.function] {
      host_process::call_back(call, [&] { function.fn(function.userData); });
    };
  }
  Action operator()(op::Batch& batch) const {
    return [call = call, batch = std::move(batch)] { run_batch(call, batch); };
  }
  Action operator()(op::Free& free) const {
    return [call = call, memory = free.memory] { memory->wipe(call); };
  }
  Action operator()(auto& /*ordering*/) const { return nullptr; }
};

}  // namespace

hipGraphNodeType type_of(const Operation& operation) {
  constexpr std::array<hipGraphNodeType, std::variant_size_v<Operation>> by_alternative{
      hipGraphNodeTypeEmpty,    hipGraphNodeTypeKernel,      hipGraphNodeTypeKernel,
      hipGraphNodeTypeMemcpy,   hipGraphNodeTypeMemset,      hipGraphNodeTypeHost,
      hipGraphNodeTypeGraph,    hipGraphNodeTypeEventRecord, hipGraphNodeTypeWaitEvent,
      hipGraphNodeTypeMemAlloc, hipGraphNodeTypeMemFree,     hipGraphNodeTypeBatchMemOp};
  return by_alternative.at(operation.index());
}

std::function<void()> action_of(const Call& call, Operation operation) {
  return std::visit(MakeAction{call}, operation);
}

}  // namespace shmemlab::sim::hip
