// A dense array of ticks, which are zero at first. Copies share their memory, and a change copies
// only the 32 ticks around it, and only if they are shared.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "sim/check/events.hpp"
#include "sim/check/pool.hpp"

namespace shmemlab::sim::check {

class TickTable {
 public:
  TickTable() = default;
  TickTable(const TickTable& other) : root_(other.root_) {
    if (root_ != nullptr) ++root_->references;
  }
  TickTable(TickTable&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  [[gnu::always_inline]] TickTable& operator=(const TickTable& other) {
    if (root_ != other.root_) *this = TickTable(other);
    return *this;
  }
  [[gnu::always_inline]] TickTable& operator=(TickTable&& other) noexcept {
    TickTable taken(std::move(other));
    std::swap(root_, taken.root_);
    return *this;
  }
  [[gnu::always_inline]] ~TickTable() { release(root_); }

  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  /// Serials are never reused, so equal serials mean equal tables.
  [[nodiscard]] std::uint64_t serial() const { return root_ != nullptr ? root_->serial : 0; }

  Tick operator[](std::uint32_t index) const {
    const Node* node = root_;
    if (node == nullptr || index >> node->shift >= fan) return 0;
    while (node->shift != 0) {
      node = node->children[(index >> node->shift) % fan];
      if (node == nullptr) return 0;
    }
    return node->ticks[index % fan];
  }

  void raise(std::uint32_t index, Tick tick);
  /// Takes the maximum at each index. Returns whether this table changed.
  bool join(const TickTable& other) {
    return other.root_ != nullptr && other.root_ != root_ && join_root(other.root_);
  }

 private:
  static constexpr unsigned fan_bits = 5;
  static constexpr unsigned fan = 1U << fan_bits;

  struct Node : Pooled {
    std::uint32_t references;
    std::uint16_t shift;  ///< Each entry is for 2^shift indices. If it is zero, they are ticks.
    std::uint16_t used;   ///< The children from this one on are null.
    std::uint64_t serial;
    std::uint64_t covers;  ///< The serial of a node that is known to add nothing to this one.
    union {
      std::array<Tick, fan> ticks;
      std::array<Node*, fan> children;
    };
  };

  static void release(Node* node) {
    if (node != nullptr && --node->references == 0) destroy(node);
  }
  static void destroy(Node* node);
  static Node* make(unsigned shift);
  static Node& own(Node*& node);
  static bool join_ticks(Node*& mine, Node* theirs);
  static bool join_nodes(Node*& mine, Node* theirs);
  void grow();
  bool join_root(Node* theirs);

  Node* root_ = nullptr;
};

}  // namespace shmemlab::sim::check
