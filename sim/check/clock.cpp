#include "sim/check/clock.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "src/support/bits.hpp"

namespace shmemlab::sim::check {
namespace {

using Node = Clock::Node;
constexpr unsigned radix = 16;

/// Every barrier makes and frees nodes, so they come from free lists and are never given back to
/// malloc.
class NodePool {
 public:
  Node* take(unsigned children) {
    void*& spare = spare_[children];
    void* memory = spare;
    if (memory != nullptr) {
      spare = *static_cast<void**>(memory);
    } else {
      memory = carve(sizeof(Node) + (children * sizeof(void*)));
    }
    ++made_;
    return new (memory)
        Node{.children = static_cast<std::uint8_t>(children), .serial = made_, .lineage = made_};
  }

  void give_back(Node* node) {
    void*& spare = spare_[node->children];
    spare = new (node) void*(spare);
  }

 private:
  void* carve(std::size_t bytes) {
    constexpr std::size_t slab_bytes = 64 * kib;
    if (left_ < bytes) {
      slab_ = new (::operator new(slab_bytes)) void*(slab_);
      left_ = slab_bytes - sizeof(void*);
    }
    left_ -= bytes;
    return byte_at(slab_, sizeof(void*) + left_);
  }

  std::array<void*, radix + 1> spare_{};
  void* slab_ = nullptr;  ///< Each slab starts with the address of the one before.
  std::size_t left_ = 0;
  std::uint64_t made_ = 0;
};

constinit NodePool node_pool;

Node** children_of(Node* node) { return reinterpret_cast<Node**>(node + 1); }

/// Counts the set bits of a 16-bit number. std::popcount would be a call on processors without an
/// instruction for it.
unsigned count_bits(unsigned bits) {
  bits -= (bits >> 1U) & 0x5555U;
  bits = (bits & 0x3333U) + ((bits >> 2U) & 0x3333U);
  bits = (bits + (bits >> 4U)) & 0x0f0fU;
  return (bits + (bits >> 8U)) & 0x1fU;
}

unsigned position_of(const Node* node, unsigned digit) {
  return count_bits(node->present & ((1U << digit) - 1));
}

Node* child_of(Node* node, unsigned digit) {
  if (node == nullptr || ((node->present >> digit) & 1U) == 0) return nullptr;
  return children_of(node)[position_of(node, digit)];
}

/// Like the other functions here, it returns a node to which the caller has no reference yet.
Node* make_node(Tick floor, unsigned present, std::span<Node* const> children) {
  Node* node = node_pool.take(static_cast<unsigned>(children.size()));
  node->present = static_cast<std::uint16_t>(present);
  node->floor = floor;
  Node** slot = children_of(node);
  for (Node* child : children) {
    ++child->references;
    floor = std::max(floor, child->latest);
    *slot++ = child;
  }
  node->latest = floor;
  return node;
}

bool adds_nothing(const Node* node, const Node* to) {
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

Node* merged(Node* a, Node* b) {
  if (adds_nothing(b, a)) return a;
  if (adds_nothing(a, b)) return b;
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
  Node* node = make_node(floor, present, {children.data(), count});
  // A barrier's clock is joined with one member's at a time, and the members share most of their
  // nodes. Keeping `covers` lets the next join skip those.
  node->covers = a->covers;
  return succeeding(node, a);
}

Node* with_child(Node* node, unsigned digit, Node* child) {
  if (node == nullptr) return make_node(0, 1U << digit, {&child, 1});
  std::array<Node*, radix> children;
  const unsigned position = position_of(node, digit);
  const unsigned after = position + ((node->present >> digit) & 1U);
  Node** old = children_of(node);
  Node** end = std::copy(old, old + position, children.data());
  *end++ = child;
  end = std::copy(old + after, old + node->children, end);
  Node* copy = make_node(node->floor, node->present | (1U << digit), {children.data(), end});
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

bool Clock::includes(const ClockKey& key, Tick tick) const {
  Node* node = root_;
  for (const std::uint8_t digit : key.digits()) {
    if (node == nullptr || node->latest < tick) return false;
    if (node->floor >= tick) return true;
    node = child_of(node, digit);
  }
  return node != nullptr && node->floor >= tick;
}

Tick Clock::floor_at(const ClockKey& key) const {
  const Clock branch = below(key);
  return branch.empty() ? 0 : branch.root_->floor;
}

Clock Clock::below(const ClockKey& prefix) const {
  Node* node = root_;
  for (const std::uint8_t digit : prefix.digits()) node = child_of(node, digit);
  return Clock(node);
}

bool Clock::join_below(const ClockKey& prefix, const Clock& other) {
  if (other.empty()) return false;
  Node* root = grafted(root_, prefix.digits(), other.root_);
  if (root == root_) return false;
  *this = Clock(root);
  return true;
}

void Clock::raise(const ClockKey& prefix, Tick tick) {
  join_below(prefix, Clock(make_node(tick, 0, {})));
}

void Clock::replace_below(const ClockKey& prefix, const Clock& larger) {
  *this = Clock(replaced(root_, prefix.digits(), larger.root_));
}

void Clock::destroy(Node* node) {
  for (Node* child : std::span(children_of(node), node->children)) {
    if (--child->references == 0) destroy(child);
  }
  node_pool.give_back(node);
}

}  // namespace shmemlab::sim::check
