// Whether one access happens before another.

#include "sim/check/history.hpp"

namespace shmemlab::sim::check {
namespace {

bool has_call(const Clock& clock, const Record& record, Lane lane) {
  return clock.includes(progress_key(Identity{record.slot, lane}), record.tick);
}

}  // namespace

bool History::has_state(const Clock& clock, AccessRef ref, OpState which) const {
  const Record& record = accesses[ref];
  const auto has_on = [&](Route route) {
    ClockKey path = state_key(record.slot.pe, route, which);
    return clock.includes(add_actor(path, {record.slot, ref.lane}), record.tick);
  };
  return (which != OpState::delivered && has_on({record.route.context})) || has_on(record.route);
}

bool History::happens_before(AccessRef ref, const Clock& clock) const {
  Record& record = accesses[ref];
  if (record.included_in == clock.serial()) return true;
  const auto includes_write = [&] {
    return record.serial != 0 &&
           clock.includes(write_key(record.slot.pe, record.serial), record.serial);
  };
  // An operation's record is never shared between lanes, so the answer can be cached.
  if (record.timing != Timing::at_once) {
    const bool over =
        has_state(clock, ref, OpState::completed) || includes_write() ||
        (record.timing == Timing::fenceable && has_state(clock, ref, OpState::delivered));
    if (over) record.included_in = clock.serial();
    return over;
  }
  ClockKey path = progress_key(record.slot);
  if (clock.includes(path, record.tick) || includes_write()) {
    record.included_in = clock.serial();
    return true;
  }
  return ref.lane.in_kernel() && clock.includes(add_wave(path, ref.lane), record.tick);
}

std::optional<LockStep::Order> History::order_in_wave(AccessRef ref,
                                                      const ActorState& actor) const {
  const Record& record = accesses[ref];
  if (record.timing != Timing::at_once || !is_of_own_wave(ref, actor)) return std::nullopt;
  return actor.lock_step.order(ref.lane.lane(), record.tick, actor.id.lane.lane());
}

bool History::happens_before_actor(AccessRef ref, const ActorState& actor) const {
  using Order = LockStep::Order;
  if (const std::optional<Order> order = order_in_wave(ref, actor))
    return *order >= (policy_.strict ? Order::asked : Order::implied);
  return happens_before(ref, actor.view.known);
}

bool History::is_fenced_before(AccessRef earlier, AccessRef later, const Clock& clock) const {
  const Record& first = accesses[earlier];
  const Record& second = accesses[later];
  if (first.timing != Timing::fenceable || first.slot.pe != second.slot.pe) return false;
  const bool same_route = second.timing == Timing::fenceable && first.route == second.route;
  if (same_route && policy_.delivery == Delivery::ordered)
    return accesses.identity_of(earlier) == accesses.identity_of(later) ||
           has_call(clock, first, earlier.lane);
  const bool is_store = second.kind.role == Role::program && second.kind.writes;
  return first.kind.role == Role::target &&
         (is_store || (same_route && second.kind.role == Role::target)) &&
         has_state(clock, earlier, OpState::fenced);
}

bool History::is_ordered_before(AccessRef earlier, const CurrentAccess& current) const {
  if (happens_before_actor(earlier, current.actor)) return true;
  const Record& first = accesses[earlier];
  if (first.timing == Timing::at_once) return false;
  const Record& second = accesses[current.ref];
  const bool one_operation = first.serial == second.serial && first.slot == second.slot;
  return one_operation || is_fenced_before(earlier, current.ref, current.actor.view.known);
}

RaceCause History::cause_of_race(AccessRef earlier, const ActorState& actor) const {
  const Record& record = accesses[earlier];
  if (record.timing != Timing::at_once && has_state(actor.view.known, earlier, OpState::outlived))
    return RaceCause::outlived;
  if (const std::optional<LockStep::Order> order = order_in_wave(earlier, actor))
    return order == LockStep::Order::implied ? RaceCause::lock_step : RaceCause::unsynchronized;
  if (accesses.identity_of(earlier) == actor.id || has_call(actor.view.known, record, earlier.lane))
    return RaceCause::incomplete;
  const auto would_order = [&](Scope scope) {
    return happens_before(earlier, actor.view.pending[scope]);
  };
  return std::ranges::any_of(ScopedClocks::all, would_order) ? RaceCause::unacquired
                                                             : RaceCause::unsynchronized;
}

}  // namespace shmemlab::sim::check
