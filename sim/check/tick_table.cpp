#include "sim/check/tick_table.hpp"

#include <algorithm>
#include <span>

namespace shmemlab::sim::check {
namespace {

constinit std::uint64_t last_table_serial = 0;

}  // namespace

void TickTable::destroy(Node* node) {
  for (Node* child : std::span(node->children).first(node->used)) release(child);
  delete node;
}

TickTable::Node* TickTable::make(unsigned shift) {
  Node* node = new Node{{}, 1, static_cast<std::uint16_t>(shift), 0, ++last_table_serial};
  if (shift != 0) node->children = {};
  return node;
}

/// Makes the node ready for a change.
TickTable::Node& TickTable::own(Node*& node) {
  if (node->references != 1) {
    --node->references;
    node = new Node(*node);
    node->references = 1;
    for (Node* child : std::span(node->children).first(node->used)) {
      if (child != nullptr) ++child->references;
    }
  }
  node->serial = ++last_table_serial;
  return *node;
}

void TickTable::grow() {
  Node* parent = make(root_->shift + fan_bits);
  parent->children[parent->used++] = std::exchange(root_, parent);
}

void TickTable::raise(std::uint32_t index, Tick tick) {
  if ((*this)[index] >= tick) return;
  if (root_ == nullptr) root_ = make(0);
  while (index >> root_->shift >= fan) grow();
  Node* node = &own(root_);
  while (node->shift != 0) {
    const auto digit = static_cast<std::uint16_t>((index >> node->shift) % fan);
    Node*& child = node->children[digit];
    if (child == nullptr) child = make(node->shift - fan_bits);
    node->used = std::max<std::uint16_t>(node->used, digit + 1);
    node = &own(child);
  }
  node->ticks[index % fan] = tick;
}

// The loops use the signs of differences, since every processor has vector instructions for those.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
bool TickTable::join_ticks(Node*& mine, Node* theirs) {
  constexpr unsigned sign = 63;
  Tick is_behind = 0;
  Tick is_ahead = 0;
  for (unsigned index = 0; index < fan; ++index) {
    is_behind |= mine->ticks[index] - theirs->ticks[index];
    is_ahead |= theirs->ticks[index] - mine->ticks[index];
  }
  if (is_behind >> sign == 0) return false;
  if (is_ahead >> sign == 0) {
    ++theirs->references;
    release(std::exchange(mine, theirs));
    return true;
  }
  Tick* __restrict ticks = own(mine).ticks.data();
  const Tick* __restrict others = theirs->ticks.data();
  for (unsigned index = 0; index < fan; ++index) {
    const Tick lead = ticks[index] - others[index];
    ticks[index] -= lead & -(lead >> sign);
  }
  return true;
}

bool TickTable::join_nodes(Node*& mine, Node* theirs) {
  if (theirs == nullptr || theirs == mine) return false;
  if (mine == nullptr) return ++(mine = theirs)->references, true;
  if (mine->covers == theirs->serial) return false;
  bool changed = false;
  if (mine->shift == 0) {
    changed = join_ticks(mine, theirs);
  } else {
    for (std::uint16_t digit = 0; digit < theirs->used; ++digit) {
      Node* other = theirs->children[digit];
      Node* child = mine->children[digit];
      if (child == other) continue;
      // A shared node is copied only once one of its children has changed.
      const bool is_shared = mine->references != 1;
      if (is_shared && child != nullptr) ++child->references;
      if (join_nodes(child, other)) {
        if (!std::exchange(changed, true)) own(mine);
        if (is_shared) release(mine->children[digit]);
        mine->children[digit] = child;
        mine->used = std::max<std::uint16_t>(mine->used, digit + 1);
      } else if (is_shared) {
        release(child);
      }
    }
  }
  if (mine != theirs) mine->covers = theirs->serial;
  return changed;
}

bool TickTable::join_root(Node* theirs) {
  if (root_ == nullptr || root_->shift == theirs->shift) return join_nodes(root_, theirs);
  TickTable other;
  ++(other.root_ = theirs)->references;
  while (other.root_->shift < root_->shift) other.grow();
  while (root_->shift < other.root_->shift) grow();
  return join_nodes(root_, other.root_);
}

}  // namespace shmemlab::sim::check
