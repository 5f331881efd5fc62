// Tells the race detector of kernels, and of how their waves and lanes meet.

#include <cstring>

#include "sim/gpu/grid.hpp"
#include "sim/hip/streams.hpp"
#include "sim/observe/session.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::observe {
namespace {

check::WorkgroupId id_of(const gpu::Group& group) { return check::WorkgroupId{group.observed_as}; }

void on_kernel_started(const events::KernelStarted& started) {
  const gpu::Launch& launch = started.grid.launch;
  session->objects.note_change();
  session->send(check::event::Launch{Session::actor(), function_name(launch.kernel->symbol),
                                     launch.grid, launch.block, gpu::host_view.wave_size,
                                     running_task->device, launch.call.site});
}

void on_kernel_ended(const events::KernelEnded& /*ended*/) {
  session->send(check::event::KernelEnd{Session::actor()});
}

void on_shared_allocated(const events::SharedMemoryAllocated& allocated) {
  const auto& [group, shared] = allocated;
  session->inside([&] { session->accesses.shared.begin(allocated.group, allocated.shared); });
  if (!sees_all_writes()) return;
  std::memset(shared.memory, 0, shared.bytes);  // See Accesses::report_if_unwritten().
  session->send(check::event::Allocate{address_of(shared.memory), shared.bytes});
}

void on_group_started(const events::GroupStarted& started) {
  gpu::Group& group = started.group;
  group.observed_as = session->groups.take();
  session->send(check::event::GroupStart{id_of(group), check::Actor{group.grid->stream.observed_as},
                                         group.number});
  for (const gpu::SharedMemory& shared : group.shared) on_shared_allocated({group, shared});
}

void on_group_ended(const events::GroupEnded& ended) {
  session->send(check::event::GroupEnd{id_of(ended.group)});
  session->groups.give_back(ended.group.observed_as);
  for (const gpu::SharedMemory& shared : ended.group.shared) {
    session->accesses.shared.end(shared);
    session->send(check::event::Forget{address_of(shared.memory), shared.bytes});
  }
}

void on_wave_started(const events::WaveStarted& /*started*/) {
  Task& self = *running_task;
  if (self.observed_as == 0) self.observed_as = session->new_actor();
  session->send(
      check::event::WaveStart{Session::actor(), id_of(*self.wave->group), self.wave->number});
}

void on_wave_stopped(const events::WaveStopped& /*stopped*/) {
  session->send(check::event::WaveStop{Session::actor()});
}

void on_wave_resumed(const events::WaveResumed& /*resumed*/) {
  session->send(check::event::WaveResume{Session::actor()});
}

void on_wave_ended(const events::WaveEnded& /*ended*/) {
  on_wave_stopped({});
  session->forget_watched();
}

void on_lanes_met(const events::LanesMet& /*met*/) {
  session->send(check::event::Convergence{Session::actor(), running_task->wave->active, true});
}

void on_wave_converged(const events::WaveConverged& converged) {
  session->send(check::event::Barrier{id_of(*converged.wave.group), converged.wave.number});
}

void on_group_converged(const events::GroupConverged& converged) {
  session->send(check::event::Barrier{id_of(converged.group)});
  session->accesses.shared.pass_barrier(converged.group);
}

void on_group_call(const events::GroupCallProgressed& call) {
  using check::event::GroupCall;
  session->send(GroupCall{Session::actor(), static_cast<GroupCall::Stage>(call.stage)});
}

}  // namespace

void observe_kernels() {
  subscribe(on_kernel_started, on_kernel_ended, on_group_started, on_group_ended, on_wave_started,
            on_wave_stopped, on_wave_resumed, on_wave_ended, on_lanes_met, on_wave_converged,
            on_group_converged, on_group_call, on_shared_allocated);
}

}  // namespace shmemlab::sim::observe
