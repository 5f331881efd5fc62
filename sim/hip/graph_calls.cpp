// HIP's functions on the shape of a graph.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "sim/hip/capture.hpp"
#include "sim/hip/graph.hpp"
#include "src/pe/wording.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::hip {
namespace {

void create_graph(hipGraph_t* handle, unsigned flags) {
  require(handle != nullptr && flags == 0);
  *handle = give_to_program(std::make_shared<Graph>());
}

void give_clone(hipGraph_t* handle, const Graph& graph) {
  require(handle != nullptr);
  require(!owns_memory(graph), hipErrorNotSupported);
  *handle = give_to_program(clone(graph));
}

/// Without an array it gives the list's length. The rest of an array that is too long becomes null.
void give_list(hipGraphNode_t* array, std::size_t* count, const NodeList& list) {
  const std::size_t room = given(count);
  for (std::size_t i = 0; array != nullptr && i < room; ++i)
    array[i] = i < list.size() ? list[i] : nullptr;
  *count = array != nullptr ? std::min(room, list.size()) : list.size();
}

void give_nodes(hipGraphNode_t* array, std::size_t* count, const Graph& graph,
                FunctionRef<bool(const Node&)> wanted) {
  NodeList list;
  for (const auto& node : graph.nodes) {
    if (wanted(*node)) list.push_back(node->handle);
  }
  give_list(array, count, list);
}

void give_dependents(hipGraphNode_t* array, std::size_t* count, const Node& node) {
  give_nodes(array, count, node.graph,
             [&](const Node& other) { return std::ranges::count(other.after, node.handle) != 0; });
}

void give_edges(hipGraphNode_t* from, hipGraphNode_t* to, std::size_t* count, const Graph& graph) {
  require((from == nullptr) == (to == nullptr));
  NodeList sources;
  NodeList targets;
  for (const auto& node : graph.nodes) {
    sources.insert(sources.end(), node->after.begin(), node->after.end());
    targets.resize(sources.size(), node->handle);
  }
  std::size_t room = given(count);
  give_list(from, &room, sources);
  give_list(to, count, targets);
}

void add_edge(hipGraphNode_t from, Node& to) {
  require(from != to.handle && std::ranges::count(to.after, from) == 0);
  to.after.push_back(from);
}

void remove_edge(hipGraphNode_t from, Node& to) { require(std::erase(to.after, from) != 0); }

void for_each_edge(const Graph& graph, const hipGraphNode_t* from, const hipGraphNode_t* to,
                   std::size_t count, void (*change)(hipGraphNode_t, Node&)) {
  require(count == 0 || (from != nullptr && to != nullptr));
  for (std::size_t i = 0; i < count; ++i)
    require(&node_of(from[i]).graph == &graph && &node_of(to[i]).graph == &graph);
  for (std::size_t i = 0; i < count; ++i) change(from[i], node_of(to[i]));
}

void destroy_node(Node& node) {
  require(!uses_graph_memory(node.operation), hipErrorNotSupported);
  auto& nodes = node.graph.nodes;
  drop_from_captures(node.handle);
  for (const auto& other : nodes) std::erase(other->after, node.handle);
  const auto place = std::ranges::find(nodes, &node, &std::unique_ptr<Node>::get);
  const std::unique_ptr<Node> last_use = std::move(*place);
  nodes.erase(place);
}

std::string dot_label(const Node& node) {
  std::string label = call_at(node.call);
  if (const auto* kernel = std::get_if<op::Kernel>(&node.operation))
    label = function_name(kernel->launch.kernel->symbol) + "\\n" + label;
  std::ranges::replace(label, '"', '\'');
  return label;
}

void write_dot_nodes(std::ostream& file, const Graph& graph) {
  const auto name = [](const void* handle) { return address_of(handle); };
  for (const auto& node : graph.nodes) {
    file << fmt::format("n{} [label=\"{}\"];\n", name(node->handle), dot_label(*node));
    for (hipGraphNode_t dependency : node->after)
      file << fmt::format("n{} -> n{};\n", name(dependency), name(node->handle));
    if (const auto* child = std::get_if<op::Child>(&node->operation)) {
      file << fmt::format("subgraph cluster{} {{\nlabel=\"{}\";\n", name(node->handle),
                          dot_label(*node));
      write_dot_nodes(file, *child->graph);
      file << "}\n";
    }
  }
}

void write_dot(const Graph& graph, const char* path) {
  std::ofstream file(&given(path));
  file << "digraph dot {\n";
  write_dot_nodes(file, graph);
  file << "}\n";
  require(file.flush().good(), hipErrorOperatingSystem);
}

}  // namespace

SHMEMLAB_HIP(hipGraphCreate, (hipGraph_t * graph, unsigned flags), create_graph(graph, flags))
SHMEMLAB_HIP(hipGraphClone, (hipGraph_t * copy, hipGraph_t graph),
             give_clone(copy, graph_of(graph)))
SHMEMLAB_HIP(hipGraphDestroy, (hipGraph_t graph), destroy_graph(graph))
SHMEMLAB_HIP(hipGraphGetNodes, (hipGraph_t graph, hipGraphNode_t* nodes, size_t* count),
             give_nodes(nodes, count, graph_of(graph), [](const Node&) { return true; }))
SHMEMLAB_HIP(hipGraphGetRootNodes, (hipGraph_t graph, hipGraphNode_t* nodes, size_t* count),
             give_nodes(nodes, count, graph_of(graph),
                        [](const Node& node) { return node.after.empty(); }))
SHMEMLAB_HIP(hipGraphGetEdges,
             (hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count),
             give_edges(from, to, count, graph_of(graph)))
SHMEMLAB_HIP(hipGraphAddDependencies,
             (hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count),
             for_each_edge(graph_of(graph), from, to, count, add_edge))
SHMEMLAB_HIP(hipGraphRemoveDependencies,
             (hipGraph_t graph, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count),
             for_each_edge(graph_of(graph), from, to, count, remove_edge))
SHMEMLAB_HIP(hipGraphNodeGetType, (hipGraphNode_t node, hipGraphNodeType* type),
             given(type) = type_of(node_of(node).operation))
SHMEMLAB_HIP(hipGraphNodeGetDependencies,
             (hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count),
             give_list(nodes, count, node_of(node).after))
SHMEMLAB_HIP(hipGraphNodeGetDependentNodes,
             (hipGraphNode_t node, hipGraphNode_t* nodes, size_t* count),
             give_dependents(nodes, count, node_of(node)))
SHMEMLAB_HIP(hipGraphNodeFindInClone,
             (hipGraphNode_t * node, hipGraphNode_t original, hipGraph_t copy),
             given(node) = given(find_copy(graph_of(copy), original)).handle)
SHMEMLAB_HIP(hipGraphDestroyNode, (hipGraphNode_t node), destroy_node(node_of(node)))
SHMEMLAB_HIP(hipGraphDebugDotPrint, (hipGraph_t graph, const char* path, unsigned /*flags*/),
             write_dot(graph_of(graph), path))

}  // namespace shmemlab::sim::hip
