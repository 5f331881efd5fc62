// Bounds the list of a cell's reads and atomics. An access is dropped when it happens before a
// newer one of the same kind, since whatever races with the older then races with the newer.

#include <boost/container/static_vector.hpp>
#include <set>
#include <tuple>

#include "sim/check/history.hpp"

namespace shmemlab::sim::check {
namespace {

/// Of a kernel's lanes that read the same bytes, a few that are far apart stand for all: no barrier
/// can order a lane after those few and leave it unordered with the rest.
class Sample {
 public:
  explicit Sample(Lane mine) : mine_(mine) {}

  void add(Lane other) {
    if (count_++ == 0) first_ = other;
    spread_ = std::max(spread_, first_.distance_to(other));
    if (mine_.shares_wave_with(other)) ++in_wave_;
  }

  [[nodiscard]] bool is_enough() const {
    return in_wave_ >= 2 || (count_ >= 4 && first_.distance_to(mine_) <= spread_);
  }

 private:
  Lane mine_;
  Lane first_;
  unsigned count_ = 0;
  unsigned in_wave_ = 0;
  Distance spread_ = Distance::same_lane;
};

}  // namespace

AccessRef History::with_newest(AccessRef others, const CurrentAccess& current) {
  // How many of the newest accesses are looked at.
  constexpr std::size_t lane_window = 10;
  constexpr std::size_t thread_window = 3;
  if (!others) return current.ref;
  const Record& mine = accesses[current.ref];
  const bool in_kernel = current.ref.lane.in_kernel();
  boost::container::static_vector<AccessRef, lane_window> kept;
  Sample sample(current.ref.lane);
  bool dropped = false;
  AccessRef rest = others;
  for (std::size_t left = in_kernel ? lane_window : thread_window; rest && left != 0; --left) {
    const AccessRef ref = accesses.pop(rest);
    if (ref == current.ref) return others;
    const Record& record = accesses[ref];
    const bool alike = record.kind_bit == mine.kind_bit && record.kind == mine.kind;
    if (alike && (current.supersedes || is_ordered_before(ref, current))) {
      dropped = true;
      continue;
    }
    if (alike && in_kernel && record.label == mine.label) sample.add(ref.lane);
    kept.push_back(ref);
  }
  if (dropped)
    return accesses.push(current.ref, accesses.push_all({kept.data(), kept.size()}, rest));
  if (sample.is_enough()) return others;
  constexpr std::uint32_t shortest_compacted = 32;
  if (others.is_list()) {
    const AccessTable::Link& list = accesses.link(others);
    if (list.length >= std::max(shortest_compacted, 2 * list.compact_length))
      others = compacted(others);
  }
  return accesses.push(current.ref, others);
}

// Keeps only each actor's newest access of a kind on a route: whatever orders that one orders the
// older ones too.
AccessRef History::compacted(AccessRef others) {
  std::set<std::tuple<Identity, std::uint32_t, std::uint32_t, int>> seen;
  std::vector<AccessRef> kept;
  while (others) {
    const AccessRef ref = accesses.pop(others);
    const Record& record = accesses[ref];
    const int target = record.timing != Timing::at_once ? record.route.target : every_pe;
    if (seen.emplace(accesses.identity_of(ref), record.kind_bit, record.route.context, target)
            .second)
      kept.push_back(ref);
  }
  others = accesses.push_all(kept, {});
  if (others.is_list()) accesses.link(others).compact_length = accesses.link(others).length;
  return others;
}

}  // namespace shmemlab::sim::check
