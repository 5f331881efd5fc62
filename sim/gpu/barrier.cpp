// A work-group's barrier. As on a card it counts waves, whichever of their lanes are active, and
// leaves out those that have ended.

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::gpu {
namespace {

void report_other_barrier(const Group& group, const Call& call, unsigned other,
                          const Call& others_call) {
  const std::string site = backend::describe_site(others_call);
  misuse(call, Rule::divergent_barrier, "{} waits at {}", name_in_group(group, other),
         site == backend::describe_site(call)
             ? "this barrier in another iteration of a loop, or by way of other calls"
             : "another barrier, at " + site);
}

}  // namespace

void report_absence(const Group& group, const Absence& missed, unsigned absent,
                    std::string_view event) {
  const std::string thread = name_in_group(group, absent);
  report_survivable_by(name_of(group, missed.caller), missed.call, missed.rule,
                       missed.rule == Rule::divergent_barrier
                           ? fmt::format("{} went past this barrier, and {}", thread, event)
                           : fmt::format("{} {} without making this call", thread, event));
}

void take_attendance(Wave& self, const Call& call, Rule rule) {
  Absence& absent = self.absent;
  if (const Lanes back = absent.lanes & self.active) {
    report_absence(*self.group, absent, self.first_of(back),
                   fmt::format("reached {}", rule == Rule::divergent_barrier
                                                 ? "a barrier at " + backend::describe_site(call)
                                                 : call_at(call)));
    absent.lanes = 0;
  }
  self.left_early &= ~self.active;
  if (self.active == self.lanes) return;
  // Lanes that have left early already need no place in a report, unless they come back.
  if ((absent.lanes & ~self.left_early) == 0) absent = {0, call, rule, self.thread()};
  absent.lanes = self.lanes & ~self.active;
}

void judge_absent_lanes(Wave& self) {
  if (const Lanes passed = std::exchange(self.absent.lanes, 0) & ~self.left_early)
    report_absence(*self.group, self.absent, self.first_of(passed), "ended");
}

bool barrier(Wave& self, const Call& call, std::uint32_t votes, bool same_place) {
  Group& group = *self.group;
  Scheduler& scheduler = group.grid->scheduler;
  Barrier& open = group.barrier;
  // A group of one wave would keep the processor, and may be waiting for another's plain store.
  constexpr unsigned barriers_a_turn = 256;
  if (open.waiting.empty() && (group.barriers_passed + 1) % barriers_a_turn == 0) scheduler.yield();
  if (!group.calls.empty()) check_no_call_missed(self, self.thread(), "reached a barrier");
  if (same_place) take_attendance(self, call, Rule::divergent_barrier);
  const std::uint64_t position = self.position | 1U;
  const bool is_first = open.waiting.empty();
  if (is_first) {
    open.votes = 0;
    open.first_call = call;
    open.first_thread = self.thread();
    open.position = same_place ? position : 0;
  } else if (same_place && open.position != 0 && open.position != position) {
    report_other_barrier(group, call, open.first_thread, open.first_call);
  }
  open.votes += votes;
  open.waiting.push_back(self.task);
  publish(events::WaveStopped{});
  const std::uint64_t passed = group.barriers_passed;
  complete_barrier_if_full(group);
  if (group.barriers_passed == passed) {
    scheduler.park({call.name, describe_barrier_wait, position});
  } else if (group.live > 1 &&
             (scheduler.policy().controls_every_step || scheduler.chooser().one_in(4))) {
    // Any wave may be the last, so it need not always give way for each order to occur.
    scheduler.park_in_passing({call.name, describe_barrier_wait, position});
  }
  publish(events::WaveResumed{});
  return is_first;
}

void complete_barrier_if_full(Group& group) {
  Barrier& open = group.barrier;
  if (open.waiting.size() != group.live) return;
  if (group.ran_to_end && open.position != 0) {
    report_absence(group, {0, open.first_call, Rule::divergent_barrier, open.first_thread},
                   *group.ran_to_end, "ended");
  }
  group.last_votes = open.votes;
  ++group.barriers_passed;
  publish(events::GroupConverged{group});
  for (Task* task : open.waiting) group.grid->scheduler.wake(*task);
  open.waiting.clear();
}

}  // namespace shmemlab::sim::gpu
