#include "sim/check/history.hpp"

namespace shmemlab::sim::check {

AccessRef History::describe(ActorState& actor, const Site& site, const AccessKind& kind) {
  actor.unpublished = actor.accessed_since_convergence = true;
  const AccessRef ref{accesses.add().index, LaneMap::of(actor.id.lane.lane())};
  Record& record = accesses[ref];
  record.site = site;
  record.kind = kind;
  record.label = actor.label;
  record.trace_step = *policy_.trace_steps;
  record.actor = actor.id;
  record.tick = actor.tick;
  record.kind_number = number_of(kind);
  return ref;
}

// Each of the first 63 kinds of access gets a bit of its own. Any further kinds share the last bit,
// which conflicts with every kind.
std::uint8_t History::find_kind(const AccessKind& kind) {
  const auto found = std::ranges::find(kinds_, kind);
  if (found != kinds_.end()) return static_cast<std::uint8_t>(found - kinds_.begin());
  const auto index = static_cast<std::uint8_t>(kinds_.size());
  const KindBits kind_bit = KindBits{1} << index;
  if (kind.writes) writes_ |= kind_bit;
  if (kind.mode == Mode::lock) locks_ |= kind_bit;
  if (kind.mode == Mode::native && kind.writes) native_writes_ |= kind_bit;
  const KindBits always = kind_bit == last_kind_bit ? ~KindBits{0} : last_kind_bit;
  conflicting_[index] = {always, always};
  if (kind_bit == last_kind_bit) return index;
  kinds_.push_back(kind);
  for (std::size_t other = 0; other <= index; ++other) {
    for (const auto& [apart, bits] : {std::pair{Scope::system, &Conflicting::anywhere},
                                      {Scope::device, &Conflicting::in_one_kernel}}) {
      if (!counts(conflict_between(kind, kinds_[other], apart))) continue;
      conflicting_[index].*bits |= KindBits{1} << other;
      conflicting_[other].*bits |= kind_bit;
    }
  }
  return index;
}

void History::check(const CurrentAccess& current, const Span& span) {
  if (accesses[current.ref].kind.writes) ++changes;
  const auto change = [&](Cell cell, Address address) { return examine(cell, address, current); };
  // Only a thread's own record is used for many scattered accesses.
  if (current.actor.id.lane.in_kernel() || accesses[current.ref].site.call != nullptr)
    return shadow.update(span, change);
  shadow.update(span, change, [&](Cell cell, Address address) {
    Outcome& last = outcomes_[current.ref.index % outcomes_.size()];
    if (last.access != current.ref) {
      last.access = {accesses, current.ref};
    } else if (last.before == cell) {
      return last.after;
    }
    accesses.assign(last.before, cell);
    accesses.assign(last.after, change(cell, address));
    return last.after;
  });
}

void History::compare_only(const CurrentAccess& current, const Span& span) {
  ++changes;
  shadow.update(span, [&](Cell cell, Address address) {
    compare_with(cell, address, current);
    return cell;
  });
}

void History::add_compared(const CurrentAccess& current, const Span& span) {
  shadow.update(span, [&](Cell cell, Address address) {
    return Cell{cell.write, with_newest(cell.others, address, current)};
  });
}

void History::check(const CurrentAccess& current, const Bitmap& bytes) {
  if (accesses[current.ref].kind.writes) ++changes;
  shadow.update(bytes, [&](Cell cell, Address address) { return examine(cell, address, current); });
}

void History::add_past(AccessRef access, const Span& span) {
  shadow.update(span, [&](Cell cell, Address) {
    // A newer access by the same lanes stands for the older one.
    AccessRef rest = cell.others;
    const AccessRef newest = rest ? accesses.pop(rest) : rest;
    const bool repeats = newest && newest.lanes == access.lanes &&
                         accesses[newest].kind == accesses[access].kind &&
                         accesses[newest].actor == accesses[access].actor;
    return Cell{cell.write, accesses.push(access, repeats ? rest : cell.others)};
  });
}

void History::add_past_store(AccessRef store, const Span& span, Tick converged) {
  Record& mine = accesses[store];
  ++changes;
  shadow.update(span, [&](Cell cell, Address) {
    while (cell.others) {
      const Record& theirs = accesses[accesses.pop(cell.others)];
      if (!theirs.kind.writes && theirs.actor.lane.shares_wave_with(mine.actor.lane) &&
          theirs.tick >= converged)
        mine.follows_load = true;
    }
    return Cell{store};
  });
}

void History::mark_unwritten(Address first, std::size_t bytes) {
  shadow.update(Span{first, bytes}, [&](Cell cell, Address) {
    note_disturbance(cell);
    return Cell().with_unwritten(true);
  });
}

void History::note_sighting(AccessRef read, Address address, std::uint64_t value) {
  const Cell cell = shadow.at(address);
  AccessRef write = cell.write;
  for (AccessRef rest = cell.others; has_writes(rest);) {
    write = accesses.pop(rest);
    if (accesses[write].kind.writes) break;
  }
  if (write) sightings_.add(write, read, value);
}

// Libraries synchronise their frees in ways that the detector does not see, so a free is checked
// only against one-sided operations.
void History::release(const CurrentAccess& current, Address first, std::size_t bytes) {
  shadow.clear(first, bytes, [&](Cell cell, Address address) {
    note_disturbance(cell);
    for (AccessRef refs : {cell.write, cell.others}) {
      while (refs) {
        const AccessRef ref = accesses.pop(refs);
        if (accesses[ref].timing != Timing::at_once) compare(ref, address, current);
      }
    }
  });
}

void History::forget(Address first, std::size_t bytes) {
  shadow.clear(first, bytes, [&](Cell cell, Address) { note_disturbance(cell); });
}

void History::report_deferred(const DeferredConflicts& deferred, const Clock& wave) {
  for (const auto& [index, entry] : deferred) {
    if (!happens_before(entry.earlier, wave) && !is_fenced_before(entry.earlier, entry.later, wave))
      sink_(
          race_of(entry.earlier, entry.later, entry.address, Conflict::plain, RaceCause::unshared));
  }
}

[[gnu::always_inline]] inline void History::compare(AccessRef earlier, Address address,
                                                    const CurrentAccess& current) {
  if (!is_ordered_before(earlier, address, current)) return report(earlier, address, current);
  if (current.actor.deferred != nullptr || !current.early_writers.empty())
    compare_for_other_callers(earlier, address, current);
  if (current.is_coarse_grained && lacks_kernel_boundary(earlier, current.actor)) [[unlikely]]
    sink_(race_of(earlier, current.ref, address, Conflict::coarse_data, RaceCause::unsynchronized));
}

// A write also takes the cell's mark as unwritten away.
[[gnu::always_inline]] inline void History::compare_with(Cell& cell, Address address,
                                                         const CurrentAccess& current) {
  const Record& mine = accesses[current.ref];
  const KindBits others = accesses.kind_bits(cell.others);
  if ((others & locks_) != 0 && mine.kind.mode != Mode::lock) ++lock_disturbances;
  const AccessRef write = cell.with_unwritten(false).write;
  if (mine.kind.writes) cell.write = write;
  if (write) compare(write, address, current);
  if ((others & conflicting_[mine.kind_number].anywhere) != 0)
    compare_with_list(cell.others, address, current);
}

Cell History::examine(Cell cell, Address address, const CurrentAccess& current) {
  if (cell.others == current.ref) return cell;
  compare_with(cell, address, current);
  if (accesses[current.ref].kind.overwrites()) return {current.ref};
  return {cell.write, cell.others ? with_newest(cell.others, address, current) : current.ref};
}

// Many actors may come to one long list. So it remembers a clock that orders it, which they share.
void History::compare_with_list(AccessRef others, Address address, const CurrentAccess& current) {
  Record& mine = accesses[current.ref];
  const ActorState& actor = current.actor;
  const Conflicting& rivals = conflicting_[mine.kind_number];
  if (others.is_list()) accesses.prefetch_members(others);
  bool is_before_base = others.is_list() && !mine.kind.overwrites() && !actor.base.empty();
  for (AccessRef rest = others; (accesses.kind_bits(rest) & rivals.anywhere) != 0;) {
    if (accesses.sole_label(rest) == mine.label.get() &&
        (accesses.kind_bits(rest) & rivals.in_one_kernel) == 0)
      return;
    if (rest.is_list() && accesses.link(rest).included_in == actor.base.serial() &&
        (rivals.anywhere & ~accesses.link(rest).included_kinds) == 0 &&
        current.early_writers.empty())
      break;
    const AccessRef other = accesses.pop(rest);
    const Record& theirs = accesses[other];
    if ((theirs.kind_bit() & rivals.anywhere) == 0) continue;
    is_before_base = is_before_base && happens_before(other, actor.base);
    if (is_before_base) continue;
    compare(other, address, current);
    if (theirs.actor.lane.in_kernel() && !theirs.kind.writes && is_of_own_wave(other, actor) &&
        !actor.lock_step.has_asked_since(theirs.tick))
      mine.follows_load = true;
  }
  if (!is_before_base) return;
  accesses.link(others).included_in = actor.base.serial();
  accesses.link(others).included_kinds = rivals.anywhere;
}

Conflict History::conflict_of(AccessRef earlier, const CurrentAccess& current) const {
  const Record& theirs = accesses[earlier];
  const Record& mine = accesses[current.ref];
  const bool on_host = !theirs.actor.lane.in_kernel() && !mine.actor.lane.in_kernel();
  const Conflict conflict = conflict_between(theirs.kind, mine.kind,
                                             on_host || is_of_own_wave(earlier, current.actor)
                                                 ? Scope::thread
                                                 : scope_between(theirs.actor, mine.actor));
  // Kernels often let many threads store one value, such as "found". But lanes that all add to the
  // value that they have loaded store one value too, and lose all additions but one.
  const bool repeats = current.silent && theirs.site == mine.site && theirs.label == mine.label &&
                       !theirs.follows_load;
  return repeats && conflict == Conflict::plain ? Conflict::flag : conflict;
}

void History::report(AccessRef earlier, Address address, const CurrentAccess& current) {
  if (const Conflict conflict = conflict_of(earlier, current); counts(conflict)) {
    Race race =
        race_of(earlier, current.ref, address, conflict, cause_of_race(earlier, address, current));
    race.predates_actor = accesses[earlier].tick < current.actor.started;
    if (conflict == Conflict::plain &&
        scope_between(race.earlier.identity, race.later.identity) > Scope::group)
      race.flag = sightings_.between(accesses[earlier], accesses[current.ref], [&](AccessRef read) {
        return happens_before_actor(read, current.actor, address);
      });
    sink_(race);
  }
}

void History::compare_for_other_callers(AccessRef earlier, Address address,
                                        const CurrentAccess& current) {
  const Record& theirs = accesses[earlier];
  if (conflict_of(earlier, current) != Conflict::plain) return;
  if (DeferredConflicts* deferred = current.actor.deferred;
      deferred != nullptr && !happens_before(earlier, current.actor.base) &&
      !deferred->contains(earlier.index))
    (*deferred)[earlier.index] = {{accesses, earlier}, {accesses, current.ref}, address};
  // The library keeps one collective's writes apart from the next one's.
  if (theirs.kind.writes ? theirs.kind.role == Role::collective : !current.early_writes_hit_reads)
    return;
  for (const EarlyWriters& writers : current.early_writers) {
    if (happens_before(earlier, writers.base)) continue;
    for (const auto& [clock, pe] : writers.members) {
      if (happens_before(earlier, clock)) continue;
      Race race = race_of(earlier, current.ref, address, Conflict::plain, RaceCause::unready);
      race.early_member = pe;
      return sink_(race);
    }
  }
}

Race History::race_of(AccessRef earlier, AccessRef later, Address address, Conflict conflict,
                      RaceCause cause) {
  return {address,
          {accesses[earlier], accesses.identity_of(earlier, address)},
          {accesses[later], accesses.identity_of(later, address)},
          conflict,
          cause};
}

}  // namespace shmemlab::sim::check
