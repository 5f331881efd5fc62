// A graph: operations, and the order among them. Graphs and nodes have handles while they live.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/hip/operations.hpp"

namespace shmemlab::sim::hip {

struct UserObject;

/// One holder's references to user objects.
struct References {
  std::shared_ptr<UserObject> object;
  std::uint64_t count = 0;
};
using HeldObjects = std::map<hipUserObject_t, References>;

using NodeList = std::vector<hipGraphNode_t>;

struct Node {
  Node(Graph& its_graph, const Call& its_call, Operation its_operation, NodeList dependencies);
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  Graph& graph;
  hipGraphNode_t handle;
  hipGraphNode_t original = nullptr;  ///< The node of which it is a copy.
  Call call;                          ///< The call that gave it its operation.
  Operation operation;
  NodeList after;
  bool enabled = true;
  std::vector<void*> argument_addresses;  ///< For hipGraphKernelNodeGetParams to point at.
};

struct Graph : std::enable_shared_from_this<Graph> {
  Graph();
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  hipGraph_t handle;
  std::vector<std::unique_ptr<Node>> nodes;
  HeldObjects objects;
  std::weak_ptr<Graph> instance;  ///< Its latest executable copy.
};

// Both fail for a bad handle.
Graph& graph_of(hipGraph_t handle);
Node& node_of(hipGraphNode_t handle);

/// The graph lives until the program destroys it.
hipGraph_t give_to_program(const std::shared_ptr<Graph>& graph);
void destroy_graph(hipGraph_t handle);

/// An array of nodes, as the program passed it.
struct GivenNodes {
  const hipGraphNode_t* first = nullptr;
  std::size_t count = 0;
};
/// Fails unless they are different nodes of the graph.
NodeList checked_nodes(const Graph& graph, GivenNodes nodes);
Node& add_node(Graph& graph, const Call& call, Operation operation, NodeList after);

/// A child graph is cloned.
Operation deep_copy(Operation operation);
/// A deep copy. It shares the user objects and the memory.
std::shared_ptr<Graph> clone(const Graph& graph);
/// The copy of `original` in a clone, or in a child of one. Null if there is none.
Node* find_copy(const Graph& graph, hipGraphNode_t original);
/// Each node after its dependencies, and otherwise in the order of their making. Fails for a cycle.
std::vector<Node*> sorted_nodes(const Graph& graph);
bool uses_graph_memory(const Operation& operation);
/// Whether it has nodes that allocate or free. Only one copy of such a graph may run.
bool owns_memory(const Graph& graph);

}  // namespace shmemlab::sim::hip
