// HIP's spellings of a node's operation: to add a node, to change one, and to read one back.

#include <span>

#include "sim/hip/driver_copies.hpp"
#include "sim/hip/events.hpp"
#include "sim/hip/graph_exec.hpp"
#include "sim/hip/graph_memory.hpp"
#include "sim/hip/launches.hpp"
#include "sim/hip/stream_values.hpp"
#include "sim/hip/symbols.hpp"

namespace shmemlab::sim::hip {
namespace {

void add_given(const Call& call, hipGraphNode_t* handle, hipGraph_t parent, GivenNodes after,
               Operation operation) {
  Graph& graph = graph_of(parent);
  require(handle != nullptr);
  if (const auto* free = std::get_if<op::Free>(&operation)) free->memory->claim_free_node();
  *handle = add_node(graph, call, std::move(operation), checked_nodes(graph, after)).handle;
}

template <class Kind>
Kind& operation_of(hipGraphNode_t handle) {
  return given(std::get_if<Kind>(&node_of(handle).operation));
}

op::Kernel kernel_operation(const Call& call, const hipKernelNodeParams& parameters) {
  require(parameters.func != nullptr);
  op::Kernel kernel{
      request_for(call, parameters.gridDim, parameters.blockDim, parameters.sharedMemBytes, nullptr)
          .launch,
      parameters.func};
  bind_kernel(kernel.launch, parameters.func, parameters.kernelParams, parameters.extra);
  check_launch(kernel.launch);
  return kernel;
}

hipKernelNodeParams kernel_parameters(Node& node) {
  require(!std::holds_alternative<op::LibraryCall>(node.operation), hipErrorNotSupported);
  auto& kernel = operation_of<op::Kernel>(node.handle);
  gpu::Launch& launch = kernel.launch;
  node.argument_addresses.clear();
  for (const abi::Parameter& parameter :
       std::span(launch.kernel->parameters, launch.kernel->parameter_count))
    node.argument_addresses.push_back(launch.arguments.data() + parameter.offset);
  return {{launch.block.x, launch.block.y, launch.block.z},
          nullptr,
          const_cast<void*>(kernel.function),
          {launch.grid.x, launch.grid.y, launch.grid.z},
          node.argument_addresses.data(),
          static_cast<unsigned>(launch.dynamic_shared_bytes)};
}

hipKernelNodeAttrValue kernel_attribute(const op::Kernel& kernel, hipKernelNodeAttrID attribute) {
  switch (attribute) {
    case hipLaunchAttributeAccessPolicyWindow: return {.accessPolicyWindow = kernel.window};
    case hipLaunchAttributeCooperative: return {.cooperative = kernel.launch.cooperative ? 1 : 0};
    case hipLaunchAttributePriority: return {.priority = kernel.priority};
    default: fail(hipErrorInvalidValue);
  }
}

void set_kernel_attribute(op::Kernel& kernel, hipKernelNodeAttrID attribute,
                          const hipKernelNodeAttrValue& value) {
  op::Kernel changed = kernel;
  switch (attribute) {
    case hipLaunchAttributeAccessPolicyWindow: changed.window = value.accessPolicyWindow; break;
    case hipLaunchAttributeCooperative: changed.launch.cooperative = value.cooperative != 0; break;
    case hipLaunchAttributePriority: changed.priority = value.priority; break;
    default: fail(hipErrorInvalidValue);
  }
  const hipAccessPolicyWindow& window = changed.window;
  // No card has room for a window: accessPolicyMaxWindowSize is zero.
  require(window.num_bytes == 0 && window.hitRatio >= 0 && window.hitRatio <= 1 &&
          window.missProp != hipAccessPropertyPersisting);
  check_launch(changed.launch);
  kernel = changed;
}

op::Copy copy_operation(const Call& call, const hipMemcpy3DParms& box) {
  require(box.dstArray == nullptr && box.srcArray == nullptr);
  const op::Copy copy{rows_of(box.dstPtr, box.dstPos), rows_of(box.srcPtr, box.srcPos), box.extent,
                      box.kind, box};
  action_of(call, copy);
  return copy;
}

op::Copy copy_operation(const Call& call, void* to, const void* from, std::size_t bytes,
                        hipMemcpyKind kind) {
  require(bytes != 0 && to != from);
  const op::Copy copy{{to}, {from}, {bytes, 1, 1}, kind};
  action_of(call, copy);
  return copy;
}

hipPitchedPtr pitched(Rows rows, hipExtent box) {
  const std::size_t pitch = rows.pitch != SIZE_MAX ? rows.pitch : box.width;
  return {const_cast<void*>(rows.first), pitch, box.width,
          rows.slice != 0 ? rows.slice / pitch : box.height};
}

hipMemcpy3DParms parameters_of(const op::Copy& copy) {
  return copy.parameters.value_or(hipMemcpy3DParms{.srcPtr = pitched(copy.from, copy.box),
                                                   .dstPtr = pitched(copy.to, copy.box),
                                                   .extent = copy.box,
                                                   .kind = copy.kind});
}

op::Fill fill_operation(const Call& call, const hipMemsetParams& set) {
  require(set.elementSize == 1 || set.elementSize == 2 || set.elementSize == 4);
  const std::size_t width = saturating_multiply(set.width, set.elementSize);
  require(set.dst != nullptr && width != 0 && set.height != 0);
  require(set.height == 1 || set.pitch >= width);
  const op::Fill fill{{set.dst, set.height == 1 && set.pitch < width ? SIZE_MAX : set.pitch},
                      {set.value, set.elementSize},
                      {width, set.height, 1}};
  action_of(call, fill);
  return fill;
}

hipMemsetParams parameters_of(const op::Fill& fill) {
  return {const_cast<void*>(fill.to.first),
          static_cast<unsigned>(fill.pattern.bytes),
          fill.box.height,
          fill.to.pitch != SIZE_MAX ? fill.to.pitch : 0,
          fill.pattern.value,
          fill.box.width / fill.pattern.bytes};
}

op::Host host_operation(const hipHostNodeParams& function) {
  require(function.fn != nullptr);
  return {function};
}

hipBatchMemOpNodeParams parameters_of(op::Batch& batch) {
  return {batch.context, static_cast<unsigned>(batch.steps.size()), batch.steps.data(), 0};
}

op::Child child_operation(hipGraph_t handle) {
  const Graph& graph = graph_of(handle);
  require(!owns_memory(graph), hipErrorNotSupported);
  return {clone(graph)};
}

hipEvent_t live_event(hipEvent_t event) {
  require(is_event(event));
  return event;
}

hipMemAllocNodeParams parameters_of(const op::Allocate& allocation) {
  const GraphMemory& memory = *allocation.memory;
  return {memory.properties, memory.access.data(), memory.access.size(), memory.bytes, memory.base};
}

Operation any_operation(const Call& call, hipGraphNodeParams& any) {
  switch (any.type) {
    case hipGraphNodeTypeKernel: return kernel_operation(call, any.kernel);
    case hipGraphNodeTypeMemcpy: return copy_operation(call, any.memcpy.copyParams);
    case hipGraphNodeTypeMemset: return fill_operation(call, any.memset);
    case hipGraphNodeTypeHost: return host_operation(any.host);
    case hipGraphNodeTypeGraph: return child_operation(any.graph.graph);
    case hipGraphNodeTypeEmpty: return op::Empty{};
    case hipGraphNodeTypeWaitEvent: return op::Wait{live_event(any.eventWait.event)};
    case hipGraphNodeTypeEventRecord: return op::Record{live_event(any.eventRecord.event)};
    case hipGraphNodeTypeMemAlloc: return allocation_operation(call, any.alloc);
    case hipGraphNodeTypeMemFree: return free_operation(any.free.dptr);
    default: fail(hipErrorInvalidValue);
  }
}

}  // namespace

SHMEMLAB_HIP(hipGraphAddEmptyNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count),
             add_given(call, node, graph, {after, count}, op::Empty{}))
