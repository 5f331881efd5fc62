#include "sim/hip/graph.hpp"

#include <algorithm>
#include <queue>
#include <span>
#include <unordered_map>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::hip {
namespace {

enum class GraphHandle : std::uint64_t { invalid };
enum class NodeHandle : std::uint64_t { invalid };

struct Graphs {
  HandleTable<GraphHandle, Graph*> graphs;
  HandleTable<NodeHandle, Node*> nodes;
  std::map<hipGraph_t, std::shared_ptr<Graph>> of_program;
};

Graphs& graphs() { return PerProcess<Graphs>::current(); }

}  // namespace

Node::Node(Graph& its_graph, const Call& its_call, Operation its_operation, NodeList dependencies)
    : graph(its_graph),
      handle(new_handle<hipGraphNode_t>(graphs().nodes, this)),
      call(its_call),
      operation(std::move(its_operation)),
      after(std::move(dependencies)) {}

Node::~Node() { graphs().nodes.erase({}, handle_of<NodeHandle>(handle)); }

Graph::Graph() : handle(new_handle<hipGraph_t>(graphs().graphs, this)) {}

Graph::~Graph() { graphs().graphs.erase({}, handle_of<GraphHandle>(handle)); }

Graph& graph_of(hipGraph_t handle) {
  return *live_value(graphs().graphs, handle, hipErrorInvalidValue);
}

Node& node_of(hipGraphNode_t handle) {
  return *live_value(graphs().nodes, handle, hipErrorInvalidValue);
}

hipGraph_t give_to_program(const std::shared_ptr<Graph>& graph) {
  graphs().of_program[graph->handle] = graph;
  return graph->handle;
}

void destroy_graph(hipGraph_t handle) {
  require(handle != nullptr);
  // A user object's destructor may block, so the graph leaves the table first.
  const auto entry = graphs().of_program.extract(handle);
  require(!entry.empty(), hipErrorIllegalState);
}

NodeList checked_nodes(const Graph& graph, GivenNodes nodes) {
  require((nodes.first != nullptr || nodes.count == 0) && nodes.count <= graph.nodes.size());
  NodeList list;
  for (hipGraphNode_t handle : std::span(nodes.first, nodes.count)) {
    require(&node_of(handle).graph == &graph && std::ranges::count(list, handle) == 0);
    list.push_back(handle);
  }
  return list;
}

Node& add_node(Graph& graph, const Call& call, Operation operation, NodeList after) {
  return *graph.nodes.emplace_back(
      std::make_unique<Node>(graph, call, std::move(operation), std::move(after)));
}

Operation deep_copy(Operation operation) {
  if (auto* child = std::get_if<op::Child>(&operation)) child->graph = clone(*child->graph);
  return operation;
}

std::shared_ptr<Graph> clone(const Graph& graph) {
  auto copy = std::make_shared<Graph>();
  copy->objects = graph.objects;
  std::unordered_map<hipGraphNode_t, hipGraphNode_t> copies;
  for (const auto& node : graph.nodes) {
    Node& made = add_node(*copy, node->call, deep_copy(node->operation), node->after);
    made.original = node->handle;
    copies[node->handle] = made.handle;
  }
  for (const auto& node : copy->nodes) {
    for (hipGraphNode_t& dependency : node->after) dependency = copies.at(dependency);
  }
  return copy;
}

Node* find_copy(const Graph& graph, hipGraphNode_t original) {
  if (original == nullptr) return nullptr;
  for (const auto& node : graph.nodes) {
    if (node->original == original) return node.get();
    const auto* child = std::get_if<op::Child>(&node->operation);
    if (Node* found = child != nullptr ? find_copy(*child->graph, original) : nullptr) return found;
  }
  return nullptr;
}

std::vector<Node*> sorted_nodes(const Graph& graph) {
  std::unordered_map<hipGraphNode_t, std::vector<std::size_t>> dependents;
  std::vector<std::size_t> unmet;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (const auto& node : graph.nodes) {
    for (hipGraphNode_t dependency : node->after) dependents[dependency].push_back(unmet.size());
    if (node->after.empty()) ready.push(unmet.size());
    unmet.push_back(node->after.size());
  }
  std::vector<Node*> sorted;
  while (!ready.empty()) {
    sorted.push_back(graph.nodes[ready.top()].get());
    ready.pop();
    for (const std::size_t next : dependents[sorted.back()->handle]) {
      if (--unmet[next] == 0) ready.push(next);
    }
  }
  require(sorted.size() == graph.nodes.size());
  return sorted;
}

bool uses_graph_memory(const Operation& operation) {
  return std::holds_alternative<op::Allocate>(operation) ||
         std::holds_alternative<op::Free>(operation);
}

bool owns_memory(const Graph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const auto& node) { return uses_graph_memory(node->operation); });
}

}  // namespace shmemlab::sim::hip
