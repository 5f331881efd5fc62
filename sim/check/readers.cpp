// Keeps the list of a cell's reads and atomics short, and loses no race by it. An access is left
// out only if whatever races with it also races with another one in the list:
//
// - It happens before a newer one of the same kind.
// - Its thread has made a newer one of the same kind, which cannot be known to be over first.
// - Two other lanes have made it in the same instruction.
// - Its kernel has one of the same kind by a work-group that ended without ever releasing. Only the
//   kernel's end orders anything after that one, and it orders all of the kernel's accesses.

#include <algorithm>
#include <optional>
#include <tuple>

#include "sim/check/history.hpp"

namespace shmemlab::sim::check {
namespace {

bool lasts_until_kernel_ends(const Record& record) {
  return record.timing == Timing::at_once && !record.seen.sequence &&
         record.label->is_sealed(record.actor.lane.group());
}

bool are_of_one_kind(const Record& a, const Record& b) {
  return a.kind_number == b.kind_number && (a.kind_bit() != last_kind_bit || a.kind == b.kind);
}

/// An access of a list that is being compacted.
struct Candidate {
  Candidate(const Record& record, LaneMap lanes, std::size_t index)
      : maker(record.kind_bit(), record.actor.slot, record.actor.lane, lanes, record.route.context,
              record.timing != Timing::at_once ? record.route.target : every_pe),
        place(index),
        delivered(record.seen.tick) {
    const WriteSequence* sequence = record.seen.sequence.get();
    if (record.has_flag && (sequence == nullptr || !sequence->is_abandoned))
      flag = address_of(sequence);
  }

  std::tuple<KindBits, ClockSlot, Lane, LaneMap, std::uint32_t, int> maker;
  /// Set if a flag can show it to be over, apart from its thread's earlier operations. It is the
  /// address of that flag's sequence, which is zero until the delivery.
  std::optional<std::uintptr_t> flag;
  std::size_t place;  ///< The newest is first.
  Tick delivered;

  friend bool operator<(const Candidate& a, const Candidate& b) {
    return std::tie(a.maker, a.flag, a.place) < std::tie(b.maker, b.flag, b.place);
  }
};

/// Clears the accesses for which a newer one by the same maker stands.
void drop_repeats(std::vector<Candidate>& candidates, std::span<AccessRef> refs) {
  std::sort(candidates.begin(), candidates.end());
  const Candidate* newest = nullptr;  // Of this maker's that have no flag, if there are any.
  const Candidate* last_delivered = nullptr;
  for (const Candidate& each : candidates) {
    if (std::get<0>(each.maker) == last_kind_bit) continue;
    if (newest == nullptr || newest->maker != each.maker) newest = &each;
    const bool has_same_flag = last_delivered != nullptr && each.flag.value_or(0) != 0 &&
                               last_delivered->maker == each.maker &&
                               last_delivered->flag == each.flag;
    if ((!newest->flag && newest->place < each.place) ||
        (has_same_flag && last_delivered->delivered > each.delivered)) {
      refs[each.place] = {};
    } else {
      last_delivered = &each;
    }
  }
}

}  // namespace

AccessRef History::with_newest(AccessRef others, Address address, const CurrentAccess& current) {
  constexpr std::size_t window = 3;  // How many of the newest accesses are looked at.
  if (!others) return current.ref;
  const Record& mine = accesses[current.ref];
  std::array<AccessRef, window> kept;
  std::size_t kept_count = 0;
  unsigned lanes = 0;
  bool dropped = false;
  bool ends_kernel = false;
  AccessRef rest = others;
  // Many operations in flight are seldom ordered, and the next compaction finds those that are.
  const bool is_crowded =
      mine.timing != Timing::at_once && others.is_list() && accesses.link(others).length > window;
  for (std::size_t left = is_crowded ? 0 : window; rest && left != 0; --left) {
    const AccessRef ref = accesses.pop(rest);
    const Record& record = accesses[ref];
    if (ref.index == current.ref.index) {
      if (ref == current.ref || ref.lanes.is_shared() || ++lanes == 2) return others;
    } else if (are_of_one_kind(record, mine)) {
      if (record.actor.lane.in_kernel() && record.label == mine.label &&
          mine.timing == Timing::at_once && lasts_until_kernel_ends(record))
        return others;
      if (current.supersedes || is_ordered_before(ref, address, current)) {
        dropped = true;
        ends_kernel = ends_kernel || (record.label != mine.label && record.actor.lane.in_kernel());
        continue;
      }
    }
    kept[kept_count++] = ref;
  }
  if (dropped) others = accesses.push_all({kept.data(), kept_count}, rest);
  if (!others) return current.ref;
  constexpr std::uint32_t shortest_compacted = 32;
  if (others.is_list()) {
    // If one access of an earlier kernel could go, then most likely all of them can.
    const AccessTable::Link& list = accesses.link(others);
    if (list.length >= std::max(shortest_compacted, 2 * list.compact_length) ||
        (ends_kernel && list.sole_label != nullptr && list.sole_label != mine.label.get())) {
      const AccessTable::Owned whole(accesses, others);
      return compacted(others, address, current);
    }
  }
  return accesses.push(current.ref, others);
}

// The result has the current access, and begins with those that stand for all of their kind in its
// kernel.
AccessRef History::compacted(AccessRef others, Address address, const CurrentAccess& current) {
  const Record& mine = accesses[current.ref];
  std::vector<AccessRef> kept;
  KindBits covered = last_kind_bit;  // That bit is for several kinds, so none may stand for it.
  for (AccessRef rest = others; rest;) {
    const AccessRef ref = accesses.pop(rest);
    const Record& record = accesses[ref];
    if (record.label != mine.label || (covered & record.kind_bit()) != 0 ||
        !lasts_until_kernel_ends(record))
      continue;
    covered |= record.kind_bit();
    kept.push_back(ref);
  }
  covered &= ~last_kind_bit;
  const auto is_covered = [&](const Record& record) {
    return (covered & record.kind_bit()) != 0 && record.label == mine.label &&
           record.timing == Timing::at_once;
  };
  if (!is_covered(mine)) kept.push_back(current.ref);

  std::vector<Candidate> candidates;
  while (others) {
    const AccessRef ref = accesses.pop(others);
    const Record& record = accesses[ref];
    if (is_covered(record) ||
        (record.kind == mine.kind && is_ordered_before(ref, address, current)))
      continue;
    candidates.emplace_back(record, ref.lanes, kept.size());
    kept.push_back(ref);
  }
  drop_repeats(candidates, kept);
  std::erase(kept, AccessRef{});
  others = accesses.push_all(kept, {});
  if (others.is_list()) accesses.link(others).compact_length = accesses.link(others).length;
  return others;
}

}  // namespace shmemlab::sim::check
