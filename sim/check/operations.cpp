// The library's atomics, and the fences and quiets that order one-sided operations.

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {
namespace {

/// A fence and a quiet order the caller's plain stores too.
constexpr abi::Sharing full_fence{.acquires = true, .releases = true};

/// Whether a fence or a quiet is one for Completions.
bool completes_own(const ActorState& actor, Route route) {
  return actor.id.is_main_thread() && route.target == every_pe;
}

}  // namespace

Detector::Context& Detector::context_of(std::uint32_t pe, Route route) {
  std::vector<Context>& contexts = pes_[pe].contexts;
  if (route.context >= contexts.size()) contexts.resize(route.context + 1);
  return contexts[route.context];
}

// Waves share the tick of a barrier, but Completions needs one for each operation, in their order.
void Detector::begin_operation(ActorState& actor) {
  if (!actor.id.is_main_thread()) actor.tick = timeline_.advance();
}

AccessTable::Owned Detector::operation_record(ActorState& actor, Site site, const AccessKind& kind,
                                              Route route, Timing timing) {
  AccessTable::Owned ref(history_.accesses, history_.describe(actor, site, kind));
  Record& record = history_.accesses[ref];
  record.route = route;
  if (timing == Timing::at_once) return ref;
  context_of(actor.id.slot.pe, route).used = true;
  if (policy_.delivery == Delivery::eager) return ref;
  record.timing = policy_.delivery == Delivery::ordered ? Timing::fenceable : timing;
  completions_.add(ref);
  return ref;
}

Tick Detector::fenced_before(const ActorState& actor, Route route) {
  const std::uint32_t pe = actor.id.slot.pe;
  return completions_.fenced_before(
      pe, route.context,
      actor.id.is_main_thread() ? actor.tick : actor.view.known.main_threads[pe]);
}

// For a blocking call that returns only after the operations that are fenced before it.
void Detector::await_fenced(ActorState& actor, Route route) {
  const std::uint32_t pe = actor.id.slot.pe;
  if (policy_.delivery == Delivery::ordered) timeline_.publish(actor);
  ClockTree& tree = actor.view.known.tree;
  deliver_fenced(tree, pe, route, calls_fenced_in(tree, pe, route, policy_.delivery));
  const Tick fenced = fenced_before(actor, route);
  if (!actor.id.is_main_thread()) return deliver_fenced(tree, pe, route, fenced);
  if (fenced != 0) completions_.deliver_for_issuer(pe, route, fenced, actor.present());
}

void Detector::on(const event::Amo& amo) {
  using Form = event::Amo::Form;
  ActorState& actor = actors_[amo.actor];
  const Atomic& atomic = amo.atomic;
  if (amo.form == Form::blocking) await_fenced(actor, amo.route);
  begin_operation(actor);
  if (amo.fetched != 0) {
    replay_atomics({amo.fetched, atomic.bytes});
    const AccessTable::Owned buffer = operation_record(
        actor, amo.site, {.role = Role::buffer, .writes = true}, amo.route, Timing::unfenceable);
    history_.check({actor, buffer}, Span{amo.fetched, atomic.bytes});
  }
  const AccessKind kind{.mode = atomic.signals ? Mode::signal : Mode::amo,
                        .role = Role::target,
                        .writes = atomic.op != AtomicOp::fetch,
                        .type = atomic.type,
                        .op = atomic.signals ? atomic.op : AtomicOp::fetch,
                        .in_shared_domain = amo.in_shared_domain,
                        .is_lone = amo.is_lone && atomic.op == AtomicOp::fetch};
  if (list_atomic(actor, amo, kind)) return;
  replay_atomics({amo.address, atomic.bytes});
  prefetcher_.before_use<true>(amo.address, actor.atomics);
  PendingAmo& pending = pending_amos_[amo.id];
  pending.address = amo.address;
  pending.bytes = atomic.bytes;
  pending.actor = amo.actor;
  pending.op = atomic.op;
  pending.blocks = amo.form == Form::blocking;
  pending.fetches_later = amo.fetched != 0;
  pending.is_lone = amo.is_lone;
  pending.expected = atomic.expected;
  pending.places = prefetcher_.places_of(amo.address);
  pending.records[0] =
      operation_record(actor, amo.site, kind, amo.route,
                       amo.form == Form::blocking ? Timing::at_once : Timing::fenceable);
  pending.operation = {actor.view.known, actor.id, actor.tick, amo.route,
                       fenced_before(actor, amo.route)};
  if (amo.form == Form::after_put) std::ranges::move(actor.last_put, pending.records.begin() + 1);
  for (const AccessRef ref : pending.records) {
    if (!ref) break;
    Record& record = history_.accesses[ref];
    record.has_flag = kind.writes && record.timing != Timing::at_once;
  }
  history_.check({actor, pending.records[0]}, Span{amo.address, atomic.bytes});
  if (!kind.writes && amo.fetched == 0) return;
  // A flag is sure to be read, and trees are quicker to join if each PE has made its own part.
  if (!actor.id.is_main_thread() &&
      (atomic.signals || atomic.op == AtomicOp::set || amo.form == Form::blocking ||
       context_of(actor.id.slot.pe, amo.route).fenced)) {
    pending.operation.known = timeline_.publish(actor);
    return;
  }
  actor.has_released = true;
  actor.tick = timeline_.advance();
}

void Detector::acquire_fetched(const PendingAmo& amo, std::uint64_t value) {
  if (amo.blocks && amo.op == AtomicOp::fetch && !amo.is_lone)
    history_.note_sighting(amo.records[0], amo.address, value);
  if (amo.blocks || policy_.delivery == Delivery::eager)
    return flags_.synchronize(actors_[amo.actor], {amo.address, amo.bytes, value});
  // What the fetch sees reaches its actor only at the next quiet.
  const std::uint32_t pe = amo.operation.issuer.slot.pe;
  ActorState proxy{.id = {{pe, UINT32_MAX}}};
  flags_.synchronize(proxy, {amo.address, amo.bytes, value});
  context_of(pe, amo.operation.route).fetched.join(proxy.view.known);
}

void Detector::deliver(PendingAmo& amo, std::uint64_t before, std::uint64_t after) {
  const bool fetches = amo.blocks || amo.fetches_later;
  if (fetches) acquire_fetched(amo, before);
  if (amo.op == AtomicOp::fetch || (amo.op == AtomicOp::compare_swap && before != amo.expected))
    return;
  const int target = amo.operation.route.target;
  trim(flags_.deliver({amo.address, amo.bytes, amo.operation, amo.records,
                       amo.op == AtomicOp::set && !fetches, before, after}),
       target, after);
}

void Detector::on(const event::AmoDelivered& delivered) {
  if (atomic_log_.deliver(delivered)) {
    ++history_.changes;
    return;
  }
  PendingAmo& pending = pending_amos_[delivered.id];
  Flags::prefetch(pending.places);
  for (const AccessRef record : pending.records) history_.accesses.prefetch(record);
  replay_atomics({pending.address, pending.bytes});
  deliver(pending, delivered.before, delivered.after);
  pending.operation.known = {};
  for (AccessTable::Owned& record : pending.records) record.reset();
}

void Detector::on(const event::Fence& fence) {
  ActorState& actor = actors_[fence.actor];
  const std::uint32_t pe = actor.id.slot.pe;
  if (Context& context = context_of(pe, fence.route); context.used) {
    context.fenced = true;
    // A fence sorts operations by their targets, which a model does not have.
    if (completes_own(actor, fence.route) && std::exchange(context.has_listed, false))
      replay_atomics(0, UINT64_MAX);
    // In order, Record::fenced_at is taken for the tick of the call.
    if (completes_own(actor, fence.route) && policy_.delivery == Delivery::any) {
      completions_.fence(pe, fence.route.context, actor.present());
      timeline_.set_others_op_state(actor, fence.route, OpState::fenced);
    } else {
      timeline_.set_op_state(actor, fence.route, OpState::fenced);
    }
  }
  memory_fence(actor, full_fence);
}

void Detector::on(const event::Quiet& quiet) {
  ActorState& actor = actors_[quiet.actor];
  const std::uint32_t pe = actor.id.slot.pe;
  if (Context& context = context_of(pe, quiet.route); context.used) {
    if (completes_own(actor, quiet.route)) {
      context.has_listed = false;
      completions_.quiet(pe, quiet.route.context, actor.present());
      timeline_.set_others_op_state(actor, quiet.route, OpState::completed);
    } else {
      timeline_.set_op_state(actor, quiet.route, OpState::completed);
    }
    // This adds no order. It lets one floor for the kernel replace its lanes' `fenced` entries.
    if (context.fenced && actor.label->is_stream)
      timeline_.set_op_state(actor, quiet.route, OpState::fenced);
    actor.view.known.join(context.fetched);
  }
  memory_fence(actor, full_fence);
}

void Detector::on(const event::Outlived& outlived) {
  ActorState& actor = actors_[outlived.actor];
  if (context_of(actor.id.slot.pe, outlived.route).used)
    timeline_.set_op_state(actor, outlived.route, OpState::outlived);
}

void Detector::on(const event::QuietOutlived& quiet) {
  ActorState& actor = actors_[quiet.actor];
  const std::uint32_t pe = actor.id.slot.pe;
  ClockTree& known = actor.view.known.tree;
  const ClockTree outlived = known.below(state_key(pe, quiet.route, OpState::outlived));
  if (outlived.empty()) return;
  bool changed = known.join_below(state_key(pe, quiet.route, OpState::completed), outlived);
  // This adds no order. It lets the kernels' floors replace their lanes' `fenced` entries.
  if (context_of(pe, quiet.route).fenced)
    changed = known.join_below(state_key(pe, quiet.route, OpState::fenced), outlived) || changed;
  if (changed) actor.tick = timeline_.advance();
}

}  // namespace shmemlab::sim::check