SHMEMLAB_HIP(hipGraphAddNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipGraphNodeParams* parameters),
             add_given(call, node, graph, {after, count}, any_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphNodeSetParams, (hipGraphNode_t node, hipGraphNodeParams* parameters),
             set_operation(call, node_of(node), any_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphExecNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, hipGraphNodeParams* parameters),
             update_node(call, exec, node, any_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphAddKernelNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipKernelNodeParams* parameters),
             add_given(call, node, graph, {after, count},
                       kernel_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphKernelNodeSetParams,
             (hipGraphNode_t node, const hipKernelNodeParams* parameters),
             set_operation(call, node_of(node), kernel_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphExecKernelNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipKernelNodeParams* parameters),
             update_node(call, exec, node, kernel_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphKernelNodeGetParams, (hipGraphNode_t node, hipKernelNodeParams* parameters),
             given(parameters) = kernel_parameters(node_of(node)))
SHMEMLAB_HIP(hipGraphKernelNodeGetAttribute,
             (hipGraphNode_t node, hipKernelNodeAttrID attribute, hipKernelNodeAttrValue* value),
             given(value) = kernel_attribute(operation_of<op::Kernel>(node), attribute))
SHMEMLAB_HIP(hipGraphKernelNodeSetAttribute,
             (hipGraphNode_t node, hipKernelNodeAttrID attribute,
              const hipKernelNodeAttrValue* value),
             set_kernel_attribute(operation_of<op::Kernel>(node), attribute, given(value)))
SHMEMLAB_HIP(hipGraphKernelNodeCopyAttributes, (hipGraphNode_t from, hipGraphNode_t to),
             copy_attributes(operation_of<op::Kernel>(to), operation_of<op::Kernel>(from)))
SHMEMLAB_HIP(hipGraphAddMemcpyNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipMemcpy3DParms* parameters),
             add_given(call, node, graph, {after, count}, copy_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphMemcpyNodeSetParams, (hipGraphNode_t node, const hipMemcpy3DParms* parameters),
             set_operation(call, node_of(node), copy_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphExecMemcpyNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipMemcpy3DParms* parameters),
             update_node(call, exec, node, copy_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphMemcpyNodeGetParams, (hipGraphNode_t node, hipMemcpy3DParms* parameters),
             given(parameters) = parameters_of(operation_of<op::Copy>(node)))
SHMEMLAB_HIP(hipGraphAddMemcpyNode1D,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              void* to, const void* from, size_t bytes, hipMemcpyKind kind),
             add_given(call, node, graph, {after, count},
                       copy_operation(call, to, from, bytes, kind)))
SHMEMLAB_HIP(hipGraphMemcpyNodeSetParams1D,
             (hipGraphNode_t node, void* to, const void* from, size_t bytes, hipMemcpyKind kind),
             set_operation(call, node_of(node), copy_operation(call, to, from, bytes, kind)))
SHMEMLAB_HIP(hipGraphExecMemcpyNodeSetParams1D,
             (hipGraphExec_t exec, hipGraphNode_t node, void* to, const void* from, size_t bytes,
              hipMemcpyKind kind),
             update_node(call, exec, node, copy_operation(call, to, from, bytes, kind)))
SHMEMLAB_HIP(hipGraphAddMemcpyNodeToSymbol,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const void* symbol, const void* from, size_t bytes, size_t offset,
              hipMemcpyKind kind),
             add_given(call, node, graph, {after, count},
                       copy_operation(call,
                                      in_symbol(call, symbol, offset, bytes, SymbolUse::write),
                                      from, bytes, kind)))
SHMEMLAB_HIP(hipGraphMemcpyNodeSetParamsToSymbol,
             (hipGraphNode_t node, const void* symbol, const void* from, size_t bytes,
              size_t offset, hipMemcpyKind kind),
             set_operation(call, node_of(node),
                           copy_operation(call,
                                          in_symbol(call, symbol, offset, bytes, SymbolUse::write),
                                          from, bytes, kind)))
SHMEMLAB_HIP(hipGraphExecMemcpyNodeSetParamsToSymbol,
             (hipGraphExec_t exec, hipGraphNode_t node, const void* symbol, const void* from,
              size_t bytes, size_t offset, hipMemcpyKind kind),
             update_node(call, exec, node,
                         copy_operation(call,
                                        in_symbol(call, symbol, offset, bytes, SymbolUse::write),
                                        from, bytes, kind)))
SHMEMLAB_HIP(hipGraphAddMemcpyNodeFromSymbol,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind),
             add_given(call, node, graph, {after, count},
                       copy_operation(call, to,
                                      in_symbol(call, symbol, offset, bytes, SymbolUse::read),
                                      bytes, kind)))
