// Calls that a whole wave or group makes; see src/backend/kernel.hpp. The live lanes of a wave
// gather, and one of them leads: it alone deals with the other waves.

#include <algorithm>
#include <bit>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
#include "sim/gpu/wave.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::gpu {
namespace {

using Operation = FunctionRef<std::uint64_t()>;
using CallStage = events::GroupCallProgressed::Stage;

std::string show(std::uint64_t bits) {
  const auto value = static_cast<std::int64_t>(bits);
  return value >= INT32_MIN && value <= INT32_MAX ? std::to_string(value)
                                                  : fmt::format("{:#x}", bits);
}

void check_same(const Group& group, const JointCall& mine, const JointCall& theirs) {
  if (mine.call.name != theirs.call.name) {
    fatal_misuse(mine.call, Rule::divergent_call, "in its place, {} called {}",
                 name_in_group(group, theirs.caller), call_at(theirs.call));
  }
  const auto [own, other] =
      std::ranges::mismatch(mine.arguments, theirs.arguments, {}, &Argument::bits, &Argument::bits);
  if (own == mine.arguments.end() || other == theirs.arguments.end()) return;
  misuse(mine.call, Rule::divergent_call, "it passed {} = {}, but {} passed {}", own->name,
         show(own->bits), name_in_group(group, theirs.caller), show(other->bits));
}

void wake_all(GroupCall& call) {
  for (Task* task : std::exchange(call.waiting, {})) scheduler().wake(*task);
}

void report_absence(Group& group, const JointCall& joint, unsigned absent, std::string_view event) {
  report_survivable_by(
      name_of(group, joint.caller), joint.call, Rule::divergent_call,
      fmt::format("{} {} without making this call", name_in_group(group, absent), event));
}

void let_waves_diverge(Group& group) {
  group.calls_diverged = true;
  for (GroupCall& call : group.calls) wake_all(call);
}

/// A thread of the group that has ended, if one has.
std::optional<unsigned> first_ended(const Group& group, unsigned wave_size) {
  if (group.live == group.grid->group_threads) return std::nullopt;
  unsigned number = 0;
  while (((group.waves[number / wave_size].live >> (number % wave_size)) & 1U) != 0) ++number;
  return number;
}

GroupCall& arrive(const Thread& self, const JointCall& joint) {
  Group& group = *self.group;
  const std::size_t position = self.wave->group_calls++ - group.closed_calls;
  if (position < group.calls.size()) {
    if (!group.calls_diverged) check_same(group, joint, group.calls[position].first);
    return group.calls[position];
  }
  const std::optional<unsigned> ended = first_ended(group, self.wave_size);
  if (ended || group.barrier.arrived != 0) {
    report_absence(group, joint, ended.value_or(group.barrier.first_thread),
                   ended ? "ended" : "reached a barrier");
    let_waves_diverge(group);
  }
  return group.calls.emplace_back(joint);
}

std::uint64_t run_for_group(const Group& group, const GroupCall& call, Rendezvous rendezvous,
                            Operation operation) {
  call.arrivals.acquire();
  if (rendezvous == Rendezvous::entry) {
    publish(events::GroupConverged{group});
    publish(events::LaneResumed{});
  }
  if (rendezvous == Rendezvous::exit) publish(events::GroupCallProgressed{CallStage::begun});
  const std::uint64_t result = operation();
  publish(events::GroupCallProgressed{CallStage::done});
  publish(events::LaneStopped{});
  return result;
}

std::uint64_t join_other_waves(const Thread& self, const JointCall& joint, Rendezvous rendezvous,
                               Operation operation) {
  Group& group = *self.group;
  GroupCall& call = arrive(self, joint);
  const auto all_here = [&] { return call.arrived == group.waves.size() || group.calls_diverged; };
  const bool runs_at_first = rendezvous == Rendezvous::none || rendezvous == Rendezvous::exit;
  const auto what = [&] {
    return all_here() ? "waiting for the wave that makes the call" : describe_barrier_wait();
  };
  ++call.arrived;
  if (rendezvous == Rendezvous::last) call.arrivals.release();
  for (;;) {
    if (!call.started && (runs_at_first || all_here())) {
      call.started = true;
      if (rendezvous == Rendezvous::entry) ++group.barriers_passed;
      call.result = run_for_group(group, call, rendezvous, operation);
      call.done = true;
    }
    if (rendezvous == Rendezvous::last ||
        (call.done && (rendezvous == Rendezvous::none || all_here())))
      break;
    call.waiting.push_back(self.task);
    group.grid->scheduler.park({joint.call.name, what, place_of(self)});
  }
  wake_all(call);
  const std::uint64_t result = call.result;
  const bool ends_in_barrier = rendezvous == Rendezvous::exit || rendezvous == Rendezvous::entry;
  if (call.departed++ == 0 && ends_in_barrier) {
    ++group.barriers_passed;
    publish(events::GroupCallProgressed{CallStage::all_called});
    publish(events::GroupConverged{group});
  }
  while (!group.calls.empty() && group.calls.front().departed == group.waves.size()) {
    group.calls.pop_front();
    ++group.closed_calls;
  }
  return result;
}

void check_whole_wave(const Thread& leader, const JointCall& joint) {
  const Wave& wave = *leader.wave;
  if (wave.at_barrier != 0) {
    const unsigned absent =
        leader.number - leader.lane + static_cast<unsigned>(std::countr_zero(wave.at_barrier));
    report_absence(*leader.group, joint, absent, "reached a barrier");
  } else if (wave.ran_to_end) {
    report_absence(*leader.group, joint, *wave.ran_to_end, "ended");
  }
}

}  // namespace

void check_no_call_missed(const Thread& self, std::string_view event) {
  Group& group = *self.group;
  const std::size_t position = self.wave->group_calls - group.closed_calls;
  if (position >= group.calls.size() || group.calls_diverged) return;
  report_absence(group, group.calls[position].first, self.number, event);
  let_waves_diverge(group);
}

}  // namespace shmemlab::sim::gpu

namespace shmemlab::backend {

using namespace sim;
using namespace sim::gpu;

bool in_kernel() { return running_task != nullptr && running_task->kernel_thread != nullptr; }

std::uint64_t cooperate(const Call& call, Scope scope, Rendezvous rendezvous,
                        std::span<const Argument> arguments,
                        FunctionRef<std::uint64_t()> operation) {
  if (scope == Scope::thread) return operation();
  Thread& self = gpu::this_thread(call);
  Wave& wave = *self.wave;
  const JointCall joint{call, {arguments.begin(), arguments.end()}, self.number};
  if (wave.gathered == 0) {
    wave.call = &joint;
  } else {
    check_same(*self.group, joint, *wave.call);
  }
  if (!await_all_lanes(self, call)) return wave.result;

  check_whole_wave(self, joint);
  self.task->callers =
      scope == Scope::wave ? static_cast<unsigned>(std::popcount(wave.live)) : self.group->live;
  charge([&](const timing::Cluster& machine) { return self.task->callers * machine.joint; });
  wave.result =
      scope == Scope::wave ? operation() : join_other_waves(self, joint, rendezvous, operation);
  self.task->callers = 1;
  release_gathered(wave);
  return wave.result;
}

}  // namespace shmemlab::backend
