// How the lanes of a wave wait for each other.
#pragma once

#include <bit>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/thread.hpp"

namespace shmemlab::sim::gpu {

/// A hash that is the same for threads at one place in the program, whatever their loops'
/// iterations.
std::uint64_t place_of(const Thread& thread);
/// As place_of(), but the iterations count.
std::uint64_t visit_of(const Thread& thread);

/// Waits for every live lane. It returns true in one of them, which must then release the others.
bool await_all_lanes(Thread& self, const Call& call);
void release_gathered(Wave& wave);
/// Waits for every live lane, and gives the values that they brought.
const shmemlab_wave_values& gather(Thread& self, const Call& call, std::uint64_t value);

/// Waits for the lanes that are behind in the program. `unasked` says that only lock-step wants it.
void join(Thread& self, const char* call, std::uint64_t value, bool unasked);

/// The caller has put itself in one of its wave's waiting sets. Returns when it has been released.
void await_release(Thread& self, const Wait& wait);
void release(Wave& wave, Lanes lanes);

/// Publishes a convergence for the running lane, when all others of its wave have stopped or ended.
void converge_alone(const Thread& self);

/// A lane has stopped or ended. If none can go on now, releases those that are furthest behind.
void settle(Wave& wave);
/// Has the next lane of the wave run when the caller stops, which keeps the lanes in order.
void hand_over(const Wave& wave, const Grid& grid);

/// Lets go of the lanes that only lock-step holds. Returns whether there were any.
bool abandon_lock_step(Wave& wave);

// Most waits end with the next released lane of the wave running. The rest of this file is that
// fast path, which decides how much a barrier costs.

inline Thread& first_of(const Wave& wave, Lanes lanes) {
  return *wave.threads[static_cast<std::size_t>(std::countr_zero(lanes))];
}

inline Task& first_task(const Wave& wave, Lanes lanes) {
  return *wave.tasks[static_cast<std::size_t>(std::countr_zero(lanes))];
}

inline Task* second_task(const Wave& wave, Lanes lanes) {
  const Lanes rest = lanes & (lanes - 1);
  return rest != 0 ? &first_task(wave, rest) : nullptr;
}

inline bool can_relay(const Wave& wave) {
  return wave.released != 0 &&
         scheduler().may_relay(first_task(wave, wave.released), second_task(wave, wave.released));
}

inline void observe_resumption() { publish(events::LaneResumed{}); }

/// The rest of await_release(), for a lane whose wave has been settled.
void await_turn(Thread& self, const Wait& wait, bool mid_turn);

/// As await_release(), if can_relay() and the caller has not been released.
[[gnu::always_inline]] inline void relay(Thread& self, const Wait& wait) {
  Wave& wave = *self.wave;
  const Lanes released = wave.released;
  Task& next = first_task(wave, released);
  Task* after = second_task(wave, released);
  wave.released = released & (released - 1);
  wave.relayed = true;
  if (after != nullptr) __builtin_prefetch(&first_of(wave, wave.released));
  shmemlab_gpu_thread = &first_of(wave, released);
  scheduler().relay(*self.task, next, after, wait);
  if (!wave.relayed) return await_turn(self, wait, true);
  wave.relayed = false;
  observe_resumption();
}

}  // namespace shmemlab::sim::gpu
