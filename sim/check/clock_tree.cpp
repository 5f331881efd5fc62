#include "sim/check/clock_tree.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "sim/check/pool.hpp"

namespace shmemlab::sim::check {
namespace {

using Node = ClockTree::Node;
constexpr unsigned radix = 16;

constinit std::uint64_t last_node_serial = 0;

std::size_t node_bytes(std::size_t children) { return sizeof(Node) + (children * sizeof(void*)); }

Node** children_of(Node* node) { return reinterpret_cast<Node**>(node + 1); }

/// Counts the set bits of a 16-bit number. std::popcount would be a call on processors without an
/// instruction for it.
unsigned count_bits(unsigned bits) {
  static constexpr auto of_byte = [] {
    std::array<std::uint8_t, 256> counts{};
    for (unsigned byte = 0; byte < counts.size(); ++byte)
      counts[byte] = static_cast<std::uint8_t>(std::popcount(byte));
    return counts;
  }();
  return of_byte[bits & 0xffU] + of_byte[bits >> 8U];
}

unsigned position_of(const Node* node, unsigned digit) {
  return count_bits(node->present & ((1U << digit) - 1));
}

Node* child_of(Node* node, unsigned digit) {
  if (node == nullptr || ((node->present >> digit) & 1U) == 0) return nullptr;
  return children_of(node)[position_of(node, digit)];
}

/// Its children are still to be set. Like the other functions here, it returns a node to which the
/// caller has no reference yet.
[[gnu::always_inline]] inline Node* make_node(Tick floor, Tick latest, unsigned present,
                                              unsigned children) {
  const std::uint64_t serial = ++last_node_serial;
  return new (pool.take(node_bytes(children))) Node{.present = static_cast<std::uint16_t>(present),
                                                    .children = static_cast<std::uint8_t>(children),
                                                    .floor = floor,
                                                    .latest = latest,
                                                    .serial = serial,
                                                    .lineage = serial};
}

/// Returns the place after the last.
[[gnu::always_inline]] inline Node** adopt(Node* const* first, Node* const* end, Node** place) {
  for (; first != end; ++first) ++(*place++ = *first)->references;
  return place;
}

[[gnu::always_inline]] inline bool adds_nothing(const Node* node, const Node* to) {
  return node == nullptr || node == to ||
         (to != nullptr && (node->latest <= to->floor || node->serial == to->covers ||
                            (node->lineage == to->lineage && node->serial < to->serial)));
}

Node* succeeding(Node* node, Node* before) {
  if (!std::exchange(before->has_successor, true)) node->lineage = before->lineage;
  return node;
}

/// Returns `node`, which remembers that `other` adds nothing to it.
Node* covering(Node* node, const Node* other) {
  node->covers = other->serial;
  return node;
}

Node* merged_by_children(Node* a, Node* b);

[[gnu::always_inline]] inline Node* merged(Node* a, Node* b) {
  if (adds_nothing(b, a)) return a;
  return adds_nothing(a, b) ? b : merged_by_children(a, b);
}

Node* merged_by_children(Node* a, Node* b) {
  const Tick floor = std::max(a->floor, b->floor);
  const auto above_floor = [floor](Node* node) {
    return node != nullptr && node->latest > floor ? node : nullptr;
  };
  bool is_a = floor == a->floor;
  bool is_b = floor == b->floor;
  std::array<Node*, radix> children;
  unsigned present = 0;
  unsigned count = 0;
  Node** next_of_a = children_of(a);
  Node** next_of_b = children_of(b);
  for (unsigned rest = a->present | b->present; rest != 0; rest &= rest - 1) {
    const unsigned bit = rest & -rest;
    Node* of_a = (a->present & bit) != 0 ? *next_of_a++ : nullptr;
    Node* of_b = (b->present & bit) != 0 ? *next_of_b++ : nullptr;
    Node* child = of_a == of_b ? of_a : merged(above_floor(of_a), above_floor(of_b));
    is_a = is_a && child == of_a;
    is_b = is_b && child == of_b;
    if (child == nullptr) continue;
    present |= bit;
    children[count++] = child;
  }
  if (is_a) return covering(a, b);
  if (is_b) return covering(b, a);
  Node* node = make_node(floor, std::max(a->latest, b->latest), present, count);
  adopt(children.data(), children.data() + count, children_of(node));
  // A barrier's clock is joined with one member's at a time, and the members share most of their
  // nodes. Keeping `covers` lets the next join skip those.
  node->covers = a->covers;
  return succeeding(node, a);
}

/// `child` includes the one that it replaces.
Node* with_child(Node* node, unsigned digit, Node* child) {
  ++child->references;
  if (node == nullptr) {
    Node* parent = make_node(0, child->latest, 1U << digit, 1);
    *children_of(parent) = child;
    return parent;
  }
  const unsigned replaced = (node->present >> digit) & 1U;
  Node* copy = make_node(node->floor, std::max(node->latest, child->latest),
                         node->present | (1U << digit), node->children + 1 - replaced);
  Node** old = children_of(node);
  const unsigned position = position_of(node, digit);
  Node** place = adopt(old, old + position, children_of(copy));
  *place = child;
  adopt(old + position + replaced, old + node->children, place + 1);
  copy->covers = node->serial;
  return succeeding(copy, node);
}

Node* grafted(Node* node, std::span<const std::uint8_t> digits, Node* branch) {
  if (digits.empty()) return merged(node, branch);
  if (node != nullptr && branch->latest <= node->floor) return node;
  Node* before = child_of(node, digits.front());
  Node* after = grafted(before, digits.subspan(1), branch);
  return after == before ? node : with_child(node, digits.front(), after);
}

Node* replaced(Node* node, std::span<const std::uint8_t> digits, Node* branch) {
  if (digits.empty()) return branch;
  Node* before = child_of(node, digits.front());
  Node* after = replaced(before, digits.subspan(1), branch);
  return after == before ? node : with_child(node, digits.front(), after);
}

}  // namespace

bool ClockTree::includes(const ClockKey& key, Tick tick) const {
  Node* node = root_;
  for (const std::uint8_t digit : key.digits()) {
    if (node == nullptr || node->latest < tick) return false;
    if (node->floor >= tick) return true;
    node = child_of(node, digit);
  }
  return node != nullptr && node->floor >= tick;
}

Tick ClockTree::floor_at(const ClockKey& key) const {
  const ClockTree branch = below(key);
  return branch.empty() ? 0 : branch.root_->floor;
}

ClockTree ClockTree::below(const ClockKey& prefix) const {
  Node* node = root_;
  for (const std::uint8_t digit : prefix.digits()) node = child_of(node, digit);
  return ClockTree(node);
}

bool ClockTree::join_below(const ClockKey& prefix, const ClockTree& other) {
  if (other.empty()) return false;
  Node* root = grafted(root_, prefix.digits(), other.root_);
  if (root == root_) return false;
  *this = ClockTree(root);
  return true;
}

void ClockTree::raise(const ClockKey& prefix, Tick tick) {
  join_below(prefix, ClockTree(make_node(tick, tick, 0, 0)));
}

void ClockTree::replace_below(const ClockKey& prefix, const ClockTree& larger) {
  *this = ClockTree(replaced(root_, prefix.digits(), larger.root_));
}

void ClockTree::destroy(Node* node) {
  for (Node* child : std::span(children_of(node), node->children)) {
    if (--child->references == 0) destroy(child);
  }
  pool.give_back(node, node_bytes(node->children));
}

}  // namespace shmemlab::sim::check
