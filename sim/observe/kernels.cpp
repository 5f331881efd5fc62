// Tells the race detector of kernels, and of how their groups, waves and lanes meet.

#include "sim/gpu/thread.hpp"
#include "sim/observe/session.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::observe {
namespace {

check::WorkgroupId id_of(const gpu::Group& group) { return check::WorkgroupId{group.observed_as}; }

void on_kernel_started(const events::KernelStarted& started) {
  const gpu::Launch& launch = started.grid.launch;
  session->send(check::event::Launch{Session::actor(), function_name(launch.kernel->symbol),
                                     launch.grid, launch.block, gpu::host_view.wave_size});
}

void on_kernel_ended(const events::KernelEnded& /*ended*/) {
  session->send(check::event::KernelEnd{Session::actor()});
}

void on_group_started(const events::GroupStarted& started) {
  gpu::Group& group = started.group;
  group.observed_as = session->groups.take();
  session->send(check::event::GroupStart{id_of(group), check::Actor{group.grid->stream.observed_as},
                                         group.number});
}

void on_group_ended(const events::GroupEnded& ended) {
  session->send(check::event::GroupEnd{id_of(ended.group)});
  session->groups.give_back(ended.group.observed_as);
  for (const gpu::SharedMemory& shared : ended.group.shared)
    session->forget(shared.memory.get(), shared.bytes);
}

void on_lane_started(const events::LaneStarted& /*started*/) {
  Task& self = *running_task;
  const gpu::Thread& thread = *self.kernel_thread;
  if (self.observed_as == 0) self.observed_as = session->new_actor();
  session->send(check::event::LaneStart{Session::actor(), id_of(*thread.group), thread.number});
}

void on_lane_stopped(const events::LaneStopped& /*stopped*/) {
  session->send(check::event::LaneStop{Session::actor()});
}

void on_lane_resumed(const events::LaneResumed& /*resumed*/) {
  session->send(check::event::LaneResume{Session::actor()});
}

void on_lane_ended(const events::LaneEnded& /*ended*/) {
  on_lane_stopped({});
  const Stack& stack = running_task->fiber.stack();
  if (std::exchange(session->notes().lent_stack, false)) session->forget(stack.bottom, stack.bytes);
}

void on_wave_converged(const events::WaveConverged& converged) {
  const gpu::Thread& lane = converged.lane;
  session->send(check::event::Barrier{id_of(*lane.group), lane.number / lane.wave_size});
}

void on_group_converged(const events::GroupConverged& converged) {
  session->send(check::event::Barrier{id_of(converged.group)});
}

void on_group_call(const events::GroupCallProgressed& call) {
  using check::event::GroupCall;
  session->send(GroupCall{Session::actor(), static_cast<GroupCall::Stage>(call.stage)});
}

}  // namespace

void observe_kernels() {
  subscribe(on_kernel_started, on_kernel_ended, on_group_started, on_group_ended, on_lane_started,
            on_lane_stopped, on_lane_resumed, on_lane_ended, on_wave_converged, on_group_converged,
            on_group_call);
}

}  // namespace shmemlab::sim::observe
