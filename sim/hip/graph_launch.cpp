// A node joins a lane only if it depends on that lane's last node. So the lanes add no order to the
// graph's own, for the scheduler or for the race detector.

#include "sim/hip/graph_launch.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/hip/events.hpp"
#include "sim/hip/graph_memory.hpp"
#include "sim/hip/memory.hpp"
#include "src/backend/misuse.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::hip {
namespace {

/// Each busy lane takes a thread. In a wider graph, independent nodes share lanes, as on a card.
constexpr std::size_t max_lanes = 64;

/// A set of nodes that have been placed.
struct Placed {
  std::vector<SharedWork> work;
  std::vector<std::size_t> seen;  ///< By lane: how many of its nodes are in the set, or before it.

  void add(const Placed& other) {
    work.insert(work.end(), other.work.begin(), other.work.end());
    seen.resize(std::max(seen.size(), other.seen.size()));
    for (std::size_t lane = 0; lane < other.seen.size(); ++lane)
      seen[lane] = std::max(seen[lane], other.seen[lane]);
  }
};

class Lanes {
 public:
  explicit Lanes(Stream& stream) : stream_(stream) {}

  /// Returns the graph's last nodes.
  Placed place(const Graph& graph, const Placed& start) {
    if (graph.nodes.empty()) return start;
    const std::vector<Node*> nodes = sorted_nodes(graph);
    std::unordered_map<hipGraphNode_t, Placed> placed;
    for (const Node* node : nodes) {
      Placed after = node->after.empty() ? start : Placed{};
      for (hipGraphNode_t dependency : node->after) after.add(placed.at(dependency));
      placed[node->handle] = place(*node, std::move(after));
    }
    for (const Node* node : nodes) {
      for (hipGraphNode_t dependency : node->after) placed[dependency] = {};
    }
    Placed last;
    for (const Node* node : nodes) last.add(placed[node->handle]);
    return last;
  }

 private:
  Placed place(const Node& node, Placed after) {
    if (const auto* child = std::get_if<op::Child>(&node.operation))
      return place(*child->graph, after);
    const std::size_t lane = choose(after);
    Stream& stream = lane == 0 ? stream_ : branch_of(stream_, lane);
    after.work = {append_node(node, stream, std::move(after.work))};
    after.seen[lane] = ++lengths_[lane];
    return after;
  }

  std::size_t choose(Placed& after) {
    if (lengths_.size() < max_lanes && (lengths_.empty() || lengths_.back() != 0))
      lengths_.push_back(0);
    after.seen.resize(lengths_.size());
    for (std::size_t lane = 0; lane < lengths_.size(); ++lane) {
      if (after.seen[lane] == lengths_[lane]) return lane;
    }
    return static_cast<std::size_t>(std::ranges::min_element(lengths_) - lengths_.begin());
  }

  static SharedWork append_node(const Node& node, Stream& stream, std::vector<SharedWork> after) {
    if (const auto* record = std::get_if<op::Record>(&node.operation))
      return append_record(node.call, record->event, stream, std::move(after));
    if (const auto* wait = std::get_if<op::Wait>(&node.operation))
      return append_wait(node.call, wait->event, stream, std::move(after));
    return append(node.call, stream, Delay::mostly,
                  node.enabled ? action_of(node.call, node.operation) : nullptr, std::move(after));
  }

  Stream& stream_;
  std::vector<std::size_t> lengths_;
};

void check_still_allocated(const Call& call, const Node& node, Rows rows) {
  if (!node.enabled || find_allocation(rows.first).kind != MemoryKind::invalid) return;
  fatal_misuse(call, Rule::use_after_free, "the graph's {} uses memory that has been freed",
               call_at(node.call));
}

/// A launch is made whole or not at all, so all that can fail is tried here.
void check_nodes(const Call& call, const Graph& graph, bool frees_first) {
  for (const Node* node : sorted_nodes(graph)) {
    const Operation& operation = node->operation;
    if (const auto* child = std::get_if<op::Child>(&operation)) {
      check_nodes(call, *child->graph, frees_first);
    } else if (const auto* copy = std::get_if<op::Copy>(&operation)) {
      check_still_allocated(call, *node, copy->to);
      check_still_allocated(call, *node, copy->from);
      if (node->enabled) action_of(node->call, operation);
    } else if (const auto* fill = std::get_if<op::Fill>(&operation)) {
      check_still_allocated(call, *node, fill->to);
      if (node->enabled) action_of(node->call, operation);
    } else if (const auto* record = std::get_if<op::Record>(&operation)) {
      check_event(record->event);
    } else if (const auto* wait = std::get_if<op::Wait>(&operation)) {
      check_event(wait->event);
    } else if (const auto* allocation = std::get_if<op::Allocate>(&operation)) {
      require(frees_first || !allocation->memory->is_allocated());
    }
  }
}

// As with hipMallocAsync and hipFreeAsync, the host's accounts change at the call.
void account_for_memory(const Graph& graph) {
  for (const Node* node : sorted_nodes(graph)) {
    if (const auto* allocation = std::get_if<op::Allocate>(&node->operation))
      allocation->memory->set_allocated(true);
    if (const auto* free = std::get_if<op::Free>(&node->operation))
      free->memory->set_allocated(false);
  }
}

}  // namespace

void launch_graph(const Call& call, Graph& graph, Stream& stream, bool frees_first) {
  check_nodes(call, graph, frees_first);
  account_for_memory(graph);
  const Placed start{{append(call, stream, Delay::none, nullptr)}};
  Placed last = Lanes(stream).place(graph, start);
  // The graph's memory and user objects outlive the launch, even if the program destroys the graph.
  append(call, stream, Delay::none, [kept = graph.shared_from_this()] {}, std::move(last.work));
  hand_over(call, stream, true);
}

}  // namespace shmemlab::sim::hip