SHMEMLAB_HIP(hipGraphMemcpyNodeSetParamsFromSymbol,
             (hipGraphNode_t node, void* to, const void* symbol, size_t bytes, size_t offset,
              hipMemcpyKind kind),
             set_operation(call, node_of(node),
                           copy_operation(call, to,
                                          in_symbol(call, symbol, offset, bytes, SymbolUse::read),
                                          bytes, kind)))
SHMEMLAB_HIP(hipGraphExecMemcpyNodeSetParamsFromSymbol,
             (hipGraphExec_t exec, hipGraphNode_t node, void* to, const void* symbol, size_t bytes,
              size_t offset, hipMemcpyKind kind),
             update_node(call, exec, node,
                         copy_operation(call, to,
                                        in_symbol(call, symbol, offset, bytes, SymbolUse::read),
                                        bytes, kind)))
SHMEMLAB_HIP(hipGraphAddMemsetNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipMemsetParams* parameters),
             add_given(call, node, graph, {after, count}, fill_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphMemsetNodeSetParams, (hipGraphNode_t node, const hipMemsetParams* parameters),
             set_operation(call, node_of(node), fill_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphExecMemsetNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipMemsetParams* parameters),
             update_node(call, exec, node, fill_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphMemsetNodeGetParams, (hipGraphNode_t node, hipMemsetParams* parameters),
             given(parameters) = parameters_of(operation_of<op::Fill>(node)))
SHMEMLAB_HIP(hipGraphAddHostNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipHostNodeParams* parameters),
             add_given(call, node, graph, {after, count}, host_operation(given(parameters))))
