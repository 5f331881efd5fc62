#include "sim/hip/graph_exec.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/engine/process.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/graph_launch.hpp"
#include "sim/hip/launches.hpp"

namespace shmemlab::sim::hip {
namespace {

enum class ExecutableHandle : std::uint64_t { invalid };

struct Executable {
  std::shared_ptr<Graph> graph;
  unsigned long long flags = 0;
};

using Executables = HandleTable<ExecutableHandle, Executable>;

Executables& executables() { return PerProcess<Executables>::current(); }

Executable& executable_of(hipGraphExec_t handle) {
  return live_value(executables(), handle, hipErrorInvalidValue);
}

void check_acyclic(const Graph& graph) {
  for (const Node* node : sorted_nodes(graph)) {
    if (const auto* child = std::get_if<op::Child>(&node->operation)) check_acyclic(*child->graph);
  }
}

void instantiate(hipGraphExec_t* handle, hipGraph_t source, unsigned long long flags,
                 unsigned long long more_flags = 0) {
  constexpr unsigned long long known =
      hipGraphInstantiateFlagAutoFreeOnLaunch | hipGraphInstantiateFlagUseNodePriority;
  Graph& graph = graph_of(source);
  require(handle != nullptr && (flags & ~(known | more_flags)) == 0);
  require(!owns_memory(graph) || graph.instance.expired(), hipErrorNotSupported);
  check_acyclic(graph);
  const Executable made{clone(graph), flags};
  graph.instance = made.graph;
  *handle = new_handle<hipGraphExec_t>(executables(), made);
}

/// There is nothing to move to a device.
void upload(const Call& call, hipGraphExec_t handle, hipStream_t stream) {
  executable_of(handle);
  stream_of(call, stream);
}

void instantiate_with(const Call& call, hipGraphExec_t* handle, hipGraph_t source,
                      hipGraphInstantiateParams& parameters) {
  parameters.errNode_out = nullptr;
  parameters.result_out = hipGraphInstantiateError;
  instantiate(handle, source, parameters.flags,
              hipGraphInstantiateFlagUpload | hipGraphInstantiateFlagDeviceLaunch);
  if ((parameters.flags & hipGraphInstantiateFlagUpload) != 0)
    upload(call, *handle, parameters.uploadStream);
  parameters.result_out = hipGraphInstantiateSuccess;
}

void destroy_executable(const Call& call, hipGraphExec_t handle) {
  // A user object's destructor may block, so the graph leaves the table first.
  const Executable last_use = std::move(executable_of(handle));
  executables().erase(call, handle_of<ExecutableHandle>(handle));
}

void launch_executable(const Call& call, const Executable& executable, hipStream_t stream) {
  launch_graph(call, *executable.graph, *uncaptured_stream(call, stream),
               (executable.flags & hipGraphInstantiateFlagAutoFreeOnLaunch) != 0);
}

Node& executable_node(hipGraphExec_t handle, hipGraphNode_t original) {
  return given(find_copy(*executable_of(handle).graph, original));
}

Node& switchable_node(hipGraphExec_t handle, hipGraphNode_t original) {
  Node& node = executable_node(handle, node_of(original).handle);
  const hipGraphNodeType type = type_of(node.operation);
  require(type == hipGraphNodeTypeKernel || type == hipGraphNodeTypeMemcpy ||
          type == hipGraphNodeTypeMemset);
  return node;
}

/// Why a graph cannot give an executable its parameters.
struct Obstacle {
  hipGraphExecUpdateResult result = hipGraphExecUpdateSuccess;
  hipGraphNode_t node = nullptr;
};

Obstacle find_obstacle(const Graph& old, const Graph& fresh);

hipGraphExecUpdateResult compare_operations(const Operation& old, const Operation& fresh) {
  if (type_of(old) != type_of(fresh)) return hipGraphExecUpdateErrorNodeTypeChanged;
  if (uses_graph_memory(old)) return hipGraphExecUpdateErrorNotSupported;
  if (const auto* child = std::get_if<op::Child>(&old))
    return find_obstacle(*child->graph, *std::get<op::Child>(fresh).graph).result;
  bool same = true;
  if (const auto* copy = std::get_if<op::Copy>(&old))
    same = copy->kind == std::get<op::Copy>(fresh).kind;
  if (const auto* fill = std::get_if<op::Fill>(&old)) {
    const hipExtent box = std::get<op::Fill>(fresh).box;
    same = box.height == fill->box.height && (box.height == 1 || box.width == fill->box.width);
  }
  return same ? hipGraphExecUpdateSuccess : hipGraphExecUpdateErrorParametersChanged;
}

// Nodes pair up by their place in the sorted order.
Obstacle find_obstacle(const Graph& old, const Graph& fresh) {
  if (old.nodes.size() != fresh.nodes.size()) return {hipGraphExecUpdateErrorTopologyChanged};
  const std::vector<Node*> olds = sorted_nodes(old);
  std::unordered_map<hipGraphNode_t, hipGraphNode_t> partners;
  for (const Node* node : sorted_nodes(fresh)) {
    const Node& partner = *olds[partners.size()];
    partners[node->handle] = partner.handle;
    const hipGraphExecUpdateResult result = compare_operations(partner.operation, node->operation);
    if (result != hipGraphExecUpdateSuccess) return {result, node->handle};
    NodeList after = node->after;
    for (hipGraphNode_t& dependency : after) dependency = partners.at(dependency);
    if (!std::ranges::is_permutation(after, partner.after))
      return {hipGraphExecUpdateErrorTopologyChanged, node->handle};
  }
  return {};
}

void take_parameters(Graph& old, const Graph& fresh);

/// A child graph keeps its nodes, since the program may still name them.
void take_operation(Node& node, const Call& call, const Operation& operation) {
  node.call = call;
  if (const auto* child = std::get_if<op::Child>(&node.operation))
    return take_parameters(*child->graph, *std::get<op::Child>(operation).graph);
  node.operation = operation;
}

void take_parameters(Graph& old, const Graph& fresh) {
  const std::vector<Node*> olds = sorted_nodes(old);
  auto partner = olds.begin();
  for (const Node* node : sorted_nodes(fresh))
    take_operation(**partner++, node->call, node->operation);
  old.objects.insert(fresh.objects.begin(), fresh.objects.end());
}

void update_all(const Executable& executable, const Graph& fresh, hipGraphNode_t& failed,
                hipGraphExecUpdateResult& result) {
  result = hipGraphExecUpdateError;
  const Obstacle obstacle = find_obstacle(*executable.graph, fresh);
  result = obstacle.result;
  failed = obstacle.node;
  require(result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure);
  take_parameters(*executable.graph, fresh);
}

Operation with_attributes_of(const Node& node, Operation operation) {
  const auto* old = std::get_if<op::Kernel>(&node.operation);
  if (auto* kernel = std::get_if<op::Kernel>(&operation); kernel != nullptr && old != nullptr) {
    copy_attributes(*kernel, *old);
    kernel->device = old->device;
  }
  return operation;
}

}  // namespace

void copy_attributes(op::Kernel& to, const op::Kernel& from) {
  gpu::Launch launch = to.launch;
  launch.cooperative = from.launch.cooperative;
  check_launch(launch);
  to.launch.cooperative = launch.cooperative;
  to.priority = from.priority;
  to.window = from.window;
}

void set_operation(const Call& call, Node& node, Operation operation) {
  require(type_of(operation) == type_of(node.operation));
  require(!uses_graph_memory(operation), hipErrorNotSupported);
  node.operation = with_attributes_of(node, std::move(operation));
  node.call = call;
}

void update_node(const Call& call, hipGraphExec_t exec, hipGraphNode_t original,
                 Operation operation) {
  Node& node = executable_node(exec, original);
  require(compare_operations(node.operation, operation) == hipGraphExecUpdateSuccess);
  take_operation(node, call, with_attributes_of(node, std::move(operation)));
}

SHMEMLAB_HIP(hipGraphInstantiate,
             (hipGraphExec_t * exec, hipGraph_t graph, hipGraphNode_t* /*failed*/, char* /*log*/,
              size_t /*log_bytes*/),
             instantiate(exec, graph, 0))
SHMEMLAB_HIP(hipGraphInstantiateWithFlags,
             (hipGraphExec_t * exec, hipGraph_t graph, unsigned long long flags),
             instantiate(exec, graph, flags))
SHMEMLAB_HIP(hipGraphInstantiateWithParams,
             (hipGraphExec_t * exec, hipGraph_t graph, hipGraphInstantiateParams* parameters),
             instantiate_with(call, exec, graph, given(parameters)))
SHMEMLAB_HIP(hipGraphExecGetFlags, (hipGraphExec_t exec, unsigned long long* flags),
             given(flags) = executable_of(exec).flags)
SHMEMLAB_HIP(hipGraphExecDestroy, (hipGraphExec_t exec), destroy_executable(call, exec))
SHMEMLAB_HIP_AND_SPT(hipGraphUpload, (hipGraphExec_t exec, hipStream_t stream),
                     upload(call, exec, stream))
SHMEMLAB_HIP_AND_SPT(hipGraphLaunch, (hipGraphExec_t exec, hipStream_t stream),
                     launch_executable(call, executable_of(exec), stream))
SHMEMLAB_HIP(hipGraphExecUpdate,
             (hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* failed,
              hipGraphExecUpdateResult* result),
             update_all(executable_of(exec), graph_of(graph), given(failed), given(result)))
SHMEMLAB_HIP(hipGraphNodeSetEnabled, (hipGraphExec_t exec, hipGraphNode_t node, unsigned enabled),
             switchable_node(exec, node).enabled = enabled != 0)
SHMEMLAB_HIP(hipGraphNodeGetEnabled, (hipGraphExec_t exec, hipGraphNode_t node, unsigned* enabled),
             given(enabled) = switchable_node(exec, node).enabled ? 1 : 0)

}  // namespace shmemlab::sim::hip
