#include <bit>
#include <cstring>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
#include "sim/gpu/wave.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::gpu {

namespace {

/// Opens the barrier, or checks that the thread is at the one that is open. Returns its place.
std::uint64_t find_barrier(const Thread& self, const Call& call, bool same_place) {
  Group& group = *self.group;
  Barrier& open = group.barrier;
  const std::uint64_t place = place_of(self);
  if (open.arrived == 0) {
    open = {0, 0, call, self.number, same_place ? place : 0};
  } else if (same_place && open.place != 0 && open.place != place) {
    misuse(call, Rule::divergent_barrier, "{} waits at another barrier, at {}",
           name_in_group(group, open.first_thread), backend::describe_site(open.first_call));
  }
  return place;
}

}  // namespace

bool barrier(Thread& self, const Call& call, bool predicate, bool same_place) {
  Group& group = *self.group;
  // A group of one wave would keep the processor, and may be waiting for another's plain store.
  constexpr unsigned barriers_a_turn = 256;
  if (group.barrier.arrived == 0 && (group.barriers_passed + 1) % barriers_a_turn == 0)
    group.grid->scheduler.yield();
  if (!group.calls.empty()) check_no_call_missed(self, "reached a barrier");
  const std::uint64_t place = find_barrier(self, call, same_place);
  const bool is_first = group.barrier.arrived == 0;
  arrive_at_barrier(self, predicate);
  publish(events::LaneStopped{});
  complete_barrier_if_full(group);
  await_release(self, {call.name, describe_barrier_wait, place});
  return is_first;
}

void end_step(Thread& self, const Call& call, bool predicate, bool same_place) {
  Group& group = *self.group;
  // The group gives way here, and not between its steps, so that a report finds the kernel on the
  // stack.
  if (group.barrier.arrived == 0)
    group.grid->scheduler.park_in_passing({call.name, describe_barrier_wait}, group.live);
  find_barrier(self, call, same_place);
  group.barrier.count(predicate);
}

void run_in_steps(Thread& self) {
  constexpr std::uint32_t ended = UINT32_MAX;
  Group& group = *self.group;
  const Launch& launch = group.grid->launch;
  const unsigned threads = group.grid->group_threads;
  const std::size_t bytes = launch.kernel->saved_bytes;
  group.saved.assign((threads * bytes) + abi::saved_alignment, {});
  std::byte* all = group.saved.data() + (-address_of(group.saved.data()) % abi::saved_alignment);
  const auto run = launch.kernel->run;
  const std::byte* arguments = launch.arguments.data();
  while (group.live != 0) {
    for (unsigned left = threads; left != 0; --left) {
      self.saved = all + (self.number * bytes);
      if (std::memcmp(self.saved, &ended, sizeof ended) != 0) {
        const unsigned arrived = group.barrier.arrived;
        self.left_early = 0;
        self.frame = nullptr;
        shmemlab_poll_countdown = INT32_MAX;
        run(arguments);
        if (group.barrier.arrived == arrived) {
          std::memcpy(self.saved, &ended, sizeof ended);
          --group.live;
          if (self.left_early == 0) group.ran_to_end = self.number;
        }
      }
      if (++self.number == threads) self.number = 0;
      if (++self.thread.x == self.block_size.x)
        self.thread = coordinates(self.number, self.block_size);
    }
    complete_barrier_if_full(group);
    self.last_count = std::bit_cast<std::uint64_t>(group.last_count);
  }
  self.saved = nullptr;
}

// Threads that have ended do not count, as on the hardware.
void complete_barrier_if_full(Group& group) {
  Barrier& open = group.barrier;
  if (open.arrived == 0 || open.arrived != group.live) return;
  if (group.ran_to_end && open.place != 0) {
    report_survivable_by(name_of(group, open.first_thread), open.first_call,
                         Rule::divergent_barrier,
                         fmt::format("{} went past this barrier, to the end of the kernel",
                                     name_in_group(group, *group.ran_to_end)));
  }
  group.last_count = {open.arrived, open.nonzero};
  ++group.barriers_passed;
  open.arrived = 0;
  publish(events::GroupConverged{group});
  for (Wave& wave : group.waves) release(wave, std::exchange(wave.at_barrier, 0));
}

}  // namespace shmemlab::sim::gpu
