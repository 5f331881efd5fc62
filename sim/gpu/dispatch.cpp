#include "sim/gpu/dispatch.hpp"

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/wave.hpp"
#include "sim/system/interpose.hpp"
#include "sim/system/memory_use.hpp"

namespace shmemlab::sim::gpu {
namespace {

/// Threads that never wait run this many in a row before other tasks get a turn.
constexpr unsigned threads_a_turn = 4096;
/// A smaller launch runs thread by thread: it takes no time anyway, and a report can then name the
/// exact thread.
constexpr unsigned fewest_threads_for_rows = 16384;
/// Later groups mostly start at their first wave, so that a long grid streams through memory.
constexpr std::uint64_t groups_that_rotate = 512;

/// As can_admit(). It also tells the time model of groups that only the window holds back.
bool asks_to_admit(const Grid& grid) {
  if (can_admit(grid)) return true;
  if (has_room(grid)) grid.scheduler.time().note_held_groups();
  return false;
}

/// `count` is from 1 to 64.
Lanes first_lanes(unsigned count) { return ~Lanes{0} >> (64 - count); }

unsigned lanes_of(const Grid& grid, unsigned wave) {
  return std::min(host_view.wave_size, grid.group_threads - (wave * host_view.wave_size));
}

void move_cursor(Grid& grid, unsigned number) {
  Cursor& next = grid.next;
  const unsigned wave = number / host_view.wave_size;
  next.wave = &next.group->waves[wave];
  next.number = number;
  next.lane = number - (wave * host_view.wave_size);
  next.lanes = lanes_of(grid, wave);
  next.index = coordinates(number, grid.launch.block);
}

/// Waves start in a rotation that the seed picks, so that a missing barrier can show.
void begin_next_wave(Grid& grid) {
  Cursor& next = grid.next;
  const unsigned number = next.number == grid.group_threads ? 0 : next.number;
  if (number == next.first_thread) {
    next.group = nullptr;
  } else {
    move_cursor(grid, number);
  }
}

void admit(Grid& grid) {
  if (grid.spare.empty()) {
    Group& fresh = grid.groups.emplace_back(&grid);
    fresh.waves.resize(align_up(grid.group_threads, host_view.wave_size) / host_view.wave_size);
    grid.spare.push_back(&fresh);
  }
  Group& group = *grid.spare.back();
  grid.spare.pop_back();
  gpu_of(grid).used += grid.share;
  group.number = grid.admitted++;
  group.index = coordinates(group.number, grid.launch.grid);
  group.live = grid.group_threads;
  group.ran_to_end.reset();
  group.barriers_passed = group.closed_calls = group.last_flag_read = 0;
  group.calls.clear();
  group.calls_diverged = false;
  // A policy that controls every step sees every read, and orders the waves itself.
  const bool controlled = grid.scheduler.policy().controls_every_step;
  group.free_reads = controlled ? 0 : (grid.scheduler.chooser().one_in(16) ? 1 : 8);
  unsigned number = 0;
  for (Wave& wave : group.waves) {
    wave.live = first_lanes(lanes_of(grid, number++));
    wave.ran_to_end.reset();
    wave.group_calls = 0;
  }
  const bool rotates =
      !controlled && (group.number < groups_that_rotate || grid.scheduler.chooser().one_in(32));
  const std::size_t first_wave = grid.scheduler.chooser().pick(rotates ? group.waves.size() : 1);
  grid.next.group = &group;
  grid.next.first_thread = static_cast<unsigned>(first_wave) * host_view.wave_size;
  move_cursor(grid, grid.next.first_thread);
  publish(events::GroupStarted{group});
}

void take_next_place(Grid& grid, Thread& self) {
  Cursor& next = grid.next;
  self.wave = next.wave;
  self.number = next.number++;
  self.lane = next.lane++;
  self.wave->threads[self.lane] = &self;
  self.wave->tasks[self.lane] = self.task;
  if (next.lane == next.lanes) {
    begin_next_wave(grid);
  } else if (++next.index.x == self.block_size.x) {
    next.index = coordinates(next.number, self.block_size);
  }
}

/// Makes `self` the next thread to start, if there is one.
bool claim(Grid& grid, Thread& self) {
  Cursor& next = grid.next;
  if (next.group == nullptr) {
    if (!asks_to_admit(grid)) return false;
    admit(grid);
  }
  self.group = next.group;
  shmemlab_flag_reads.latest = &next.group->last_flag_read;
  self.block = next.group->index;
  self.thread = next.index;
  self.left_early = 0;
  self.frame = nullptr;
  take_next_place(grid, self);
  return true;
}

/// Does for the threads before the running one what end_thread() would have, and claims that one.
void leave_row(Thread& self) {
  self.row_end = 0;
  const unsigned number = number_at(self.thread, self.block_size);
  if (number == self.number) return;
  Group& group = *self.group;
  self.wave->threads[self.lane] = nullptr;
  group.live -= number - self.number;
  group.ran_to_end = number - 1;
  Wave* wave = self.wave;
  for (unsigned first = self.number - self.lane; first < number; first += self.wave_size, ++wave) {
    const unsigned lanes = std::min(self.wave_size, number - first);
    wave->live &= ~first_lanes(lanes);
    wave->ran_to_end = first + lanes - 1;
  }
  move_cursor(*group.grid, number);
  take_next_place(*group.grid, self);
}

/// How many threads, from `self` on, can start in order while nobody in their group waits for them.
unsigned threads_in_rows(const Grid& grid, const Thread& self) {
  const unsigned first = grid.next.first_thread;
  const unsigned in_order = (self.number >= first ? grid.group_threads : first) - self.number;
  const unsigned unstarted = in_order + (self.number >= first ? first : 0);
  return self.group->live == unstarted ? in_order : 1;
}

/// Runs up to `count` threads, with no bookkeeping between them. `self` is then the last.
void run_rows(const Launch& launch, Thread& self, unsigned count) {
  const auto run = launch.kernel->run;
  abi::Extent& index = self.thread;
  for (;;) {
    const unsigned first = index.x;
    self.row_end = std::min(self.block_size.x, first + count);
    shmemlab_poll_countdown = self.group->free_reads;
    run(launch.arguments.data());
    if (self.row_end == 0) return;
    count -= index.x + 1 - first;
    if (count == 0 || self.left_early != 0) return leave_row(self);
    self.frame = nullptr;
    if (++index.x != self.block_size.x) continue;
    index.x = 0;
    if (++index.y == self.block_size.y) index = {0, 0, index.z + 1};
  }
}

void end_group(Grid& grid, Group& group) {
  grid.scheduler.note_progress();
  std::uint64_t& last_read = grid.stream.process->last_flag_read;
  last_read = std::max(last_read, group.last_flag_read);
  publish(events::GroupEnded{group});
  grid.spare.push_back(&group);
  Gpu& gpu = gpu_of(grid);
  gpu.used -= grid.share;
  ++tally.finished;
  if (++grid.finished == grid.group_count) grid.scheduler.wake(grid.stream);
  for (Grid* each : gpu.grids) keep_starter(*each);
}

void end_thread(Grid& grid, const Thread& self) {
  Group& group = *self.group;
  Wave& wave = *self.wave;
  if (!group.calls.empty()) check_no_call_missed(self, "ended");
  wave.live &= ~self.bit();
  wave.threads[self.lane] = nullptr;
  if (self.left_early == 0) group.ran_to_end = wave.ran_to_end = self.number;
  if (--group.live == 0) return end_group(grid, group);
  if (group.barrier.arrived != 0) complete_barrier_if_full(group);
  if ((wave.joining | wave.gathered) != 0) settle(wave);
}

void run_threads(Grid& grid, Thread& self) {
  const std::uint64_t suspensions = grid.scheduler.suspensions();
  const bool controlled = grid.scheduler.policy().controls_every_step;
  const auto run = grid.launch.kernel->run;
  const std::byte* arguments = grid.launch.arguments.data();
  const bool may_run_rows = !controlled && !is_observed<events::LaneStarted>() &&
                            grid.group_count * grid.group_threads >= fewest_threads_for_rows;
  bool last_ran_alone = false;
  for (unsigned count = 1; claim(grid, self); ++count) {
    if (grid.starter == nullptr) keep_starter(grid);
    // If every thread calls the emulator, rows are only a cost, so they get one try a wave.
    if (may_run_rows && grid.row_kind != abi::RowKind::none && (self.lane < 2 || !last_ran_alone)) {
      const unsigned first = self.number;
      run_rows(grid.launch, self,
               std::min(threads_in_rows(grid, self), threads_a_turn + 1 - count));
      count += self.number - first;
      last_ran_alone = self.number == first;
    } else {
      if (controlled) grid.scheduler.policy().before_lane(*self.task);
      shmemlab_poll_countdown = self.group->free_reads;
      publish(events::LaneStarted{});
      run(arguments);
      publish(events::LaneEnded{});
      grid.row_kind = self.row_kind;
    }
    end_thread(grid, self);
    // If this thread waited, other tasks have taken over the starting.
    if (grid.scheduler.suspensions() != suspensions || count == threads_a_turn) {
      hand_over(*self.wave, grid);
      break;
    }
  }
}

void run_group(Grid& grid, Thread& self) {
  if (!claim(grid, self)) return;
  self.wave->threads[self.lane] = nullptr;
  grid.next.group = nullptr;
  keep_starter(grid);
  run_in_steps(self);
  end_group(grid, *self.group);
}

/// The body of a grid's starter task; see keep_starter().
void start_threads(Grid& grid) {
  grid.starter = nullptr;
  Task& task = *running_task;
  Thread self{host_view, &task};
  self.block_size = grid.launch.block;
  self.grid_size = grid.launch.grid;
  task.kernel_thread = &self;
  task.run_next_on_poll = &grid.starter;
  enter(task);
  const bool in_steps = grid.launch.kernel->saved_bytes != 0 && grid.scheduler.allows_batching() &&
                        !is_observed<events::LaneStarted>();
  in_steps ? run_group(grid, self) : run_threads(grid, self);
  task.kernel_thread = nullptr;
}

/// Throws UsageError if the stacks of the waiting threads have taken all memory.
void check_memory(const Grid& grid) {
  constexpr std::size_t threads_a_look = 4096;
  static constinit std::size_t next_look = threads_a_look;
  if (grid.scheduler.light_tasks() < next_look) return;
  if (spare_memory() == 0) {
    throw UsageError(
        fmt::format("{} kernel threads wait at once, which is all that this machine's memory "
                    "holds; use smaller grids or fewer PEs, or set {}",
                    next_look, settings::max_resident_groups.name));
  }
  next_look += threads_a_look;
}

}  // namespace

bool keep_starter(Grid& grid) try {
  if (grid.starter != nullptr || (grid.next.group == nullptr && !asks_to_admit(grid))) return false;
  check_memory(grid);
  grid.starter = &grid.scheduler.spawn_light(grid.stream, [&grid] { start_threads(grid); });
  grid.stream.process->tasks.push_back(*grid.starter);
  return true;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

Thread& this_thread(const Call& call) {
  if (!backend::in_kernel())
    fatal_misuse(call, Rule::unsupported, "only a kernel can make this call");
  return *running_task->kernel_thread;
}

}  // namespace shmemlab::sim::gpu

SHMEMLAB_EXPORT void shmemlab_gpu_leave_row() {
  shmemlab::sim::gpu::leave_row(*shmemlab::sim::running_task->kernel_thread);
}
