// A team's part of a scratch segment. All of it is zero before the team's first collective.
//
// A member returns from a collective only when all that the others send to it there has arrived.
// So it can clear its part by itself when the team ends.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/collective.hpp"

namespace shmemlab::algorithms {

/// The words on which one flow's neighbours signal a member: the parent's, then each child's.
inline constexpr unsigned bank_words = 32;
inline constexpr std::size_t bank_bytes = bank_words * sizeof(std::uint32_t);
/// So many flows in a row need no sync between them.
inline constexpr unsigned banks = 4;

/// A group's sync words are one for each round of a sync, and then these. An active set has no
/// other scratch space, so its one bank is where only a huge set would have rounds.
enum class SyncWord : std::uint8_t {
  active_set_bank = sync_words - 3 - (bank_bytes / sizeof(std::uint64_t)),
  syncs_made = sync_words - 3,
  first_notice,
  second_notice,
};

SHMEMLAB_HOST_DEVICE constexpr Symmetric word_of(const Group& group, SyncWord word) {
  return group.sync + (static_cast<std::size_t>(word) * sizeof(std::uint64_t));
}

/// Which banks are free. Each member keeps its own, and they all come to the same.
struct BankUse {
  std::uint64_t syncs_made;  ///< When the last flow began.
  std::uint32_t flows;
  std::uint32_t unproved;  ///< The latest flows, which some member may still be in.
};

/// Which parts of the inbox are free. Each member keeps its own, as for BankUse.
struct alignas(8) InboxUse {
  std::uint16_t turn;           ///< It picks the half, and marks what is written there.
  std::uint16_t flagged_words;  ///< How many words this turn has used.
  std::uint16_t calls;          ///< How many calls this turn has served.
  bool proved;                  ///< All members are known to have reached this turn.
};

/// What one sequence of collectives needs. Group::sync is the place of one.
struct SequenceScratch {
  std::uint64_t sync[sync_words];
  std::uint32_t bank[banks][bank_words];
  BankUse bank_use;
  InboxUse inbox_use;
};

/// Non-blocking collectives take turns at the sequences after the first.
inline constexpr unsigned request_sequences = 4;

struct alignas(4 * kib) TeamScratch {
  SequenceScratch sequences[1 + request_sequences];
  std::int64_t ballot[8];
};
static_assert(sizeof(TeamScratch) == 4 * kib);

/// The teams in the first slots also have an inbox for short messages, after their TeamScratch.
inline constexpr std::size_t inbox_bytes = 32 * kib;
inline constexpr std::size_t slots_with_inbox = 64;

/// Where a slot begins, which is also the size of a segment with that many slots.
SHMEMLAB_HOST_DEVICE constexpr std::size_t scratch_offset(std::size_t slot) {
  return (slot * sizeof(TeamScratch)) + (at_most(slot, slots_with_inbox) * inbox_bytes);
}

/// The inverse of scratch_offset().
constexpr std::size_t slot_at(std::size_t offset) {
  if (offset < scratch_offset(slots_with_inbox)) return offset / scratch_offset(1);
  return (offset - (slots_with_inbox * inbox_bytes)) / sizeof(TeamScratch);
}

SHMEMLAB_HOST_DEVICE constexpr bool has_inbox(const Group& group) {
  return group.id != TeamId::active_set && group.sequence == 0 &&
         group.sync.offset < scratch_offset(slots_with_inbox);
}

SHMEMLAB_HOST_DEVICE constexpr Symmetric inbox_of(const Group& team) {
  return team.sync + sizeof(TeamScratch);
}

SHMEMLAB_HOST_DEVICE constexpr bool has_bank(const Group& group) {
  // A sync has at most one round more than the logarithm.
  constexpr int largest_set = 1 << (static_cast<int>(SyncWord::active_set_bank) - 1);
  return group.id != TeamId::active_set || group.members.size <= largest_set;
}

constexpr Group in_sequence(Group team, unsigned sequence) {
  team.sequence = static_cast<std::uint8_t>(sequence);
  team.sync = team.sync + (sequence * sizeof(SequenceScratch));
  return team;
}

}  // namespace shmemlab::algorithms