SHMEMLAB_HIP(hipGraphHostNodeSetParams, (hipGraphNode_t node, const hipHostNodeParams* parameters),
             set_operation(call, node_of(node), host_operation(given(parameters))))
SHMEMLAB_HIP(hipGraphExecHostNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipHostNodeParams* parameters),
             update_node(call, exec, node, host_operation(given(parameters))))
SHMEMLAB_HIP(hipGraphHostNodeGetParams, (hipGraphNode_t node, hipHostNodeParams* parameters),
             given(parameters) = operation_of<op::Host>(node).function)
SHMEMLAB_HIP(hipGraphAddBatchMemOpNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipBatchMemOpNodeParams* parameters),
             add_given(call, node, graph, {after, count}, batch_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphBatchMemOpNodeSetParams,
             (hipGraphNode_t node, hipBatchMemOpNodeParams* parameters),
             set_operation(call, node_of(node), batch_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphExecBatchMemOpNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipBatchMemOpNodeParams* parameters),
             update_node(call, exec, node, batch_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphBatchMemOpNodeGetParams,
             (hipGraphNode_t node, hipBatchMemOpNodeParams* parameters),
             given(parameters) = parameters_of(operation_of<op::Batch>(node)))
SHMEMLAB_HIP(hipGraphAddChildGraphNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipGraph_t child),
             add_given(call, node, graph, {after, count}, child_operation(child)))
SHMEMLAB_HIP(hipGraphExecChildGraphNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, hipGraph_t child),
             update_node(call, exec, node, child_operation(child)))
SHMEMLAB_HIP(hipGraphChildGraphNodeGetGraph, (hipGraphNode_t node, hipGraph_t* child),
             given(child) = operation_of<op::Child>(node).graph->handle)
SHMEMLAB_HIP(hipGraphAddEventRecordNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipEvent_t event),
             add_given(call, node, graph, {after, count}, op::Record{live_event(event)}))
