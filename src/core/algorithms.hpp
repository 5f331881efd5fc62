// Collectives and locks over the transport interface, for hosts and kernels alike.
//
// `Transport` is HostTransport or a class with its methods. Its endpoint is the library's own, so
// nothing here completes or orders the program's operations.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/core/collective.hpp"
#include "src/core/transport.hpp"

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
  Word seen{};
  while (!condition.met_at(0, &seen)) transport.await_change({condition, purpose, peer});
  return seen;
}

/// Dissemination: in round r each member signals the one 2^r ahead. Signals are counted and taken
/// back one by one, so a member that is already in the next sync cannot be mistaken for this one.
template <class Transport>
SHMEMLAB_HOST_DEVICE void sync(const Transport& transport, const Group& group) {
  const std::int64_t size = group.members.size;
  Symmetric word = group.sync;
  for (std::int64_t distance = 1; distance < size; distance *= 2, word = word + 8) {
    const WorldPe ahead = group.pe(static_cast<int>((group.rank + distance) % size));
    const WorldPe behind = group.pe(static_cast<int>((group.rank + size - distance) % size));
    transport.post({ahead, word}, {AtomicOp::add, 8, 1});
    await_word<std::uint64_t>(transport, word, Comparison::ne, 0, Awaited::Purpose::peer, behind);
    static_cast<void>(
        transport.exchange({group.pe(group.rank), word}, {AtomicOp::add, 8, UINT64_MAX}));
  }
}

template <class Transport>
SHMEMLAB_HOST_DEVICE void pull(const Transport& transport, const Collective& c, int from,
                               std::size_t dest_offset, std::size_t source_offset,
                               const Shape& shape) {
  if (shape.bytes() == 0) return;
  transport.get(byte_at(c.dest.local, dest_offset), {c.group.pe(from), c.source.at + source_offset},
                shape, Completion::nbi);
}

/// The members publish their lengths in the last sync word, which sync() never reaches.
template <class Transport>
SHMEMLAB_HOST_DEVICE void collect(const Transport& transport, const Collective& c) {
  const Symmetric length = c.group.sync + ((sync_words - 1) * 8);
  const Remote mine{c.group.pe(c.group.rank), length};
  static_cast<void>(transport.exchange(mine, {AtomicOp::set, 8, c.bytes()}));
  sync(transport, c.group);
  std::size_t offset = 0;
  for (int from = 0; from < c.group.members.size; ++from) {
    const std::size_t bytes = transport.exchange({c.group.pe(from), length}, {AtomicOp::fetch});
    pull(transport, c, from, offset, 0, {bytes});
    offset += bytes;
  }
  transport.quiet();
  sync(transport, c.group);
  static_cast<void>(transport.exchange(mine, {AtomicOp::set, 8, 0}));
}

/// In step s each member publishes, in the last two sync words, where its block for the member s
/// ahead lies.
template <class Transport>
SHMEMLAB_HOST_DEVICE void alltoallv(const Transport& transport, const Collective& c) {
  const Symmetric segment = c.group.sync + ((sync_words - 2) * 8);
  const Symmetric offset = segment + 8;
  const auto publish = [&](Symmetric place) {
    const WorldPe me = c.group.pe(c.group.rank);
    const auto number = static_cast<std::uint64_t>(place.segment);
    static_cast<void>(transport.exchange({me, segment}, {AtomicOp::set, 8, number}));
    static_cast<void>(transport.exchange({me, offset}, {AtomicOp::set, 8, place.offset}));
  };
  const int size = c.group.members.size;
  const std::size_t element = size_of(c.type);
  for (int step = 0; step < size; ++step) {
    publish(c.source.at + (c.source.blocks->offsets[(c.group.rank + step) % size] * element));
    sync(transport, c.group);
    const int from = (c.group.rank + size - step) % size;
    if (const std::size_t count = c.dest.blocks->counts[from]; count != 0) {
      const WorldPe peer = c.group.pe(from);
      const Symmetric source{static_cast<Segment>(transport.exchange({peer, segment}, {})),
                             transport.exchange({peer, offset}, {})};
      transport.get(byte_at(c.dest.local, c.dest.blocks->offsets[from] * element), {peer, source},
                    {count * element}, Completion::blocking);
    }
    sync(transport, c.group);
  }
  publish({Segment{}, 0});
}

