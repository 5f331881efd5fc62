#include "sim/gpu/wave.hpp"

#include <span>

#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim::gpu {
namespace {

constexpr auto describe_lane_wait = [] {
  return std::string("waiting for other lanes of its wave");
};

std::span<const std::uint32_t> steps_of(const abi::Frame& frame) {
  return {reinterpret_cast<const std::uint32_t*>(&frame + 1), frame.step_count};
}

void add_steps(const abi::Frame* frame, Position& position) {
  if (frame == nullptr) return;
  add_steps(frame->caller, position);
  for (const std::uint32_t step : steps_of(*frame)) position.push_back(step);
}

void wake_next(const Wave& wave) {
  if (wave.released == 0) return;
  Task& next = first_task(wave, wave.released);
  next.fiber.prefetch();
  scheduler().wake(next);
}

Lanes furthest_behind(const Wave& wave) {
  const Position* least = first_of(wave, wave.joining).position;
  Lanes behind = 0;
  for (Lanes rest = wave.joining; rest != 0; rest &= rest - 1) {
    const Thread& thread = first_of(wave, rest);
    if (*thread.position == *least) {
      behind |= thread.bit();
    } else if (*thread.position < *least) {
      least = thread.position;
      behind = thread.bit();
    }
  }
  return behind;
}

void collect_values(Wave& wave, Lanes lanes) {
  wave.met.active = lanes;
  wave.met.nonzero = 0;
  for (Lanes rest = lanes & ~wave.unasked; rest != 0; rest &= rest - 1) {
    const Thread& thread = first_of(wave, rest);
    wave.met.values[thread.lane] = thread.value;
    if (thread.value != 0) wave.met.nonzero |= thread.bit();
  }
}

void converge(Wave& wave, Lanes lanes) {
  collect_values(wave, lanes);
  wave.joining &= ~lanes;
  wave.unasked &= ~lanes;
  release(wave, lanes);
}

std::uint64_t hash_steps(const Thread& thread, std::uint32_t ignored_mark) {
  std::uint64_t hash = 1;
  for (const abi::Frame* frame = thread.frame; frame != nullptr; frame = frame->caller) {
    for (const std::uint32_t step : steps_of(*frame)) {
      if ((step & ignored_mark) == 0) hash = (hash * 0x100000001b3U) ^ step;
    }
  }
  return hash;
}

}  // namespace

std::uint64_t place_of(const Thread& thread) {
  return hash_steps(thread, abi::Frame::iteration_mark);
}

std::uint64_t visit_of(const Thread& thread) { return hash_steps(thread, 0); }

bool await_all_lanes(Thread& self, const Call& call) {
  self.wave->gathered |= self.bit();
  self.left_early = 0;
  publish(events::LaneStopped{});
  await_release(self, {call.name, describe_lane_wait, place_of(self)});
  return self.wave->leader == &self;
}

void converge_alone(const Thread& self) {
  publish(events::LaneStopped{});
  publish(events::WaveConverged{self});
  publish(events::LaneResumed{});
}

void release_gathered(Wave& wave) {
  converge_alone(*wave.leader);
  wave.leader = nullptr;
  release(wave, std::exchange(wave.gathered, 0));
}

const shmemlab_wave_values& gather(Thread& self, const Call& call, std::uint64_t value) {
  Wave& wave = *self.wave;
  self.value = value;
  if (await_all_lanes(self, call)) {
    collect_values(wave, wave.gathered | self.bit());
    release_gathered(wave);
  }
  return wave.met;
}

void join(Thread& self, const char* call, std::uint64_t value, bool unasked) {
  Wave& wave = *self.wave;
  Position position;
  add_steps(self.frame, position);
  self.position = &position;
  self.value = value;
  wave.joining |= self.bit();
  if (unasked) wave.unasked |= self.bit();
  publish(events::LaneStopped{});
  await_release(self, {call, describe_lane_wait, place_of(self)});
}

void await_release(Thread& self, const Wait& wait) {
  if ((self.wave->released & self.bit()) == 0 && can_relay(*self.wave)) return relay(self, wait);
  const bool mid_turn = self.wave->released != 0;
  settle(*self.wave);
  await_turn(self, wait, mid_turn);
}

void await_turn(Thread& self, const Wait& wait, bool mid_turn) {
  Wave& wave = *self.wave;
  while ((wave.released & (self.bit() | (self.bit() - 1))) != self.bit()) {
    // Once all its lanes have had a turn, the wave mostly keeps the processor, but not for ever.
    if (mid_turn || wave.released == 0 || !scheduler().chooser().one_in(4))
      hand_over(wave, *self.group->grid);
    scheduler().park(wait);
    if (std::exchange(wave.relayed, false)) return observe_resumption();
  }
  wave.released &= ~self.bit();
  observe_resumption();
  wake_next(wave);
}

void release(Wave& wave, Lanes lanes) {
  if (lanes != 0) publish(events::WaveConverged{first_of(wave, lanes)});
  ++wave.convergences;
  wave.released |= lanes;
  wake_next(wave);
}

void settle(Wave& wave) {
  if ((wave.joining | wave.gathered | wave.at_barrier) != wave.live) return;
  if (wave.joining != 0) {
    converge(wave, furthest_behind(wave));
  } else if (wave.gathered != 0) {
    wave.leader = &first_of(wave, wave.gathered);
    wave.gathered &= ~wave.leader->bit();
    release(wave, wave.leader->bit());
  }
}

void hand_over(const Wave& wave, const Grid& grid) {
  if (wave.released != 0) {
    scheduler().prefer(&first_task(wave, wave.released));
  } else if (grid.next.group != nullptr && grid.next.wave == &wave) {
    scheduler().prefer(grid.starter);
  }
}

bool abandon_lock_step(Wave& wave) {
  const Lanes held = std::exchange(wave.unasked, 0);
  wave.joining &= ~held;
  release(wave, held);
  return held != 0;
}

}  // namespace shmemlab::sim::gpu
