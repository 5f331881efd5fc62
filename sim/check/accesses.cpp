// The accesses that are complete when their call returns, and the program's own atomics and fences.

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {
namespace {

using Sharing = abi::Sharing;

AccessKind kind_of(const ActorState& actor, Sharing sharing, bool is_coarse_grained) {
  // A GPU's cache keeps coarse-grained memory until the kernel ends, whatever the scope.
  const bool is_cached =
      is_coarse_grained && sharing.reach >= Scope::device &&
      (sharing.writes ? sharing.atomic && actor.id.lane.in_kernel() : !sharing.lone);
  return {.mode = sharing.atomic ? Mode::native : Mode::volatile_access,
          .writes = sharing.writes,
          .scope = is_cached ? Scope::device : sharing.reach,
          .is_lone = sharing.lone && !sharing.writes,
          .is_coarse_grained = is_cached,
          .is_idle_update = sharing.updates && !sharing.writes};
}

}  // namespace

ReleaseClock Detector::released_by(View& view) {
  if (!view.cached_release && !view.released[Scope::group].empty())
    view.cached_release = new SharedClocks(view.released);
  return view.cached_release;
}

void Detector::on(const event::Access& access) {
  replay_atomics(access.span);
  ActorState& actor = actors_[access.actor];
  // Many a freed block is the emulator's own, or a library's, and so has no history.
  if (access.role == Role::release &&
      history_.shadow.is_empty(access.span.first, access.span.block_bytes))
    return flags_.forget(access.span.first, access.span.block_bytes);
  const AccessKind kind{.role = access.role, .writes = access.writes};
  if (access.role == Role::copy && access.writes) {
    // A copy may set a flag, so it releases all that came before it.
    const AccessTable::Owned ref(history_.accesses, history_.describe(actor, access.site, kind));
    history_.accesses[ref].published = new SharedClocks(timeline_.publish(actor));
    return history_.check({actor, ref, false, access.is_coarse_grained}, access.span);
  }
  AccessRef ref =
      history_.shared_record(actor, access.site, kind, [&] { return released_by(actor.view); });
  ref.lanes = access.lanes.value_or(ref.lanes);
  if (access.role != Role::release)
    return history_.check({actor, ref, access.silent, access.is_coarse_grained}, access.span);
  history_.release({actor, ref}, access.span.first, access.span.block_bytes);
  flags_.forget(access.span.first, access.span.block_bytes);
}

void Detector::on(const event::ScatteredAccesses& accesses) {
  replay_atomics({accesses.bytes.first, accesses.bytes.masks.size() << 6U << accesses.bytes.shift});
  ActorState& actor = actors_[accesses.actor];
  const AccessRef ref = history_.shared_record(actor, accesses.site, {.writes = accesses.writes},
                                               [&] { return released_by(actor.view); });
  history_.check({actor, ref, false, accesses.is_coarse_grained}, accesses.bytes);
}

void Detector::on(const event::PastAccess& access) {
  const Group& group = groups_[access.workgroup];
  ActorState wave{.id = {group.kernel->slot, {group.first.group(), access.wave, 0}},
                  .tick = access.tick,
                  .label = group.kernel->label};
  using Kind = event::PastAccess::Kind;
  const AccessKind kind{.mode = access.kind == Kind::update ? Mode::native : Mode::plain,
                        .writes = access.kind != Kind::load};
  const AccessRef ref = history_.shared_record(wave, access.site, kind, [&] {
    return access.kind == Kind::store ? released_by(group.kernel->all.passed) : ReleaseClock();
  });
  if (access.kind != Kind::store) return history_.add_past({ref.index, access.lanes}, access.span);
  history_.add_past_store({ref.index, access.lanes}, access.span, access.converged);
}

void Detector::on(const event::Allocate& allocate) {
  replay_atomics({allocate.first, allocate.bytes});
  history_.mark_unwritten(allocate.first, allocate.bytes);
  flags_.forget(allocate.first, allocate.bytes);
}

void Detector::on(const event::SetUnwritten& change) {
  history_.shadow.update(change.span,
                         [&](Cell cell, Address) { return cell.with_unwritten(change.unwritten); });
}

Holes Detector::holes_in(const Span& span) {
  Holes holes;
  if (const Address end = span.first + span.block_bytes;
      span.blocks == 1 && first_unwritten(span.first, end) == end)
    return holes;
  const std::size_t bytes = span.dense() ? span.bytes() : span.block_bytes;
  for (std::size_t offset = 0; offset < span.bytes(); offset += bytes) {
    const Address start = span.first + span.offset_of(offset);
    const Address end = start + bytes;
    for (Address first = start; (first = first_unwritten(first, end)) != end;) {
      const Address stop = history_.shadow.find_first(first, end, false);
      holes.push_back({offset + (first - start), stop - first});
      first = stop;
    }
  }
  return holes;
}

std::optional<Site> Detector::writer_of(Address address) {
  const AccessRef write = history_.shadow.at(address).write;
  return write ? std::optional(history_.accesses[write].site) : std::nullopt;
}

void Detector::on(const event::Forget& forget) {
  replay_atomics({forget.first, forget.bytes});
  history_.forget(forget.first, forget.bytes);
  flags_.forget(forget.first, forget.bytes);
}

bool Detector::is_repeated_poll(ActorState& actor, Address address, Site site) {
  const ActorState::Poll poll{address, site.code, actor.tick, history_.changes};
  return std::exchange(actor.last_poll, poll) == poll;
}

void Detector::on(const event::SharedAccess& access) {
  ActorState& actor = actors_[access.actor];
  const Sharing sharing = access.sharing;
  if (!sharing.writes && is_repeated_poll(actor, access.address, access.site)) return;
  replay_atomics({access.address, access.bytes});
  const AccessKind kind = kind_of(actor, sharing, access.is_coarse_grained);
  // After a fence, Flags holds an atomic's release clock. Before one, the record holds the clock of
  // the kernel's launch.
  const AccessRef ref = history_.shared_record(actor, access.site, kind, [&] {
    return sharing.atomic && actor.view.fenced ? ReleaseClock() : released_by(actor.view);
  });
  const SyncRead read{.address = access.address,
                      .bytes = access.bytes,
                      .value = sharing.writes ? std::nullopt : std::optional(access.value),
                      .acquires = sharing.acquires || !sharing.atomic,
                      .scope = sharing.reach,
                      .is_update = sharing.writes};
  // The access itself may be ordered by the program's own atomics that it reads, but by no other
  // write.
  const bool synchronizes = sharing.reads || sharing.acquires;
  if (synchronizes && !sharing.lone) history_.note_sighting(ref, access.address, access.value);
  if (synchronizes && sharing.atomic && (sharing.writes || !kind.is_coarse_grained))
    flags_.synchronize_native(actor, read);
  history_.check(
      {actor, ref, sharing.silent, access.is_coarse_grained, sharing.decides && sharing.writes},
      {access.address, access.bytes});
  if (synchronizes) flags_.synchronize(actor, read);
  if (sharing.writes) publish_atomic(actor, access);
}

void Detector::on(const event::LaneUpdates& updates) {
  ActorState& actor = actors_[updates.actor];
  replay_atomics(updates.span);
  const AccessRef ref = history_.shared_record(
      actor, updates.site, kind_of(actor, updates.sharing, updates.is_coarse_grained),
      [&] { return released_by(actor.view); });
  history_.check({actor, {ref.index, updates.lanes}, false, updates.is_coarse_grained},
                 updates.span);
  flags_.update_without_release(updates.span);
}

void Detector::publish_atomic(ActorState& actor, const event::SharedAccess& access) {
  const Sharing sharing = access.sharing;
  const bool replaces = !sharing.updates;
  const bool is_remote = access.owner != static_cast<int>(actor.id.slot.pe);
  // A volatile store's record has what it publishes, unless a fence put operations before it.
  if (!(sharing.releases || actor.view.fenced) || (!sharing.atomic && !is_remote))
    return flags_.write_without_release(access.address, replaces);
  ScopedClocks clocks = actor.view.released;
  if (sharing.releases) clocks.set_up_to(sharing.reach, timeline_.publish(actor, sharing.reach));
  const std::uint32_t pe = actor.id.slot.pe;
  const std::vector<Context>& contexts = pes_[pe].contexts;
  for (std::uint32_t context = 0; is_remote && context < contexts.size(); ++context) {
    if (!contexts[context].fenced) continue;
    Clock& clock = clocks[Scope::system];
    const Route route{context, access.owner};
    deliver_fenced(clock.tree, pe, route, calls_fenced_in(clock.tree, pe, route, Delivery::any));
    if (policy_.delivery == Delivery::any)
      deliver_fenced(clock.tree, pe, route,
                     completions_.fenced_before(pe, context, clock.main_threads[pe]));
  }
  flags_.publish(actor, access.address, access.bytes, clocks, replaces);
}

void Detector::memory_fence(ActorState& actor, Sharing sharing) {
  View& view = actor.view;
  for (const Scope scope : ScopedClocks::all) {
    if (sharing.acquires && scope <= sharing.reach)
      view.known.join(std::exchange(view.pending[scope], {}));
  }
  if (!sharing.releases || sharing.reach < Scope::group) return;
  view.released.set_up_to(sharing.reach, timeline_.publish(actor, sharing.reach));
  view.fenced = true;
  view.cached_release.reset();
  actor.tick = timeline_.advance();
}

void Detector::on(const event::MemoryFence& fence) {
  memory_fence(actors_[fence.actor], fence.sharing);
}

void Detector::on(const event::WaitSatisfied& satisfied) {
  ActorState& actor = actors_[satisfied.actor];
  if (satisfied.failed && is_repeated_poll(actor, satisfied.address, satisfied.site)) return;
  const SyncRead read{.address = satisfied.address,
                      .bytes = size_of(satisfied.type),
                      .value = satisfied.value,
                      .wait = satisfied.comparison ? &satisfied : nullptr};
  prefetcher_.before_use<true>(read.address, actor.waits);
  replay_atomics({read.address, read.bytes});
  const AccessKind kind{.mode = Mode::wait, .type = satisfied.type, .is_lone = satisfied.is_lone};
  const AccessRef ref = history_.shared_record(actor, satisfied.site, kind, publishes_nothing);
  if (!satisfied.failed) history_.note_sighting(ref, satisfied.address, satisfied.value);
  history_.check({actor, ref}, {read.address, read.bytes});
  flags_.synchronize(actor, read);
}

bool Detector::has_copies_of(Address lock) const {
  const auto found = locks_.find(lock);
  return found != locks_.end() && found->second.disturbances == history_.lock_disturbances;
}

// The actor has the lock, so whatever follows it follows the earlier holders too.
void Detector::on(const event::LockAccess& access) {
  ActorState& actor = actors_[access.actor];
  AccessTable& accesses = history_.accesses;
  AccessTable::Owned record(
      accesses, history_.describe(actor, access.site,
                                  {.mode = Mode::lock, .role = Role::target, .writes = true}));
  LockWord& word = locks_[access.lock];
  if (access.copies.empty()) {
    accesses[word.record] = std::move(accesses[record]);
    return;
  }
  word = {std::move(record), history_.lock_disturbances};
  for (const Address copy : access.copies) {
    replay_atomics({copy, sizeof(long)});
    history_.check({.actor = actor, .ref = word.record, .supersedes = true}, {copy, sizeof(long)});
  }
}

}  // namespace shmemlab::sim::check
