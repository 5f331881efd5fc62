// Threads, streams' work, and the synchronisation objects that order them.

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

// An actor that starts after another's end takes over its slot, which keeps clocks small.
ClockSlot Detector::take_slot(std::uint32_t pe, const Clock& known) {
  constexpr std::ptrdiff_t most_tries = 256;
  auto& ended = pes_[pe].free_slots;
  const auto last = ended.rbegin() + std::min(std::ssize(ended), most_tries);
  const auto found = std::find_if(ended.rbegin(), last, [&](const FreeSlot& slot) {
    return known.tree.includes(progress_key(ClockSlot{pe, slot.number}), slot.last);
  });
  if (found == last) return {pe, pes_[pe].slots++};
  const ClockSlot slot{pe, found->number};
  ended.erase(std::next(found).base());
  return slot;
}

void Detector::on(const event::Start& start) {
  const Clock& known = sync_objects_[start.after];
  // A thread that a PE's exit has cut short never finished.
  if (const ActorState& before = actors_[start.actor]; before.label)
    std::erase(pes_[before.id.slot.pe].actors, &before);
  const Tick tick = timeline_.advance();
  const auto pe = static_cast<std::uint32_t>(start.pe);
  const bool is_main_thread = !start.is_stream && !std::exchange(pes_[pe].has_main_thread, true);
  has_other_actors_ = has_other_actors_ || !is_main_thread;
  actors_[start.actor] = {.id = {is_main_thread ? ClockSlot{pe} : take_slot(pe, known)},
                          .tick = tick,
                          .started = tick,
                          .unpublished = true,
                          .view = {known},
                          .base = known,
                          .label = new ActorLabel(start)};
  pes_[pe].actors.push_back(&actors_[start.actor]);
}

void Detector::on(const event::Finish& finish) {
  ActorState& actor = actors_[finish.actor];
  const Tick last = timeline_.publish(actor).tree.floor_at(progress_key(actor.id));
  if (!actor.id.is_main_thread())
    pes_[actor.id.slot.pe].free_slots.push_back({actor.id.slot.number, last});
  std::erase(pes_[actor.id.slot.pe].actors, &actor);
}

void Detector::on(const event::Release& release) {
  sync_objects_[release.object].join(timeline_.publish(actors_[release.actor]));
}

void Detector::on(const event::Acquire& acquire) {
  actors_[acquire.actor].view.known.join(sync_objects_[acquire.object]);
}

void Detector::on(const event::Merge& merge) {
  sync_objects_[merge.into].join(sync_objects_[merge.from]);
}

void Detector::on(const event::Discard& discard) { sync_objects_[discard.object] = {}; }

void Detector::on(const event::Unlock& unlock) {
  ActorState& actor = actors_[unlock.actor];
  replay_atomics({unlock.object, 1});
  ScopedClocks clocks;
  clocks.set_up_to(Scope::system, timeline_.publish(actor));
  flags_.publish(actor, unlock.object, 1, clocks, false);
}

void Detector::on(const event::Lock& lock) {
  replay_atomics({lock.object, 1});
  actors_[lock.actor].view.known.join(flags_.newest(lock.object));
}

void Detector::on(const event::Bookmark& bookmark) {
  ActorState& actor = actors_[bookmark.actor];
  bookmarks_[bookmark.object] = {actor.id, actor.tick};
  actor.unpublished = true;
  memory_fence(actor, abi::Sharing{.releases = true});
}

// Clocks that were only read relaxed count too: such a flag is enough to keep two calls apart in
// time.
bool Detector::follows(Actor id, SyncObject object) {
  const ActorState& actor = actors_[id];
  const Identity identity = bookmarks_[object].first;
  const Tick tick = bookmarks_[object].second;
  const auto has_it = [&](const Clock& clock) { return clock.includes(identity, tick); };
  const auto is_pending = [&](Scope scope) { return has_it(actor.view.pending[scope]); };
  return identity == actor.id || has_it(actor.view.known) ||
         std::ranges::any_of(ScopedClocks::all, is_pending);
}

}  // namespace shmemlab::sim::check