/// Each member folds one slice of the elements, in rank order, and hands out the results. So all
/// get the same floating-point bits, and in place no element is written before it has been read.
template <class Transport>
SHMEMLAB_HOST_DEVICE void fold(const Transport& transport, const Collective& c) {
  constexpr std::size_t chunk_bytes = 512;
  const auto size = static_cast<std::size_t>(c.group.members.size);
  const auto rank = static_cast<std::size_t>(c.group.rank);
  const bool scatter = c.kind == CollectiveKind::reduce_scatter;
  const std::size_t element = size_of(c.type);
  const std::size_t share = scatter ? c.bytes() : (c.count + size - 1) / size * element;
  const std::size_t total = scatter ? share * size : c.bytes();
  const std::size_t end = (rank + 1) * share < total ? (rank + 1) * share : total;

  for (std::size_t offset = rank * share; offset < end; offset += chunk_bytes) {
    const Shape chunk{.block_bytes = end - offset < chunk_bytes ? end - offset : chunk_bytes,
                      .element_bytes = element};
    alignas(16) std::byte folded[chunk_bytes] = {};
    alignas(16) std::byte next[chunk_bytes];
    const auto hand_to = [&](int member, std::size_t at) {
      transport.put({c.group.pe(member), c.dest.at + at}, folded, chunk, Completion::blocking);
    };
    for (int member = 0; member < c.group.members.size; ++member) {
      transport.get(next, {c.group.pe(member), c.source.at + offset}, chunk, Completion::blocking);
      if (c.kind == CollectiveKind::exscan) hand_to(member, offset);
      if (member == 0) {
        __builtin_memcpy(folded, next, chunk.block_bytes);
      } else {
        combine(c.op, c.type, folded, next, chunk.block_bytes / element);
      }
      if (c.kind == CollectiveKind::inscan) hand_to(member, offset);
    }
    if (scatter) hand_to(c.group.rank, offset - (rank * share));
    if (c.kind != CollectiveKind::reduce) continue;
    for (int member = 0; member < c.group.members.size; ++member) hand_to(member, offset);
  }
}

/// Carries out a sync or a data collective. The first sync says that every source is ready, the
/// second that nobody reads it any more.
template <class Transport>
SHMEMLAB_HOST_DEVICE void run(const Transport& transport, const Collective& c) {
  if (c.kind == CollectiveKind::collect) return collect(transport, c);
  if (c.kind == CollectiveKind::alltoallv) return alltoallv(transport, c);
  sync(transport, c.group);
  if (c.kind == CollectiveKind::sync || c.opens_tile()) return;

  const auto rank = static_cast<std::size_t>(c.group.rank);
  if (c.kind == CollectiveKind::broadcast) {
    if (c.group.rank != c.root || c.writes_root) pull(transport, c, c.root, 0, 0, c.block());
  } else if (c.kind == CollectiveKind::fcollect || c.kind == CollectiveKind::alltoall) {
    const std::size_t mine = c.kind == CollectiveKind::alltoall ? rank * c.bytes() : 0;
    for (int from = 0; from < c.group.members.size; ++from) {
      pull(transport, c, from, static_cast<std::size_t>(from) * c.bytes() * c.dest.stride,
           mine * c.source.stride, c.block());
    }
  } else {
    fold(transport, c);
  }
  transport.quiet();
  sync(transport, c.group);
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
    return __atomic_load_n(static_cast<std::uint32_t*>(transport_.local(node_)),
                           __ATOMIC_ACQUIRE) != 0;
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
