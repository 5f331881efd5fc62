// Syncs, by dissemination: in each round a member signals those that are 1, 2, ... k - 1 spans
// ahead, and the span grows k times.
#pragma once

#include "src/collectives/threads.hpp"

namespace shmemlab::algorithms {

/// Each sender of a round adds to its own four bits of the round's word.
SHMEMLAB_HOST_DEVICE constexpr std::uint64_t bit_of_sender(unsigned digit) {
  return std::uint64_t{1} << (4 * (digit - 1));
}

/// The sum wraps around, but what it has gained since the last sync still shows who has come, and a
/// member that is already in the next sync cannot be mistaken for another. An active set must leave
/// its pSync as it was, and takes the signals back. Only for one thread.
template <class Threads>
SHMEMLAB_HOST_DEVICE void await_round(const Threads& threads, Ring ring, unsigned span,
                                      unsigned peers, Symmetric word, std::uint64_t earlier_syncs,
                                      bool takes_back) {
  const std::uint64_t senders = 0x1111'1111'1111'1111U >> (64 - (4 * peers));
  const auto* arrivals = static_cast<const std::uint64_t*>(threads.local(word));
  for (;;) {
    const std::uint64_t seen = threads.peek(arrivals);
    const std::uint64_t gained = seen - (earlier_syncs * senders);
    const std::uint64_t missing = senders & ~(gained | (gained >> 1U));
    if (missing == 0) break;
    unsigned distance = span;
    SHMEMLAB_ROLLED
    for (std::uint64_t rest = missing; (rest & 1U) == 0; rest >>= 4U) distance += span;
    threads.await(arrivals, seen, ring.at(ring.behind(static_cast<int>(distance))));
  }
  threads.acquire();
  if (takes_back) {
    static_cast<void>(
        threads.exchange({ring.at(ring.position), word}, {AtomicOp::add, 8, -senders}));
  }
}

/// The threads share out each round's signals, and the first waits. Returns the word after those
/// that it used.
template <class Threads>
SHMEMLAB_HOST_DEVICE Symmetric sync_ring(const Threads& threads, Ring ring, unsigned radix,
                                         Symmetric word, std::uint64_t earlier_syncs,
                                         bool takes_back) {
  const auto size = static_cast<unsigned>(ring.pes.size);
  SHMEMLAB_ROLLED
  for (unsigned span = 1; span < size; span *= radix, word = word + sizeof(std::uint64_t)) {
    const auto peers =
        static_cast<unsigned>(at_most(span == 1 ? size - 1 : (size - 1) / span, radix - 1));
    if (threads.rank() < peers) threads.release();
    SHMEMLAB_ROLLED
    for (unsigned digit = 1 + threads.rank(); digit <= peers; digit += threads.size()) {
      threads.signal({ring.at(ring.ahead(static_cast<int>(digit * span))), word},
                     bit_of_sender(digit));
    }
    if (threads.rank() == 0)
      await_round(threads, ring, span, peers, word, earlier_syncs, takes_back);
    threads.converge();
  }
  return word;
}

/// A word's senders are all near or all far, since a GPU's atomics and its proxy's do not exclude
/// each other: so only a grid has more than one sender a round.
template <class Threads>
SHMEMLAB_HOST_DEVICE void disseminate(const Threads& threads, const Group& group) {
  const bool takes_back = group.id == TeamId::active_set;
  std::uint64_t earlier_syncs = 0;
  if (!takes_back && threads.rank() == 0)
    earlier_syncs =
        (*static_cast<std::uint64_t*>(threads.local(word_of(group, SyncWord::syncs_made))))++;
  const Nodes nodes = nodes_of(threads, group);
  const bool by_nodes = threads.tuning().barrier != Algorithm::dissemination && nodes.is_grid();
  Ring ring = by_nodes ? nodes.row(group.rank) : whole(group);
  Symmetric word = group.sync;
  SHMEMLAB_ROLLED
  for (bool last = !by_nodes || nodes.count() == 1;; last = true, ring = nodes.rail(group.rank)) {
    word = sync_ring(threads, ring, by_nodes ? threads.tuning().radix : 2, word, earlier_syncs,
                     takes_back);
    if (last) break;
  }
  if (group.members.size == 1) threads.converge();
}

/// `completes` lands the group's operations first.
template <class Threads>
SHMEMLAB_HOST_DEVICE void sync_inline(const Threads& threads, const Group& group, bool completes) {
  completes ? settle(threads) : threads.converge();
  disseminate(threads, group);
}

template <class Threads>
SHMEMLAB_ONE_COPY void sync(Threads threads, Group group, bool completes = false) {
  sync_inline(threads, group, completes);
}

/// Sets one of the caller's words, for the members to read after the next sync.
template <class Threads>
SHMEMLAB_HOST_DEVICE void publish(const Threads& threads, const Group& group, SyncWord word,
                                  std::uint64_t value) {
  if (threads.rank() != 0) return;
  static_cast<void>(threads.exchange(own(group, word_of(group, word)), {AtomicOp::set, 8, value}));
}

template <class Threads>
SHMEMLAB_HOST_DEVICE std::uint64_t published(const Threads& threads, const Group& group,
                                             SyncWord word, int member) {
  return threads.share(
      threads.rank() == 0 ? threads.exchange({group.pe(member), word_of(group, word)}, {}) : 0);
}

}  // namespace shmemlab::algorithms
