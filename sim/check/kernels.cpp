// A wave starts with its kernel's clock, and has no entry in any clock until it makes a release of
// its own. At a barrier, one floor covers all waves of the work-group.

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

void Detector::pass_barrier(WaveBarrier& barrier, const ClockKey& lanes) {
  barrier.arrived.known.tree.raise(lanes, timeline_.now());
  barrier.passed = barrier.arrived;
  barrier.tick = timeline_.advance();
  barrier.has_arrivals = false;
}

// The start of a kernel is a release to the whole system.
void Detector::on(const event::Launch& launch) {
  ActorState& stream = actors_[launch.stream];
  View view{timeline_.publish(stream)};
  history_.launched[stream.id.slot.pe].join(view.known);
  view.released.set_up_to(Scope::system, view.known);
  view.cached_release = new SharedClocks(view.released);
  kernels_[launch.stream] = {{view, view, timeline_.advance()},
                             new ActorLabel(launch),
                             {stream.id.slot.pe, stream.id.slot.number, launch.device}};
}

void Detector::on(const event::KernelEnd& end) {
  ActorState& stream = actors_[end.stream];
  const Kernel kernel = std::exchange(kernels_[end.stream], {});
  stream.view.known.join(kernel.all.arrived.known);
  stream.view.known.tree.raise(progress_key(kernel.slot), timeline_.now());
  stream.tick = timeline_.advance();
}

void Detector::on(const event::GroupStart& start) {
  Kernel& kernel = kernels_[start.stream];
  const ActorLabel& label = *kernel.label;
  Group& group = groups_[start.workgroup];
  group.kernel = &kernel;
  group.first = {start.number, 0, 0};
  group.waves.assign((label.block.volume() + label.wave_size - 1) / label.wave_size,
                     {kernel.all.passed, kernel.all.passed, kernel.all.tick});
}

// The end of a kernel is an acquire too. Nobody reads the kernel's joined clock before then, so one
// floor can already replace the work-groups' entries in it.
void Detector::on(const event::GroupEnd& end) {
  Group& group = groups_[end.workgroup];
  Clock& all = group.kernel->all.arrived.known;
  for (WaveBarrier& wave : group.waves) {
    Clock& known = wave.arrived.known;
    for (const Scope scope : ScopedClocks::all) known.join(wave.arrived.pending[scope]);
    if (known.serial() == group.kernel->all.passed.known.serial()) continue;
    all.tree.raise(progress_key(group.kernel->slot), timeline_.now());
    all.join(known);
  }
  if (!std::exchange(group.has_released, false)) {
    std::vector<bool>& sealed = group.kernel->label->sealed_groups;
    sealed.resize(std::max(sealed.size(), std::size_t{group.first.group()} + 1));
    sealed[group.first.group()] = true;
  }
  group.waves.clear();
  group.deferred.clear();
}

void Detector::on(const event::WaveStart& start) {
  const Group& group = groups_[start.workgroup];
  const Kernel& kernel = *group.kernel;
  ActorState& actor = actors_[start.actor];
  actor.id = {kernel.slot, {group.first.group(), start.wave, 0}};
  actor.tick = actor.started = kernel.all.tick;
  actor.unpublished = actor.has_released = false;
  actor.view = kernel.all.passed;
  actor.base = actor.view.known;
  actor.label = kernel.label;
  actor.workgroup = start.workgroup;
  actor.last_poll = {};
  actor.lock_step.converge({}, true, actor.tick);
  actor.accessed_since_convergence = false;
}

void Detector::on(const event::Convergence& convergence) {
  ActorState& actor = actors_[convergence.actor];
  if (std::exchange(actor.accessed_since_convergence, false)) actor.tick = timeline_.advance();
  actor.lock_step.converge(convergence.lanes, convergence.asked, actor.tick);
}

void Detector::on(const event::WaveStop& stop) {
  const ActorState& actor = actors_[stop.actor];
  Group& group = groups_[actor.workgroup];
  group.has_released = group.has_released || actor.has_released;
  WaveBarrier& wave = group.waves[actor.id.lane.wave()];
  wave.arrived.join(actor.view);
  wave.has_arrivals = true;
}

void Detector::on(const event::WaveResume& resume) {
  ActorState& actor = actors_[resume.actor];
  const WaveBarrier& wave = groups_[actor.workgroup].waves[actor.id.lane.wave()];
  actor.view = wave.passed;
  actor.tick = wave.tick;
  actor.unpublished = actor.accessed_since_convergence = false;
  actor.lock_step.converge({}, true, actor.tick);
}

void Detector::on(const event::Barrier& barrier) {
  Group& group = groups_[barrier.workgroup];
  ClockKey lanes = progress_key(group.kernel->slot);
  lanes /= group.first.group();
  if (barrier.wave) {
    if (WaveBarrier& wave = group.waves[*barrier.wave]; wave.has_arrivals)
      pass_barrier(wave, lanes /= *barrier.wave);
    return;
  }
  WaveBarrier& all = group.waves.front();
  for (const WaveBarrier& wave : std::span(group.waves).subspan(1)) all.arrived.join(wave.arrived);
  pass_barrier(all, lanes);
  std::fill(group.waves.begin() + 1, group.waves.end(), all);
}

// On a card each wave moves a part of the data, as soon as it makes the call.
void Detector::on(const event::GroupCall& call) {
  using Stage = event::GroupCall::Stage;
  ActorState& actor = actors_[call.actor];
  Group& group = groups_[actor.workgroup];
  actor.deferred = call.stage == Stage::begun && group.waves.size() > 1 ? &group.deferred : nullptr;
  if (call.stage == Stage::begun) group.call_began = actor.tick = timeline_.advance();
  if (call.stage != Stage::all_called) return;
  std::erase_if(group.deferred, [&](const auto& entry) {
    const Record& earlier = history_.accesses[entry.second.earlier];
    return earlier.actor == history_.accesses[entry.second.later].actor &&
           earlier.tick >= group.call_began;
  });
  for (const WaveBarrier& wave : group.waves)
    history_.report_deferred(group.deferred, wave.passed.known);
  group.deferred.clear();
}

}  // namespace shmemlab::sim::check
