#pragma once

#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab::algorithms {

/// A Mellor-Crummey and Scott queue lock in one symmetric 64-bit word: first come, first served,
/// and each PE waits on its own memory. The low half, on PE 0, names the last PE of the queue. The
/// high half, on each PE, holds its state and its successor. PEs are stored plus one.
class QueueLock {
 public:
  QueueLock(const HostTransport& transport, Symmetric word, WorldPe me)
      : transport_(transport), tail_{WorldPe{0}, word}, node_(word + 4), me_(me) {}

  /// Whether this PE holds the lock or is in its queue.
  [[nodiscard]] bool claimed() const {
    return HostTransport::load(HostTransport::local(node_), sizeof(std::uint32_t)) != 0;
  }

  void acquire() const {
    apply({me_, node_}, AtomicOp::set, queued);
    const std::uint32_t last = apply(tail_, AtomicOp::set, ticket());
    if (last == 0) return;
    const WorldPe ahead{static_cast<int>(last - 1)};
    apply({ahead, node_}, AtomicOp::bit_or, ticket());
    await(Comparison::ge, granted, Awaited::Purpose::lock, ahead);
  }

  [[nodiscard]] bool try_acquire() const {
    if (apply(tail_, AtomicOp::compare_swap, ticket(), 0) != 0) return false;
    apply({me_, node_}, AtomicOp::bit_or, queued);
    return true;
  }

  void release() const {
    if (apply(tail_, AtomicOp::compare_swap, 0, ticket()) != ticket()) {
      // Someone has joined the queue, but may not have told us yet.
      const std::uint32_t alone = apply({me_, node_}, AtomicOp::fetch, 0) & ~successor_mask;
      const std::uint32_t node = await(Comparison::ne, alone, Awaited::Purpose::all, me_);
      apply({WorldPe{static_cast<int>((node & successor_mask) - 1)}, node_}, AtomicOp::bit_or,
            granted);
    }
    apply({me_, node_}, AtomicOp::set, 0);
  }

 private:
  static constexpr std::uint32_t granted = 1U << 31U;
  static constexpr std::uint32_t queued = 1U << 30U;
  static constexpr std::uint32_t successor_mask = queued - 1;

  [[nodiscard]] std::uint32_t ticket() const { return static_cast<std::uint32_t>(me_) + 1; }
  std::uint32_t apply(Remote half, AtomicOp op, std::uint32_t operand,
                      std::uint32_t expected = 0) const {
    return static_cast<std::uint32_t>(transport_.exchange(half, {op, 4, operand, expected}));
  }

  /// Waits until `comparison` holds between the PE's own half and `value`, and returns the half.
  std::uint32_t await(Comparison comparison, std::uint32_t value, Awaited::Purpose purpose,
                      WorldPe peer) const {
    const Condition condition{.variables = HostTransport::local(node_),
                              .type = Scalar::uint32,
                              .comparison = comparison,
                              .values = &value};
    std::uint64_t seen = 0;
    while (!condition.met_at(transport_, 0, &seen))
      transport_.await_change({condition, purpose, peer});
    return static_cast<std::uint32_t>(seen);
  }

  const HostTransport& transport_;
  Remote tail_;
  Symmetric node_;
  WorldPe me_;
};

}  // namespace shmemlab::algorithms
