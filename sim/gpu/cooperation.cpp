// Calls that a whole wave or group makes; see src/backend/kernel.hpp. The first active lane of a
// wave carries one out, and deals with the other waves. The later lanes only take its result.

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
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

void report_missed_call(const Group& group, const JointCall& joint, unsigned absent,
                        std::string_view event) {
  report_absence(group, {0, joint.call, Rule::divergent_call, joint.caller}, absent, event);
}

void let_waves_diverge(Group& group) {
  group.calls_diverged = true;
  for (GroupCall& call : group.calls) wake_all(call);
}

GroupCall& arrive(Wave& self, const JointCall& joint) {
  Group& group = *self.group;
  const std::size_t position = self.group_calls++ - group.closed_calls;
  if (position < group.calls.size()) {
    if (!group.calls_diverged) check_same(group, joint, group.calls[position].first);
    return group.calls[position];
  }
  if (group.ended || !group.barrier.waiting.empty()) {
    report_missed_call(group, joint, group.ended.value_or(group.barrier.first_thread),
                       group.ended ? "ended" : "reached a barrier");
    let_waves_diverge(group);
  }
  return group.calls.emplace_back(joint);
}

/// Lets the race detector share the wave's clock with its group, or take up the group's.
void converge_alone(const Wave& self) {
  publish(events::WaveStopped{});
  publish(events::WaveConverged{self});
  publish(events::WaveResumed{});
}

std::uint64_t run_for_group(const Group& group, const GroupCall& call, Rendezvous rendezvous,
                            Operation operation) {
  call.arrivals.acquire();
  if (rendezvous == Rendezvous::entry) {
    publish(events::GroupConverged{group});
    publish(events::WaveResumed{});
  }
  if (rendezvous == Rendezvous::exit) publish(events::GroupCallProgressed{CallStage::begun});
  const std::uint64_t result = operation();
  publish(events::GroupCallProgressed{CallStage::done});
  publish(events::WaveStopped{});
  return result;
}

std::uint64_t join_other_waves(Wave& self, const JointCall& joint, Rendezvous rendezvous,
                               Operation operation) {
  Group& group = *self.group;
  converge_alone(self);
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
    group.grid->scheduler.park({joint.call.name, what, self.position});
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
  converge_alone(self);
  return result;
}

}  // namespace

void check_no_call_missed(const Wave& self, unsigned thread, std::string_view event) {
  Group& group = *self.group;
  const std::size_t position = self.group_calls - group.closed_calls;
  if (position >= group.calls.size() || group.calls_diverged) return;
  report_missed_call(group, group.calls[position].first, thread, event);
  let_waves_diverge(group);
}

}  // namespace shmemlab::sim::gpu

namespace shmemlab::backend {

using namespace sim;
using namespace sim::gpu;

bool in_kernel() { return running_task != nullptr && running_task->wave != nullptr; }

std::uint64_t cooperate(const Call& call, Scope scope, Rendezvous rendezvous,
                        std::span<const Argument> arguments,
                        FunctionRef<std::uint64_t()> operation) {
  if (scope == Scope::thread) return operation();
  Wave& self = gpu::this_wave(call);
  LibraryCall& shared = self.call;
  const JointCall joint{call, {arguments.begin(), arguments.end()}, self.thread()};
  if (shared.joint) {
    check_same(*self.group, joint, *shared.joint);
    return shared.result;
  }
  shared.joint = joint;
  if (scope == Scope::group && self.active != self.lanes) {
    const Lanes idle = self.lanes & ~self.active;
    report_missed_call(*self.group, joint, self.first_of(idle),
                       (idle & self.left_early) != 0 ? "ended" : "went on");
  } else {
    take_attendance(self, call, Rule::divergent_call);
  }
  Task& task = *self.task;
  task.deferrals = 0;
  task.callers = scope == Scope::wave ? self.active_count() : self.group->grid->group_threads;
  shared.is_for_all_lanes = true;
  charge([&](const timing::Cluster& machine) { return task.callers * machine.joint; });
  shared.result =
      scope == Scope::wave ? operation() : join_other_waves(self, joint, rendezvous, operation);
  shared.is_for_all_lanes = false;
  task.callers = 1;
  return shared.result;
}

}  // namespace shmemlab::backend
