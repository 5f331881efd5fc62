// The job's logical time, and the operations that add an actor's own accesses to its clock.
#pragma once

#include <algorithm>
#include <deque>

#include "sim/check/actor_state.hpp"

namespace shmemlab::sim::check {

class Timeline {
 public:
  explicit Timeline(int pes)
      : cache_limit_(std::max(least_cached, most_cached / static_cast<std::size_t>(pes))) {}

  [[nodiscard]] Tick now() const { return now_; }
  Tick advance() { return ++now_; }

  /// For a release: returns the actor's clock, which now includes all its past accesses and none of
  /// its future ones.
  const Clock& publish(ActorState& actor) {
    if (std::exchange(actor.unpublished, false)) {
      actor.view.known.raise(progress_key(actor.id), actor.tick);
      actor.tick = advance();
    }
    return actor.view.known;
  }

  /// Gives the state `which` to the route's operations whose calls happen before the actor's
  /// present. It does what publish() does too.
  void set_op_state(ActorState& actor, Route route, OpState which) {
    const ClockKey pe{actor.id.slot.pe};
    Clock own = actor.view.known.below(pe);
    if (std::exchange(actor.unpublished, false)) {
      ClockKey key{progress_index};
      own.raise(add_actor(key, actor.id), std::exchange(actor.tick, advance()));
    }
    ClockKey key;
    own.join_below(add_state(key, route, which), own.below({progress_index}));
    actor.view.known.replace_below(pe, own);
  }

  std::uint64_t next_serial(std::uint32_t pe) { return ++state_of(pe).serials; }
  ReleaseClock cache_release(std::uint32_t pe, ScopedClocks clocks) {
    return state_of(pe).cache.add(std::move(clocks), cache_limit_);
  }
  ReleaseClock cache_release(std::uint32_t pe, const Clock& clock) {
    ScopedClocks clocks;
    clocks[Scope::system] = clock;
    return cache_release(pe, std::move(clocks));
  }

 private:
  static constexpr std::size_t least_cached = 32;
  static constexpr std::size_t most_cached = 65536;

  struct PeState {
    ReleaseClockCache cache;
    std::uint64_t serials = 0;
  };

  PeState& state_of(std::uint32_t pe) {
    if (pe >= pes_.size()) pes_.resize(pe + 1);
    return pes_[pe];
  }

  Tick now_ = 0;
  std::size_t cache_limit_;
  std::deque<PeState> pes_;
};

}  // namespace shmemlab::sim::check
