// Whether one access happens before another.

#include "sim/check/history.hpp"

namespace shmemlab::sim::check {
namespace {

bool has_call(const Clock& clock, const Record& record, Lane lane) {
  return clock.reaches(acted(Identity{record.strand, lane}), record.tick);
}

}  // namespace

bool History::has_in(const Clock& clock, Mark mark, Facet which) const {
  const Record& record = ledger[mark];
  const auto has_on = [&](Route route) {
    Path path = facet(record.strand.pe, route, which);
    return clock.reaches(add_actor(path, {record.strand, mark.lane}), record.tick);
  };
  return (which != Facet::delivered && has_on({record.route.context})) || has_on(record.route);
}

bool History::is_over(Mark mark, const Clock& clock) const {
  Record& record = ledger[mark];
  if (record.known_to == clock.serial()) return true;
  const auto has_landed = [&] {
    return record.serial != 0 &&
           clock.reaches(landed(record.strand.pe, record.serial), record.serial);
  };
  // An operation's record is of one lane only.
  if (record.timing != Timing::at_once) {
    const bool over = has_in(clock, mark, Facet::completed) || has_landed() ||
                      (record.timing == Timing::fenceable && has_in(clock, mark, Facet::delivered));
    if (over) record.known_to = clock.serial();
    return over;
  }
  Path path = acted(record.strand);
  if (clock.reaches(path, record.tick) || has_landed()) {
    record.known_to = clock.serial();
    return true;
  }
  return mark.lane.in_kernel() && clock.reaches(add_lane(path, mark.lane), record.tick);
}

bool History::is_fenced_before(Mark earlier, Mark later, const Clock& clock) const {
  const Record& first = ledger[earlier];
  const Record& second = ledger[later];
  if (first.timing != Timing::fenceable || first.strand.pe != second.strand.pe) return false;
  const bool same_route = second.timing == Timing::fenceable && first.route == second.route;
  if (same_route && policy_.delivery == Delivery::ordered)
    return ledger.who(earlier) == ledger.who(later) || has_call(clock, first, earlier.lane);
  const bool is_store = second.manner.role == Role::program && second.manner.writes;
  return first.manner.role == Role::target &&
         (is_store || (same_route && second.manner.role == Role::target)) &&
         has_in(clock, earlier, Facet::fenced);
}

bool History::is_before(Mark earlier, const Visit& visit) const {
  if (is_over_for(earlier, visit.agent)) return true;
  const Record& first = ledger[earlier];
  if (first.timing == Timing::at_once) return false;
  const Record& second = ledger[visit.mark];
  const bool one_operation = first.serial == second.serial && first.strand == second.strand;
  return one_operation || is_fenced_before(earlier, visit.mark, visit.agent.view.known);
}

Gap History::gap_before(Mark earlier, const Agent& agent) const {
  const Record& record = ledger[earlier];
  if (record.timing != Timing::at_once && has_in(agent.view.known, earlier, Facet::outlived))
    return Gap::outlived;
  if (ledger.who(earlier) == agent.id || has_call(agent.view.known, record, earlier.lane))
    return Gap::incomplete;
  const auto would_order = [&](Reach reach) { return is_over(earlier, agent.view.pending[reach]); };
  return std::ranges::any_of(ByReach::all, would_order) ? Gap::unacquired : Gap::unsynchronized;
}

}  // namespace shmemlab::sim::check
