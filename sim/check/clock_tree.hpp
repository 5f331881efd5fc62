// A sparse vector clock as an immutable radix tree, so that actors that have synchronised share
// almost all nodes of their clocks.
//
// Each node has a floor: a lower bound for the time of every key below it. Times come from one
// counter for the whole job, so one floor can stand for a whole wave, work-group or kernel.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

namespace shmemlab::sim::check {

using Tick = std::uint64_t;

/// An index into a clock: a list of numbers, in a prefix-free code of 4-bit digits in which small
/// numbers are short.
class ClockKey {
 public:
  ClockKey() = default;
  ClockKey(std::initializer_list<std::uint32_t> numbers) {
    for (const std::uint32_t number : numbers) *this /= number;
  }

  ClockKey& operator/=(std::uint32_t number) {
    // The first digit is the number itself, or its upper digit, or says that 2, 4 or 8 follow.
    constexpr std::uint32_t singles = 8;
    constexpr std::uint32_t upper_digits = 5;
    if (number < singles) return push(number);
    number -= singles;
    if (number >> 4U < upper_digits) return push(singles + (number >> 4U)).push(number & 0xfU);
    number -= upper_digits << 4U;
    const unsigned scale = number < 0x100 ? 0 : number < 0x10000 ? 1 : 2;
    push(singles + upper_digits + scale);
    for (unsigned shift = 8U << scale; shift != 0;) push((number >> (shift -= 4)) & 0xfU);
    return *this;
  }

  [[nodiscard]] std::span<const std::uint8_t> digits() const { return {digits_.data(), size_}; }

 private:
  ClockKey& push(std::uint32_t digit) {
    digits_[size_++] = static_cast<std::uint8_t>(digit);
    return *this;
  }

  std::array<std::uint8_t, 63> digits_;
  std::uint8_t size_ = 0;
};

class ClockTree {
 public:
  /// The pointers to a node's children follow it in memory.
  struct Node {
    std::uint32_t references;
    std::uint16_t present;  ///< One bit for each digit that has a child.
    std::uint8_t children;
    bool has_successor;
    Tick floor;
    Tick latest;  ///< The highest floor in this subtree.
    std::uint64_t serial;
    std::uint64_t covers;  ///< The serial of a node that is known to add nothing to this one.
    /// The first node to be made from another, by adding to it, takes over its lineage. So of two
    /// nodes of one lineage, the one with the higher serial includes the other.
    std::uint64_t lineage;
  };

  ClockTree() = default;
  ClockTree(const ClockTree& other) : ClockTree(other.root_) {}
  ClockTree(ClockTree&& other) noexcept : root_(std::exchange(other.root_, nullptr)) {}
  /// Most of a wave's clocks are the same after a barrier as before it.
  [[gnu::always_inline]] ClockTree& operator=(const ClockTree& other) {
    if (root_ != other.root_) *this = ClockTree(other);
    return *this;
  }
  [[gnu::always_inline]] ClockTree& operator=(ClockTree&& other) noexcept {
    ClockTree taken(std::move(other));
    std::swap(root_, taken.root_);
    return *this;
  }
  [[gnu::always_inline]] ~ClockTree() {
    if (root_ != nullptr && --root_->references == 0) destroy(root_);
  }

  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  /// Identifies the clock's value: serials are never reused, so equal serials mean equal clocks.
  [[nodiscard]] std::uint64_t serial() const { return root_ != nullptr ? root_->serial : 0; }

  /// The highest tick that it has for any key.
  [[nodiscard]] Tick latest() const { return root_ != nullptr ? root_->latest : 0; }
  [[nodiscard]] bool includes(const ClockKey& key, Tick tick) const;
  [[nodiscard]] Tick floor_at(const ClockKey& key) const;
  /// The subtree of the keys that start with `prefix`, with that removed. Floors above it are left
  /// out.
  [[nodiscard]] ClockTree below(const ClockKey& prefix) const;

  /// Takes the maximum for each key. Returns whether this clock changed.
  bool join(const ClockTree& other) {
    return other.root_ != nullptr && other.root_ != root_ && join_below(ClockKey(), other);
  }
  bool join_below(const ClockKey& prefix, const ClockTree& other);
  void raise(const ClockKey& prefix, Tick tick);
  /// A faster join_below(), for when `larger` is known to include the whole subtree.
  void replace_below(const ClockKey& prefix, const ClockTree& larger);

 private:
  explicit ClockTree(Node* root) : root_(root) {
    if (root_ != nullptr) ++root_->references;
  }
  static void destroy(Node* node);

  Node* root_ = nullptr;
};

}  // namespace shmemlab::sim::check
