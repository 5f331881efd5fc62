// The job's logical time, and the operations that add an actor's own accesses to its clock.
#pragma once

#include "sim/check/actor_state.hpp"
#include "sim/check/id_map.hpp"

namespace shmemlab::sim::check {

class Timeline {
 public:
  [[nodiscard]] Tick now() const { return now_; }
  Tick advance() { return ++now_; }

  /// For a release: returns the actor's clock, which now includes all its past accesses and none of
  /// its future ones.
  const Clock& publish(ActorState& actor, Scope scope = Scope::system) {
    actor.has_released = actor.has_released || scope > Scope::group;
    if (std::exchange(actor.unpublished, false)) {
      actor.view.known.raise(actor.id, actor.tick);
      actor.tick = advance();
    }
    return actor.view.known;
  }

  /// Gives the state `which` to the route's operations whose calls happen before the actor's
  /// present. It does what publish() does too.
  void set_op_state(ActorState& actor, Route route, OpState which) {
    if (actor.id.is_main_thread()) publish(actor);
    copy_progress(actor, route, which, actor.view.known.main_threads[actor.id.slot.pe]);
  }
  /// The same for a main thread, but without its own operations.
  void set_others_op_state(ActorState& thread, Route route, OpState which) {
    if (thread.view.known.tree.empty()) return;
    publish(thread);
    copy_progress(thread, route, which, 0);
  }

  /// Its key lies under that PE's, which should be the one that will read the writes.
  boost::intrusive_ptr<const WriteSequence> new_sequence(std::uint32_t pe) {
    return new WriteSequence(pe, sequences_[pe]);
  }

 private:
  void copy_progress(ActorState& actor, Route route, OpState which, Tick of_main_thread) {
    actor.has_released = true;
    const ClockKey pe{actor.id.slot.pe};
    ClockTree own = actor.view.known.tree.below(pe);
    if (std::exchange(actor.unpublished, false)) {
      ClockKey key{progress_index};
      own.raise(add_actor(key, actor.id), std::exchange(actor.tick, advance()));
    }
    ClockKey key;
    own.join_below(add_state(key, route, which), own.below({progress_index}));
    if (key /= ClockSlot::of_main_thread; of_main_thread != 0 && !own.includes(key, of_main_thread))
      own.raise(key, of_main_thread);
    if (!own.empty()) actor.view.known.tree.replace_below(pe, own);
  }

  Tick now_ = 0;
  IdMap<std::uint32_t, WriteSequence::Numbers> sequences_;
};

}  // namespace shmemlab::sim::check
