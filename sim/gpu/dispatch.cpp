#include "sim/gpu/dispatch.hpp"

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/system/memory_use.hpp"

namespace shmemlab::sim::gpu {
namespace {

/// Waves that never wait run this many in a row before other tasks get a turn.
constexpr unsigned waves_a_turn = 64;

/// As can_admit(). It also tells the time model of groups that only the window holds back.
bool asks_to_admit(const Grid& grid) {
  if (can_admit(grid)) return true;
  if (has_room(grid)) grid.scheduler.time().note_held_groups();
  return false;
}

void admit(Grid& grid) {
  if (grid.spare.empty()) {
    Group& fresh = grid.groups.emplace_back(&grid);
    fresh.waves.resize(grid.group_waves);
    grid.spare.push_back(&fresh);
  }
  Group& group = *grid.spare.back();
  grid.spare.pop_back();
  grid.gpu.used += grid.share;
  group.number = grid.admitted++;
  group.index = grid.next_group;
  advance(grid.next_group, grid.launch.grid);
  group.live = grid.group_waves;
  group.ended.reset();
  group.ran_to_end.reset();
  group.barriers_passed = group.closed_calls = 0;
  if (std::exchange(group.calls_diverged, false)) group.calls.clear();
  // A policy that controls every step sees every read, and orders the waves itself. Otherwise they
  // start in a rotation that the seed picks, so that a missing barrier can show.
  const bool controlled = grid.scheduler.policy().controls_every_step;
  Chooser& chooser = grid.scheduler.chooser();
  group.free_reads = controlled ? 0 : (chooser.one_in(16) ? 1 : 8);
  grid.next = {&group, controlled ? 0 : static_cast<unsigned>(chooser.pick(grid.group_waves)),
               grid.group_waves};
  publish(events::GroupStarted{group});
}

/// Makes `self` the next wave to start, if there is one.
bool claim(Grid& grid, Wave& self) {
  Cursor& next = grid.next;
  if (next.group == nullptr) {
    if (!asks_to_admit(grid)) return false;
    admit(grid);
  }
  Group& group = *next.group;
  self.group = &group;
  self.number = next.wave;
  if (++next.wave == grid.group_waves) next.wave = 0;
  if (--next.left == 0) next.group = nullptr;

  group.waves[self.number] = &self;
  const WaveLayout& layout = grid.wave_layouts[self.number];
  self.block = group.index;
  self.threads = layout.threads.data();
  self.row_goes_on = layout.row_goes_on;
  self.active = self.lanes = layout.lanes;
  self.lane = self.later_lanes = 0;
  self.left_early = self.position = self.group_calls = 0;
  self.saturates = false;
  shmemlab_poll_countdown = group.free_reads * static_cast<std::int32_t>(layout.count);
  return true;
}

void end_group(Grid& grid, Group& group) {
  grid.scheduler.note_progress();
  publish(events::GroupEnded{group});
  grid.spare.push_back(&group);
  Gpu& gpu = grid.gpu;
  gpu.used -= grid.share;
  ++tally.finished;
  if (++grid.finished == grid.group_count) grid.scheduler.wake(grid.stream);
  for (Grid* each : gpu.grids) {
    if (each->starter == nullptr) keep_starter(*each);
  }
}

void end_wave(Grid& grid, Wave& self) {
  Group& group = *self.group;
  if (self.absent.lanes != 0) judge_absent_lanes(self);
  if (!group.calls.empty()) check_no_call_missed(self, self.thread_at(0), "ended");
  publish(events::WaveEnded{});
  group.waves[self.number] = nullptr;
  if (--group.live == 0) return end_group(grid, group);
  group.ended = self.thread_at(0);
  if (const Lanes stayed = self.lanes & ~self.left_early) group.ran_to_end = self.first_of(stayed);
  if (!group.barrier.waiting.empty()) complete_barrier_if_full(group);
}

/// The body of a grid's starter task; see keep_starter().
void run_waves(Grid& grid) {
  grid.starter = nullptr;
  Task& task = *running_task;
  Scheduler& scheduler = grid.scheduler;
  Wave self{host_view, &task};
  self.block_size = grid.launch.block;
  self.grid_size = grid.launch.grid;
  task.wave = &self;
  task.fiber.share_float_modes();
  task.run_next_on_poll = &grid.starter;
  enter(task);
  const std::uint64_t suspensions = scheduler.suspensions();
  for (unsigned count = 1; claim(grid, self); ++count) {
    if (grid.starter == nullptr) keep_starter(grid);
    if (scheduler.policy().controls_every_step) scheduler.policy().before_wave(task);
    publish(events::WaveStarted{});
    grid.launch.kernel->run(grid.launch.arguments.data());
    end_wave(grid, self);
    // If this wave waited, other tasks have taken over the starting.
    if (scheduler.suspensions() != suspensions || count == waves_a_turn) break;
  }
  task.wave = nullptr;
}

/// Throws UsageError if the stacks of the waiting waves have taken all memory.
void check_memory(const Grid& grid) {
  constexpr std::size_t waves_a_look = 256;
  static constinit std::size_t next_look = waves_a_look;
  if (grid.scheduler.light_tasks() < next_look) return;
  if (spare_memory() == 0) {
    throw UsageError(
        fmt::format("{} waves of kernel threads wait at once, which is all that this machine's "
                    "memory holds; use smaller grids or fewer PEs, or set {}",
                    next_look, settings::max_resident_groups.name));
  }
  next_look += waves_a_look;
}

}  // namespace

bool keep_starter(Grid& grid) try {
  if (grid.starter != nullptr || (grid.next.group == nullptr && !asks_to_admit(grid))) return false;
  check_memory(grid);
  grid.starter = &grid.scheduler.spawn_light(grid.stream, [&grid] { run_waves(grid); });
  grid.stream.process->tasks.push_back(*grid.starter);
  return true;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

Wave& this_wave(const Call& call) {
  if (!backend::in_kernel())
    fatal_misuse(call, Rule::unsupported, "only a kernel can make this call");
  return *running_task->wave;
}

}  // namespace shmemlab::sim::gpu
