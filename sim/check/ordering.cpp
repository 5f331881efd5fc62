// Whether one access happens before another.

#include "sim/check/history.hpp"

namespace shmemlab::sim::check {
namespace {

bool has_call(const Clock& clock, const Record& record) {
  return clock.includes(record.actor, record.tick);
}

}  // namespace

bool History::has_state(const ClockTree& tree, AccessRef ref, OpState which) const {
  const Record& record = accesses[ref];
  return check::has_state(tree, record.actor, record.tick, record.route, which);
}

bool History::is_in_tree(AccessRef ref, const ClockTree& tree) const {
  Record& record = accesses[ref];
  if (record.included_in == tree.serial()) return true;
  if (record.missing_from == tree.serial()) return false;
  const auto is_delivered = [&] {
    const Tick fenced_at = whole_of(ref).fenced_at;
    return has_state(tree, ref, OpState::delivered) ||
           (fenced_at != never && tree.includes(state_key(record.actor.slot.pe, record.route,
                                                          OpState::fenced_and_delivered),
                                                fenced_at));
  };
  const bool is_over = whole_of(ref).witness.is_in(tree, record.target()) ||
                       record.seen.is_in(tree) ||
                       (record.timing == Timing::at_once
                            ? !record.actor.is_main_thread() &&
                                  tree.includes(progress_key(record.actor), record.tick)
                            : has_state(tree, ref, OpState::completed) ||
                                  (record.timing == Timing::fenceable && is_delivered()));
  (is_over ? record.included_in : record.missing_from) = tree.serial();
  return is_over;
}

bool History::happens_before(AccessRef ref, const Clock& clock) const {
  const Record& record = whole_of(ref);
  const TickTable& threads = clock.main_threads;
  if (record.timing == Timing::at_once) {
    if (record.actor.is_main_thread() && threads[record.actor.slot.pe] >= record.tick) return true;
  } else if (record.witness.is_in(threads, record.target()) ||
             (record.completed_at != never &&
              threads[record.actor.slot.pe] >= record.completed_at)) {
    return true;
  }
  return !clock.tree.empty() && is_in_tree(ref, clock.tree);
}

bool History::happens_before(AccessRef ref, const IssuedOperation& operation) const {
  return happens_before(ref, operation.known) ||
         happens_before(ref, operation.clock(policy_.delivery));
}

// The lanes of one instruction are all active together, so any one of them shows its order with
// another instruction.
std::optional<LockStep::Order> History::order_in_wave(AccessRef ref, const ActorState& actor,
                                                      LaneMap lanes, Address address) const {
  using Order = LockStep::Order;
  const Record& record = accesses[ref];
  if (record.timing != Timing::at_once || !is_of_own_wave(ref, actor)) return std::nullopt;
  if (actor.lock_step.has_asked_since(record.tick) || (ref.lanes == lanes && !lanes.is_shared()))
    return Order::asked;
  const unsigned earlier = ref.lanes.lane_at(address);
  const unsigned later = lanes.lane_at(address);
  if (earlier != later)
    return actor.lock_step.have_met(earlier, record.tick, later) ? Order::implied : Order::none;
  const bool has_other_pairs = ref.lanes.is_shared() || lanes.is_shared() ||
                               (ref.lanes.stride() != 0 && lanes.stride() != 0);
  return has_other_pairs ? Order::implied : Order::asked;
}

bool History::happens_before_lanes(AccessRef ref, const ActorState& actor, LaneMap lanes,
                                   Address address) const {
  using Order = LockStep::Order;
  if (const Record& whole = whole_of(ref);
      whole.witness.is(actor.id) && whole.target() == actor.id.slot.pe)
    return true;
  if (!actor.id.lane.in_kernel()) {
    return (accesses[ref].timing == Timing::at_once && is_of_own_wave(ref, actor)) ||
           happens_before(ref, actor.view.known);
  }
  if (const std::optional<Order> order = order_in_wave(ref, actor, lanes, address))
    return *order >= (policy_.strict ? Order::asked : Order::implied);
  return happens_before(ref, actor.view.known);
}

bool History::happens_before_actor(AccessRef ref, const ActorState& actor, Address address) const {
  return happens_before_lanes(ref, actor, LaneMap::of(actor.id.lane.lane()), address);
}

bool History::is_fenced_before(AccessRef earlier, AccessRef later, const Clock& clock) const {
  const Record& first = accesses[earlier];
  const Record& second = accesses[later];
  if (first.timing != Timing::fenceable || first.actor.slot.pe != second.actor.slot.pe)
    return false;
  const bool same_route = second.timing == Timing::fenceable && first.route == second.route;
  if (same_route && policy_.delivery == Delivery::ordered)
    return first.actor == second.actor || has_call(clock, first);
  const bool is_store = second.kind.role == Role::program && second.kind.writes;
  const bool is_fenceable = is_store || (same_route && second.kind.role == Role::target);
  if (first.kind.role != Role::target || !is_fenceable) return false;
  return (policy_.delivery != Delivery::ordered &&
          clock.main_threads[first.actor.slot.pe] >= whole_of(earlier).fenced_at) ||
         has_state(clock.tree, earlier, OpState::fenced);
}

bool History::is_other_ordered_before(AccessRef earlier, Address address,
                                      const CurrentAccess& current) const {
  if (happens_before_lanes(earlier, current.actor, current.ref.lanes, address)) return true;
  const Record& first = accesses[earlier];
  if (first.timing == Timing::at_once) return false;
  // An actor's tick advances after each operation.
  const Record& second = accesses[current.ref];
  const bool one_operation = first.tick == second.tick && first.actor == second.actor;
  return one_operation || is_fenced_before(earlier, current.ref, current.actor.view.known);
}

// What a GPU writes to coarse-grained memory reaches others at the end of its kernel, and what the
// host writes there reaches a GPU at the start of one. It is enough that the writer's side has
// passed such a boundary: all-reduces start their kernels first, and then wait for each other's
// inputs.
bool History::lacks_kernel_boundary(AccessRef earlier, const ActorState& actor) {
  const Record& write = accesses[earlier];
  if (!write.kind.writes || write.timing != Timing::at_once ||
      scope_between(write.actor, actor.id) != Scope::system)
    return false;
  if (write.actor.lane.in_kernel())
    return !actor.view.known.tree.includes(progress_key(write.actor.slot), write.tick);
  return actor.id.lane.in_kernel() && write.actor.slot.pe == actor.id.slot.pe &&
         !happens_before(earlier, actor.base) &&
         !happens_before(earlier, launched[write.actor.slot.pe]);
}

RaceCause History::cause_of_race(AccessRef earlier, Address address,
                                 const CurrentAccess& current) const {
  const ActorState& actor = current.actor;
  const Record& record = accesses[earlier];
  if (record.timing != Timing::at_once &&
      has_state(actor.view.known.tree, earlier, OpState::outlived))
    return RaceCause::outlived;
  if (const auto order = order_in_wave(earlier, actor, current.ref.lanes, address))
    return order == LockStep::Order::implied ? RaceCause::lock_step : RaceCause::unsynchronized;
  if (is_of_own_wave(earlier, actor) || has_call(actor.view.known, record))
    return RaceCause::incomplete;
  const auto would_order = [&](Scope scope) {
    return happens_before(earlier, actor.view.pending[scope]);
  };
  return std::ranges::any_of(ScopedClocks::all, would_order) ? RaceCause::unacquired
                                                             : RaceCause::unsynchronized;
}

}  // namespace shmemlab::sim::check
