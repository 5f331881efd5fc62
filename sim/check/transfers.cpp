// Puts and gets.

#include <algorithm>
#include <bit>

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

// A small put may be a flag. It joins the earlier puts to its word, unless all who could wait for
// that know them to be complete.
void Detector::add_version(Record& put, const event::Transfer& transfer) {
  const Span& span = transfer.remote;
  const bool lands_whole = span.block_bytes <= transfer.element_bytes ||
                           (span.first % sizeof put.value) + span.block_bytes <= sizeof put.value;
  if (span.blocks != 1 || !lands_whole) return;
  put.bytes = static_cast<std::uint8_t>(span.block_bytes);
  put.is_aligned = std::has_single_bit(span.block_bytes) && span.first % span.block_bytes == 0;
  put.value = transfer.value;
  put.value_before = transfer.value_before;
  const Cell cell = history_.shadow.at(span.first);
  put.follows_known_value = !history_.has_writes(cell.others);
  if (!cell.write) return;
  const Record& before = history_.accesses[cell.write];
  const auto target = static_cast<std::uint32_t>(transfer.route.target);
  put.hides_writes = before.kind.role != Role::program || before.kind.mode != Mode::plain;
  const auto knows_it = [&](const ActorState* waiter) {
    return history_.happens_before(cell.write, waiter->view.known) ||
           (will_follow(*waiter, put.actor) &&
            history_.happens_before(cell.write, actors_[transfer.actor].view.known));
  };
  if ((!put.hides_writes && before.actor.slot.pe == target) ||
      std::ranges::all_of(pes_[target].actors, knows_it))
    return;
  put.follows_known_value = false;
  if (before.kind.role != Role::target || before.bytes != put.bytes) return;
  put.hides_writes = before.hides_writes;
  put.versions = before.versions;
  if (!put.versions) {
    put.versions = new PutVersions;
    if (before.follows_known_value) put.versions->start_at(before.value_before);
    put.versions->append(before.operation(), before.tick, before.value);
  }
  trim(*put.versions, transfer.route.target, put.value_before);
  put.versions->append(put.operation(), put.tick, put.value);
}

void Detector::put(ActorState& actor, const event::Transfer& transfer) {
  begin_operation(actor);
  AccessTable::Owned local = operation_record(
      actor, transfer.site, {.role = Role::buffer}, transfer.route,
      transfer.completion == Completion::blocking ? Timing::at_once : Timing::fenceable);
  history_.check({actor, local}, transfer.local);
  AccessTable::Owned remote =
      operation_record(actor, transfer.site, {.role = Role::target, .writes = true}, transfer.route,
                       Timing::fenceable);
  const Tick fenced = fenced_before(actor, transfer.route);
  if (!actor.issued || actor.issued->clock().serial() != actor.view.known.serial() ||
      actor.issued->fenced != fenced)
    actor.issued = new SharedClocks(actor.view.known, fenced);
  history_.accesses[remote].published = actor.issued;
  add_version(history_.accesses[remote], transfer);
  history_.check({actor, remote}, transfer.remote);
  actor.last_put[0] = std::move(local);
  actor.last_put[1] = std::move(remote);
  actor.has_released = true;
  actor.tick = timeline_.advance();
}

// It releases nothing, and is over when it returns. So it is like a load and a store.
void Detector::get(ActorState& actor, const event::Transfer& transfer) {
  if (policy_.delivery == Delivery::ordered) await_fenced(actor, transfer.route);
  const auto check = [&](const AccessKind& kind, const Span& span) {
    if (span.block_bytes == 0) return;
    history_.check({actor, history_.shared_record(actor, transfer.site, kind, publishes_nothing)},
                   span);
  };
  check({.role = Role::buffer, .writes = true}, transfer.local);
  check({.role = Role::target}, transfer.remote);
}

// Whatever completes one of a row of gets on a route completes them all, so they share the record
// of their sources. The PE's own memory is left out, since one's source could be another's buffer.
void Detector::start_get(ActorState& actor, const event::Transfer& transfer) {
  const Route route = transfer.route;
  if (actor.tick != actor.gets.last) actor.gets.first = actor.tick;
  begin_operation(actor);
  const auto record_of = [&](const AccessKind& kind) {
    return operation_record(actor, transfer.site, kind, route, Timing::unfenceable);
  };
  history_.check({actor, record_of({.role = Role::buffer, .writes = true})}, transfer.local);
  const std::uint64_t key = address_of(transfer.site.code) +
                            (std::uint64_t{actor.id.slot.pe} << 20U) +
                            static_cast<std::uint32_t>(route.target);
  AccessTable::Owned& source = sources_of_gets_[slot_for(key, sources_of_gets_.size())];
  const auto fits = [&](const Record& record) {
    return record.tick >= actor.gets.first && record.actor == actor.id && record.route == route &&
           record.site == transfer.site && record.trace_step == *policy_.trace_steps &&
           record.target() != actor.id.slot.pe;
  };
  if (!AccessRef(source) || !fits(history_.accesses[source]))
    source = record_of({.role = Role::target});
  history_.check({actor, source}, transfer.remote);
  actor.has_released = true;
  actor.gets.last = actor.tick = timeline_.advance();
}

void Detector::on(const event::Transfer& transfer) {
  replay_atomics(transfer.local);
  replay_atomics(transfer.remote);
  ActorState& actor = actors_[transfer.actor];
  prefetcher_.before_use<false>(transfer.remote.first, actor.transfers);
  if (transfer.puts) return put(actor, transfer);
  transfer.completion == Completion::blocking ? get(actor, transfer) : start_get(actor, transfer);
}

}  // namespace shmemlab::sim::check
