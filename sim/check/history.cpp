#include "sim/check/history.hpp"

#include <bit>

namespace shmemlab::sim::check {

Record History::describe(ActorState& actor, Site site, const AccessKind& kind) {
  actor.unpublished = actor.accessed_since_convergence = true;
  return {
      {.site = site, .kind = kind, .label = actor.label}, actor.id.slot, actor.tick, bit_of(kind)};
}

// No two slots have the same tick, so a record with this tick is of this slot.
AccessRef History::shared_record(ActorState& actor, Site site, const AccessKind& kind,
                                 FunctionRef<ReleaseClock()> published) {
  const std::uint64_t hash = (address_of(site.code) + (actor.tick << 20U)) * 0x9e3779b97f4a7c15U;
  AccessTable::Owned& recent = recent_[(hash >> 54U) ^ (kind.writes ? 1U : 0U)];
  if (const AccessRef ref = recent) {
    const Record& record = accesses[ref];
    if (record.tick == actor.tick && record.site == site && record.kind == kind) {
      actor.unpublished = actor.accessed_since_convergence = true;
      return {ref.index, actor.id.lane};
    }
  }
  Record record = describe(actor, site, kind);
  if (kind.writes) record.published = published();
  return recent = {accesses, accesses.add(std::move(record), actor.id.lane)};
}

// Each of the first 31 kinds of access gets a bit of its own. Any further kinds share the last bit,
// which conflicts with every kind.
std::uint32_t History::bit_of(const AccessKind& kind) {
  constexpr std::size_t last = 31;
  const auto index = static_cast<std::size_t>(std::ranges::find(kinds_, kind) - kinds_.begin());
  const std::uint32_t kind_bit = 1U << index;
  if (index < kinds_.size()) return kind_bit;
  if (kind.mode == Mode::native && kind.writes) native_writes_ |= kind_bit;
  conflicting_[index] = index == last ? UINT32_MAX : 1U << last;
  if (index == last) return kind_bit;
  kinds_.push_back(kind);
  for (std::size_t other = 0; other <= index; ++other) {
    if (!counts(conflict_between(kind, kinds_[other]))) continue;
    conflicting_[index] |= 1U << other;
    conflicting_[other] |= kind_bit;
  }
  return kind_bit;
}

void History::check(const CurrentAccess& current, const Span& span) {
  if (accesses[current.ref].kind.writes) ++changes;
  if (Cell* cell = span.blocks == 1 ? shadow.exactly(span.first, span.block_bytes) : nullptr)
    return accesses.assign(cell, 1, examine(*cell, span.first, current));
  shadow.update(span, [&](Cell cell, Address address) { return examine(cell, address, current); });
}

// Libraries synchronise their frees in ways that the detector does not see, so a free is checked
// only against one-sided operations.
void History::release(const CurrentAccess& current, Address first, std::size_t bytes) {
  shadow.clear(first, bytes, [&](Cell cell, Address address) {
    for (AccessRef refs : {cell.write, cell.others}) {
      while (refs) {
        const AccessRef ref = accesses.pop(refs);
        if (accesses[ref].timing != Timing::at_once) compare(ref, address, current);
      }
    }
  });
}

void History::forget(Address first, std::size_t bytes) {
  shadow.clear(first, bytes, [](Cell, Address) {});
}

void History::report_deferred(std::span<const DeferredConflict> deferred, const Clock& wave) {
  for (const DeferredConflict& entry : deferred) {
    if (!happens_before(entry.earlier, wave) && !is_fenced_before(entry.earlier, entry.later, wave))
      report(entry.earlier, entry.later, entry.address, Conflict::plain, RaceCause::unshared);
  }
}

Cell History::examine(Cell cell, Address address, const CurrentAccess& current) {
  const Record& mine = accesses[current.ref];
  if (cell.others == current.ref) return cell;
  if (cell.write) compare(cell.write, address, current);
  const auto bit = static_cast<std::size_t>(std::countr_zero(mine.kind_bit));
  if ((accesses.kind_bits(cell.others) & conflicting_[bit]) != 0) {
    for (AccessRef rest = cell.others; rest;) {
      const AccessRef other = accesses.pop(rest);
      compare(other, address, current);
      if (other.lane.in_kernel() && !accesses[other].kind.writes &&
          is_of_own_wave(other, current.actor) &&
          !current.actor.lock_step.has_asked_since(accesses[other].tick))
        accesses[current.ref].follows_load = true;
    }
  }
  if (mine.kind.overwrites()) return {current.ref};
  return {cell.write, with_newest(cell.others, current)};
}

Conflict History::conflict_of(AccessRef earlier, const CurrentAccess& current) const {
  const Record& theirs = accesses[earlier];
  const Record& mine = accesses[current.ref];
  const Conflict conflict = conflict_between(theirs.kind, mine.kind);
  if (conflict == Conflict::scopes) {
    const Identity other = accesses.identity_of(earlier);
    const Scope scope = std::min(theirs.kind.scope, mine.kind.scope);
    const bool in_wave = other.slot == mine.slot && other.lane.shares_wave_with(current.ref.lane);
    if (in_wave || scope_between(other, current.actor.id) <= scope) return Conflict::none;
  }
  // Kernels often let many threads store one value, such as "found". But lanes that all add to the
  // value that they have loaded store one value too, and lose all additions but one.
  const bool repeats = current.silent && theirs.site == mine.site && theirs.label == mine.label &&
                       !theirs.follows_load;
  return repeats && conflict == Conflict::plain ? Conflict::flag : conflict;
}

void History::compare(AccessRef earlier, Address address, const CurrentAccess& current) {
  if (is_ordered_before(earlier, current)) {
    if (current.actor.deferred != nullptr || !current.early_writers.empty())
      compare_for_other_callers(earlier, address, current);
  } else if (const Conflict conflict = conflict_of(earlier, current); counts(conflict)) {
    report(earlier, current.ref, address, conflict, cause_of_race(earlier, current.actor),
           current.actor.started);
  }
}

void History::compare_for_other_callers(AccessRef earlier, Address address,
                                        const CurrentAccess& current) {
  const Record& theirs = accesses[earlier];
  if (conflict_of(earlier, current) != Conflict::plain) return;
  constexpr std::size_t most_deferred = 64;
  std::vector<DeferredConflict>* deferred = current.actor.deferred;
  const auto is_alike = [&](const DeferredConflict& entry) {
    const AccessRef other = entry.earlier;
    return other.index == earlier.index && other.lane.shares_wave_with(earlier.lane);
  };
  if (deferred != nullptr && deferred->size() < most_deferred &&
      std::ranges::none_of(*deferred, is_alike)) {
    deferred->push_back({{accesses, earlier}, {accesses, current.ref}, address});
  }
  // The library keeps one collective's writes apart from the next one's.
  const bool harmed =
      theirs.kind.writes ? theirs.kind.role != Role::collective : current.early_writes_hit_reads;
  const auto misses_it = [&](const Clock& writer) { return !happens_before(earlier, writer); };
  if (harmed && std::ranges::any_of(current.early_writers, misses_it))
    report(earlier, current.ref, address, Conflict::plain, RaceCause::unready);
}

void History::report(AccessRef earlier, AccessRef later, Address address, Conflict conflict,
                     RaceCause cause, Tick started) {
  sink_({address,
         {accesses[earlier], accesses.identity_of(earlier)},
         {accesses[later], accesses.identity_of(later)},
         conflict,
         cause,
         accesses[earlier].tick < started});
}

}  // namespace shmemlab::sim::check