SHMEMLAB_HIP(hipGraphEventRecordNodeSetEvent, (hipGraphNode_t node, hipEvent_t event),
             set_operation(call, node_of(node), op::Record{live_event(event)}))
SHMEMLAB_HIP(hipGraphExecEventRecordNodeSetEvent,
             (hipGraphExec_t exec, hipGraphNode_t node, hipEvent_t event),
             update_node(call, exec, node, op::Record{live_event(event)}))
SHMEMLAB_HIP(hipGraphEventRecordNodeGetEvent, (hipGraphNode_t node, hipEvent_t* event),
             given(event) = operation_of<op::Record>(node).event)
SHMEMLAB_HIP(hipGraphAddEventWaitNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipEvent_t event),
             add_given(call, node, graph, {after, count}, op::Wait{live_event(event)}))
SHMEMLAB_HIP(hipGraphEventWaitNodeSetEvent, (hipGraphNode_t node, hipEvent_t event),
             set_operation(call, node_of(node), op::Wait{live_event(event)}))
SHMEMLAB_HIP(hipGraphExecEventWaitNodeSetEvent,
             (hipGraphExec_t exec, hipGraphNode_t node, hipEvent_t event),
             update_node(call, exec, node, op::Wait{live_event(event)}))
SHMEMLAB_HIP(hipGraphEventWaitNodeGetEvent, (hipGraphNode_t node, hipEvent_t* event),
             given(event) = operation_of<op::Wait>(node).event)
SHMEMLAB_HIP(hipGraphAddMemAllocNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipMemAllocNodeParams* parameters),
             add_given(call, node, graph, {after, count},
                       allocation_operation(call, given(parameters))))
SHMEMLAB_HIP(hipGraphMemAllocNodeGetParams,
             (hipGraphNode_t node, hipMemAllocNodeParams* parameters),
             given(parameters) = parameters_of(operation_of<op::Allocate>(node)))
SHMEMLAB_HIP(hipGraphAddMemFreeNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              void* pointer),
             add_given(call, node, graph, {after, count}, free_operation(pointer)))
SHMEMLAB_HIP(hipGraphMemFreeNodeGetParams, (hipGraphNode_t node, void* pointer),
             given(static_cast<void**>(pointer)) = operation_of<op::Free>(node).memory->base)

SHMEMLAB_HIP(hipDrvGraphAddMemcpyNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const HIP_MEMCPY3D* parameters, hipCtx_t /*context*/),
             add_given(call, node, graph, {after, count},
                       copy_operation(call, runtime_form(given(parameters)))))
SHMEMLAB_HIP(hipDrvGraphMemcpyNodeSetParams, (hipGraphNode_t node, const HIP_MEMCPY3D* parameters),
             set_operation(call, node_of(node),
                           copy_operation(call, runtime_form(given(parameters)))))
SHMEMLAB_HIP(hipDrvGraphExecMemcpyNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const HIP_MEMCPY3D* parameters,
              hipCtx_t /*context*/),
             update_node(call, exec, node, copy_operation(call, runtime_form(given(parameters)))))
SHMEMLAB_HIP(hipDrvGraphMemcpyNodeGetParams, (hipGraphNode_t node, HIP_MEMCPY3D* parameters),
             given(parameters) = driver_form(parameters_of(operation_of<op::Copy>(node))))
SHMEMLAB_HIP(hipDrvGraphAddMemsetNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              const hipMemsetParams* parameters, hipCtx_t /*context*/),
             add_given(call, node, graph, {after, count}, fill_operation(call, given(parameters))))
SHMEMLAB_HIP(hipDrvGraphExecMemsetNodeSetParams,
             (hipGraphExec_t exec, hipGraphNode_t node, const hipMemsetParams* parameters,
              hipCtx_t /*context*/),
             update_node(call, exec, node, fill_operation(call, given(parameters))))
SHMEMLAB_HIP(hipDrvGraphAddMemFreeNode,
             (hipGraphNode_t * node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
              hipDeviceptr_t pointer),
             add_given(call, node, graph, {after, count}, free_operation(pointer)))

}  // namespace shmemlab::sim::hip
