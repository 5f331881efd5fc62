#pragma once

#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab::algorithms {

/// Waits until `comparison` holds between the caller's own word and `value`; returns the word.
template <class Word, class Transport>
SHMEMLAB_HOST_DEVICE Word await_word(const Transport& transport, Symmetric at,
                                     Comparison comparison, Word value, Awaited::Purpose purpose,
                                     WorldPe peer) {
  const Condition condition{.variables = transport.local(at),
                            .type = scalar_of<Word>(),
                            .comparison = comparison,
                            .values = &value};
  std::uint64_t seen = 0;
  while (!condition.met_at(transport, 0, &seen)) transport.await_change({condition, purpose, peer});
  return static_cast<Word>(seen);
}

/// A Mellor-Crummey and Scott queue lock in one symmetric 64-bit word: first come, first served,
/// and each PE waits on its own memory. The low half, on PE 0, names the last PE of the queue. The
/// high half, on each PE, holds its state and its successor. PEs are stored plus one.
template <class Transport>
class QueueLock {
 public:
  SHMEMLAB_HOST_DEVICE QueueLock(const Transport& transport, Symmetric word, WorldPe me)
      : transport_(transport), tail_{WorldPe{0}, word}, node_(word + 4), me_(me) {}

  /// Whether this PE holds the lock or is in its queue.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool claimed() const {
    return transport_.load(transport_.local(node_), sizeof(std::uint32_t)) != 0;
  }

  SHMEMLAB_HOST_DEVICE void acquire() const {
    apply({me_, node_}, AtomicOp::set, queued);
    const std::uint32_t last = apply(tail_, AtomicOp::set, ticket());
    if (last == 0) return;
    const WorldPe ahead{static_cast<int>(last - 1)};
    apply({ahead, node_}, AtomicOp::bit_or, ticket());
    await_word(transport_, node_, Comparison::ge, granted, Awaited::Purpose::lock, ahead);
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool try_acquire() const {
    if (apply(tail_, AtomicOp::compare_swap, ticket(), 0) != 0) return false;
    apply({me_, node_}, AtomicOp::bit_or, queued);
    return true;
  }

  SHMEMLAB_HOST_DEVICE void release() const {
    if (apply(tail_, AtomicOp::compare_swap, 0, ticket()) != ticket()) {
      // Someone has joined the queue, but may not have told us yet.
      const std::uint32_t alone = apply({me_, node_}, AtomicOp::fetch, 0) & ~successor_mask;
      const std::uint32_t node =
          await_word(transport_, node_, Comparison::ne, alone, Awaited::Purpose::all, me_);
      apply({WorldPe{static_cast<int>((node & successor_mask) - 1)}, node_}, AtomicOp::bit_or,
            granted);
    }
    apply({me_, node_}, AtomicOp::set, 0);
  }

 private:
  static constexpr std::uint32_t granted = 1U << 31U;
  static constexpr std::uint32_t queued = 1U << 30U;
  static constexpr std::uint32_t successor_mask = queued - 1;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::uint32_t ticket() const {
    return static_cast<std::uint32_t>(me_) + 1;
  }
  SHMEMLAB_HOST_DEVICE std::uint32_t apply(Remote half, AtomicOp op, std::uint32_t operand,
                                           std::uint32_t expected = 0) const {
    return static_cast<std::uint32_t>(transport_.exchange(half, {op, 4, operand, expected}));
  }

  const Transport& transport_;
  Remote tail_;
  Symmetric node_;
  WorldPe me_;
};

}  // namespace shmemlab::algorithms
