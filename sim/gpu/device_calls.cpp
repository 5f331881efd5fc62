// What device code calls; see <shmemlab/gpu.h> and sim/abi/abi.hpp.

#include <bit>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/system/interpose.hpp"
#include "sim/system/sanitizer.hpp"

using namespace shmemlab;
using namespace shmemlab::sim;
using namespace shmemlab::sim::gpu;

#define CALLED_AS(name) \
  Call { name, __builtin_return_address(0) }

namespace {

[[gnu::noinline]] void* allocate_shared(gpu::Group& group,
                                        const sim::abi::SharedVariable& variable) try {
  const SharedMemory& shared = group.shared.emplace_back(
      variable, variable.bytes != 0 ? variable.bytes : group.grid->launch.dynamic_shared_bytes);
  publish(events::SharedMemoryAllocated{group, shared});
  return shared.memory;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

constexpr sim::abi::Extent no_thread{0, 0, 0};

}  // namespace

constinit sim::abi::GpuWave shmemlab_gpu_host{.threads = &no_thread};
constinit sim::abi::GpuWave* shmemlab_gpu_wave = &shmemlab_gpu_host;

SHMEMLAB_EXPORT void* shmemlab_gpu_shared(const sim::abi::SharedVariable* variable) {
  gpu::Group& group = *running_task->wave->group;
  for (const SharedMemory& shared : group.shared) {
    // All `extern` arrays are one.
    if (shared.variable == variable || (variable->bytes == 0 && shared.variable->bytes == 0))
      return shared.memory;
  }
  return allocate_shared(group, *variable);
}

void* shmemlab_shared_address(std::uint32_t low_bits) {
  const Call call = CALLED_AS("an instruction on shared memory");
  for (const SharedMemory& shared : gpu::this_wave(call).group->shared) {
    const auto offset =
        static_cast<std::uint32_t>(low_bits - std::bit_cast<std::uintptr_t>(shared.memory));
    if (offset < shared.bytes) return shared.memory + offset;
  }
  fatal_misuse(call, Rule::bad_argument, "its address is in none of the block's shared variables");
}

// On a card the lanes make their call at once. So until the last lane's turn, no other task runs
// unless a lane must wait, and in predicted time each lane starts when the first did.
SHMEMLAB_EXPORT void shmemlab_gpu_begin_call(std::uint32_t lane) {
  Wave& self = gpu::this_wave(CALLED_AS("device code"));
  Task& task = *self.task;
  LibraryCall& call = self.call;
  self.lane = static_cast<std::uint16_t>(lane);
  call.has_paused = false;
  if ((self.active & ((Lanes{1} << lane) - 1)) == 0) {
    ++call.serial;
    call.joint.reset();
    call.began = call.ends = task.free_at;
    publish(events::LanesMet{});
  }
  call.ends = std::max(call.ends, std::exchange(task.free_at, call.began));
  task.deferrals = self.active >> lane == 1 ? 0 : Task::most_deferrals;
}

SHMEMLAB_EXPORT void shmemlab_gpu_end_call() {
  Task& task = *running_task;
  task.deferrals = 0;
  publish(events::LanesMet{});
  if (task.wave->call.ends > task.free_at)
    scheduler().time().wait_until(task, task.wave->call.ends);
}

SHMEMLAB_EXPORT void shmemlab_gpu_guard_frames(const std::byte* frames, std::uint64_t frame_bytes,
                                               const std::uint64_t* zones, std::uint64_t count) {
  if (count == 0) return permit_access(frames, frame_bytes * sim::abi::most_lanes);
  const auto lanes = static_cast<unsigned>(std::bit_width(shmemlab_gpu_wave->lanes));
  for (const std::byte* frame = frames; frame != frames + (lanes * frame_bytes);
       frame += frame_bytes) {
    for (std::uint64_t i = 0; i < count; ++i)
      forbid_access(frame + zones[2 * i], zones[(2 * i) + 1]);
  }
}

SHMEMLAB_EXPORT void shmemlab_gpu_sleep() { count_read("s_sleep", nullptr, 0); }

std::uint32_t shmemlab_gpu_barrier(std::uint32_t votes, int same_place) {
  const Call call = CALLED_AS("__syncthreads");
  Wave& self = gpu::this_wave(call);
  barrier(self, call, votes, same_place != 0);
  return self.group->last_votes;
}

void shmemlab_gpu_grid_barrier() {
  const Call call = CALLED_AS("a grid's sync");
  Wave& self = gpu::this_wave(call);
  Grid& grid = *self.group->grid;
  if (!grid.launch.cooperative) {
    fatal_misuse(call, Rule::bad_argument,
                 "the kernel was not launched with hipLaunchCooperativeKernel");
  }
  if (barrier(self, call, 0, true)) {
    grid.at_grid_barrier.push_back(self.task);
    grid.grid_arrivals.release();
    if (grid.at_grid_barrier.size() == grid.group_count) {
      grid.grid_barrier = std::move(grid.grid_arrivals);
      for (Task* task : std::exchange(grid.at_grid_barrier, {})) scheduler().wake(*task);
    } else {
      const auto what = [] { return std::string("waiting for the other blocks"); };
      scheduler().park({call.name, what});
    }
    grid.grid_barrier.acquire();
  }
  barrier(self, call, 0, false);
}

int shmemlab_gpu_is_cooperative() {
  return gpu::this_wave(CALLED_AS("a grid's is_valid")).group->grid->launch.cooperative ? 1 : 0;
}

std::uint64_t shmemlab_gpu_nanoseconds() {
  return static_cast<std::uint64_t>(read_clock("clock64").count());
}

std::uint64_t shmemlab_gpu_cycles() {
  const __uint128_t nanoseconds = shmemlab_gpu_nanoseconds();
  return static_cast<std::uint64_t>(nanoseconds * scheduler().options().gpu->clock_khz / 1'000'000);
}
