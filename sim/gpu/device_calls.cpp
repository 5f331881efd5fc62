// What device code calls; see <shmemlab/gpu.h> and sim/abi/abi.hpp.

#include <cstring>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/wave.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/system/interpose.hpp"
#include "sim/system/sanitizer.hpp"

using namespace shmemlab;
using namespace shmemlab::sim;
using namespace shmemlab::sim::gpu;

#define CALLED_AS(name) \
  Call { name, __builtin_return_address(0) }

namespace {

constinit std::uint64_t read_outside_every_pe = 0;

/// Each variable is a block of its own, so that a memory checker sees an overrun. Without one, some
/// slack keeps a small one harmless, as it is on a card.
[[gnu::noinline]] void* allocate_shared(gpu::Group& group,
                                        const sim::abi::SharedVariable& variable) {
  SharedMemory& shared = group.shared.emplace_back(&variable);
  shared.bytes = variable.bytes != 0 ? variable.bytes : group.grid->launch.dynamic_shared_bytes;
  const std::size_t bytes = shared.bytes + (has_memory_checker() ? 0 : 4 * kib);
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max<std::size_t>(variable.alignment, sim::abi::shared_alignment),
                     bytes) != 0) {
    backend::reject_usage("there is no memory left for a group's shared variables");
  }
  shared.memory.reset(static_cast<std::byte*>(std::memset(memory, 0, bytes)));
  return memory;
}

[[gnu::noinline]] shmemlab_barrier_count full_barrier(const char* name, const void* site,
                                                      int predicate, int same_place) {
  const Call call{name, site};
  Thread& self = gpu::this_thread(call);
  if (self.saved != nullptr) {
    end_step(self, call, predicate != 0, same_place != 0);
  } else {
    barrier(self, call, predicate != 0, same_place != 0);
  }
  return self.group->last_count;
}

[[gnu::noinline]] shmemlab_barrier_count relayed_barrier(Thread& self, const char* name,
                                                         int predicate) {
  arrive_at_barrier(self, predicate != 0);
  relay(self, {name, describe_barrier_wait, self.group->barrier.place});
  return self.group->last_count;
}

}  // namespace

constinit sim::abi::GpuThread shmemlab_gpu_host;
constinit sim::abi::GpuThread* shmemlab_gpu_thread = &shmemlab_gpu_host;
constinit sim::abi::FlagReads shmemlab_flag_reads{&read_outside_every_pe, 0};

SHMEMLAB_EXPORT void* shmemlab_gpu_shared(const sim::abi::SharedVariable* variable) {
  gpu::Group& group = *running_task->kernel_thread->group;
  for (const SharedMemory& shared : group.shared) {
    // All `extern` arrays are one.
    if (shared.variable == variable || (variable->bytes == 0 && shared.variable->bytes == 0))
      return shared.memory.get();
  }
  return allocate_shared(group, *variable);
}

SHMEMLAB_EXPORT void shmemlab_gpu_lock_step() {
  Thread& self = gpu::this_thread(CALLED_AS("device code"));
  if (self.wave->live == self.bit()) return converge_alone(self);
  if (self.group->grid->lock_step) join(self, "lock-step", 0, true);
}

SHMEMLAB_EXPORT void shmemlab_gpu_sleep() { count_read("s_sleep", nullptr, 0); }

std::uint32_t shmemlab_gpu_lane() { return gpu::this_thread(CALLED_AS("__lane_id")).lane; }

const shmemlab_wave_values* shmemlab_gpu_wave_exchange(std::uint64_t value) {
  const Call call = CALLED_AS("a shuffle or vote");
  Thread& self = gpu::this_thread(call);
  join(self, call.name, value, false);
  return &self.wave->met;
}

void shmemlab_gpu_wave_join() {
  const Call call = CALLED_AS("a wave barrier");
  join(gpu::this_thread(call), call.name, 0, false);
}

shmemlab_barrier_count shmemlab_gpu_barrier(int predicate, int same_place) {
  const Call call = CALLED_AS("__syncthreads");
  if (shmemlab_gpu_thread == &host_view)
    return full_barrier(call.name, call.site, predicate, same_place);
  Thread& self = *static_cast<Thread*>(shmemlab_gpu_thread);
  gpu::Group& group = *self.group;
  Barrier& open = group.barrier;
  // Most threads follow another to the same barrier, and are not the last of their wave.
  if (same_place == sim::abi::barrier_in_kernel && open.first_call.site == call.site &&
      open.arrived != 0) {
    if (self.saved != nullptr) {
      open.count(predicate != 0);
      return {};
    }
    if (group.calls.empty() && !is_observed<events::LaneStopped>() && can_relay(*self.wave))
      return relayed_barrier(self, call.name, predicate);
  }
  return full_barrier(call.name, call.site, predicate, same_place);
}

void shmemlab_gpu_grid_barrier() {
  const Call call = CALLED_AS("a grid's sync");
  Thread& self = gpu::this_thread(call);
  Grid& grid = *self.group->grid;
  if (!grid.launch.cooperative) {
    fatal_misuse(call, Rule::bad_argument,
                 "the kernel was not launched with hipLaunchCooperativeKernel");
  }
  if (barrier(self, call, false, true)) {
    grid.at_grid_barrier.push_back(self.task);
    grid.grid_arrivals.release();
    if (grid.at_grid_barrier.size() == grid.group_count) {
      ++grid.grid_barriers_passed;
      grid.grid_barrier = std::move(grid.grid_arrivals);
      for (Task* task : std::exchange(grid.at_grid_barrier, {})) scheduler().wake(*task);
    } else {
      const auto what = [] { return std::string("waiting for the other blocks"); };
      scheduler().park({call.name, what});
    }
    grid.grid_barrier.acquire();
  }
  barrier(self, call, false, false);
}

int shmemlab_gpu_is_cooperative() {
  return gpu::this_thread(CALLED_AS("a grid's is_valid")).group->grid->launch.cooperative ? 1 : 0;
}

std::uint64_t shmemlab_gpu_nanoseconds() {
  return static_cast<std::uint64_t>(read_clock("clock64").count());
}

std::uint64_t shmemlab_gpu_cycles() {
  const __uint128_t nanoseconds = shmemlab_gpu_nanoseconds();
  return static_cast<std::uint64_t>(nanoseconds * scheduler().options().gpu->clock_khz / 1'000'000);
}
