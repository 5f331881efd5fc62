// Short messages go straight into the receiver's inbox, whether or not it has called yet. So they
// cost one trip, and no member's dest is touched by another.
//
// The inbox has two halves, which take turns. A turn may begin when all members have reached the
// one before, and so have read the half that it overwrites. A collective in which each member hears
// of every other proves that; after others, such as broadcasts, a sync does.
#pragma once

#include "src/collectives/sync.hpp"

namespace shmemlab::algorithms {

/// The most that one collective can bring to a member.
inline constexpr unsigned inbox_words = inbox_bytes / 2 / sizeof(FlaggedWord);

SHMEMLAB_HOST_DEVICE constexpr std::size_t flagged_words_for(std::size_t bytes) {
  return (bytes / 8) + (bytes % 8 != 0 ? 1 : 0);
}

/// One collective's part of the members' inboxes.
template <class Threads>
class Mailbox {
 public:
  enum class Hearing : std::uint8_t { from_all, from_some };

  /// What the group has done so far comes before what those who receive from it do next, if
  /// `sends`.
  SHMEMLAB_HOST_DEVICE Mailbox(const Threads& threads, const Group& team, unsigned flagged_words,
                               Hearing hearing, bool sends = true)
      : threads_(threads), members_(team.members), outbox_(threads) {
    auto& kept = static_cast<SequenceScratch*>(threads.local(team.sync))->inbox_use;
    threads.converge();
    auto use = __builtin_bit_cast(InboxUse, load_unit(byte_at(&kept, 0), sizeof kept));
    if (threads.rank() == 0 && sends) threads.release();
    threads.converge();
    if (use.proved || use.calls == calls_a_turn ||
        use.flagged_words + flagged_words > inbox_words) {
      if (!use.proved) sync(threads, team);
      use = {.turn = static_cast<std::uint16_t>((use.turn + 1) % turns)};
      if (use.turn == 0) wipe(threads, team);
    }
    mark_ = std::uint64_t{use.turn + 1U} << 32U;
    start_ = inbox_of(team) +
             ((((use.turn % 2) * inbox_words) + use.flagged_words) * sizeof(FlaggedWord));
    own_ = static_cast<const FlaggedWord*>(threads.local(start_));
    use.flagged_words = static_cast<std::uint16_t>(use.flagged_words + flagged_words);
    ++use.calls;
    use.proved = hearing == Hearing::from_all;
    if (threads.rank() == 0) kept = use;
  }

  // Any thread may send or receive any flagged word.

  SHMEMLAB_HOST_DEVICE void send(int to, unsigned flagged, std::uint64_t unit) {
    outbox_.send({WorldPe{members_.member(to)}, start_ + (flagged * sizeof(FlaggedWord))},
                 {mark_ | (unit & UINT32_MAX), mark_ | (unit >> 32U)});
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::uint64_t receive(int from, unsigned flagged) {
    outbox_.flush();
    const std::uint64_t* halves = own_[flagged].halves;
    for (;;) {
      const std::uint64_t low = threads_.peek(halves);
      const std::uint64_t high = threads_.peek(halves + 1);
      const bool has_low = (low ^ mark_) <= UINT32_MAX;
      if (has_low && (high ^ mark_) <= UINT32_MAX) return (low & UINT32_MAX) | (high << 32U);
      threads_.await(has_low ? halves + 1 : halves, has_low ? high : low,
                     WorldPe{members_.member(from)});
    }
  }

  /// Between rounds: what the group has heard comes before what it sends next.
  SHMEMLAB_HOST_DEVICE void relay() {
    threads_.converge();
    if (threads_.rank() == 0) {
      threads_.acquire();
      threads_.release();
    }
    threads_.converge();
  }

  SHMEMLAB_HOST_DEVICE void close() {
    outbox_.flush();
    threads_.converge();
    if (threads_.rank() == 0) threads_.acquire();
    threads_.converge();
  }

 private:
  /// How far a broadcast's root may run ahead, and so how much of the inbox short ones touch.
  static constexpr unsigned calls_a_turn = 64;
  static constexpr unsigned turns = 4096;

  /// The marks are about to repeat.
  SHMEMLAB_ONE_COPY static void wipe(Threads threads, Group team) {
    sync(threads, team);
    auto* flagged_words = static_cast<FlaggedWord*>(threads.local(inbox_of(team)));
    SHMEMLAB_ROLLED
    for (unsigned i = threads.rank(); i < 2 * inbox_words; i += threads.size())
      flagged_words[i] = {};
    sync(threads, team);
  }

  const Threads& threads_;
  Triplet members_;
  typename Threads::Outbox outbox_;
  Symmetric start_;
  const FlaggedWord* own_ = nullptr;
  std::uint64_t mark_ = 0;
};

}  // namespace shmemlab::algorithms
