// A running kernel, and its groups and waves.
//
// A wave has a task only from its start to its end, and a task runs one wave after another until
// one of them must wait. So a kernel costs a stack for each wave that waits, not for each that it
// has.
#pragma once

#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <shmemlab/gpu.h>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/process.hpp"
#include "sim/gpu/events.hpp"
#include "sim/gpu/launch.hpp"
#include "sim/gpu/shared_memory.hpp"
#include "src/backend/kernel.hpp"
#include "src/backend/rule.hpp"

/// See sim/abi/abi.hpp.
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::GpuWave* shmemlab_gpu_wave;
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::GpuWave shmemlab_gpu_host;

namespace shmemlab::sim::gpu {

struct Group;
struct Grid;

using abi::Lanes;

/// A call that a wave or a group makes together, as one of its threads made it.
struct JointCall {
  Call call;
  boost::container::small_vector<Argument, 10> arguments;
  unsigned caller = 0;  ///< The thread's number in its group.
};

/// The active lanes of a wave make a call of the library one after another.
struct LibraryCall {
  std::uint64_t serial = 0;  ///< Counts the calls of the wave's task.
  FineTime began{};
  FineTime ends{};  ///< In predicted time, when the slowest lane so far is done.
  /// If it is a joint call, the first lane has carried it out for all.
  std::optional<JointCall> joint;
  std::uint64_t result = 0;
  bool is_for_all_lanes = false;  ///< The running lane is carrying out a joint call.
  bool has_paused = false;        ///< A real backend's library has made the running lane wait.
};

/// Lanes that were inactive at a barrier or a joint call of their wave. That is misuse, unless they
/// turn out to have left early, as with `return`.
struct Absence {
  Lanes lanes = 0;
  Call call;
  Rule rule{};
  unsigned caller = 0;  ///< A thread that made the call.
};

struct Wave : abi::GpuWave {
  Task* task = nullptr;
  Group* group = nullptr;
  unsigned number = 0;  ///< In its group.
  std::uint64_t group_calls = 0;
  Absence absent;
  LibraryCall call;

  /// The number in its group of a lane's thread, with x running fastest.
  [[nodiscard]] unsigned thread_at(unsigned its_lane) const {
    return (number * wave_size) + its_lane;
  }
  [[nodiscard]] unsigned thread() const { return thread_at(lane); }
  [[nodiscard]] unsigned first_of(Lanes some) const {
    return thread_at(static_cast<unsigned>(std::countr_zero(some)));
  }
  [[nodiscard]] unsigned active_count() const {
    return static_cast<unsigned>(std::popcount(active));
  }
};

struct GroupCall {
  JointCall first;
  std::size_t arrived = 0;  ///< This and `departed` count waves.
  std::size_t departed = 0;
  bool started = false;
  bool done = false;
  std::uint64_t result = 0;
  std::vector<Task*> waiting;
  HappensBeforeToken arrivals;
};

struct Barrier {
  std::vector<Task*> waiting;  ///< The waves that have arrived.
  std::uint32_t votes = 0;
  Call first_call;
  unsigned first_thread = 0;
  std::uint64_t position = 0;  ///< Zero if the waves may be at different barriers.
};

struct Group {
  Grid* grid = nullptr;
  std::uint64_t number = 0;  ///< In its grid, with x running fastest.
  abi::Extent index;
  std::uint32_t observed_as = 0;       ///< The race detector's number for it.
  std::vector<const Wave*> waves;      ///< Null before a wave's start, and after its end.
  unsigned live = 0;                   ///< Waves that have not ended, started or not.
  std::optional<unsigned> ended;       ///< A thread that has ended.
  std::optional<unsigned> ran_to_end;  ///< One that has, and did not leave early.
  /// The atomic reads that a thread makes before it first gives way. Most threads make fewer.
  std::int32_t free_reads = 0;
  Barrier barrier;
  std::uint64_t barriers_passed = 0;  ///< It counts the barriers inside its joint calls too.
  std::uint32_t last_votes = 0;       ///< Of the last barrier that was passed.
  std::deque<GroupCall> calls;        ///< Those that some waves have made and others have not.
  std::uint64_t closed_calls = 0;
  /// Its waves have made different calls. The user allows that, so they no longer wait for each
  /// other.
  bool calls_diverged = false;
  std::vector<SharedMemory> shared;
  std::uint64_t library_word = 0;  ///< Shared memory for a real backend's library.
};

/// Where the next wave to start is.
struct Cursor {
  Group* group = nullptr;  ///< Null if every wave of the resident groups has started.
  unsigned wave = 0;
  unsigned left = 0;  ///< The waves of the group that have not started.
};

/// What the waves with one number have in common, in all groups; see abi::GpuWave.
struct WaveLayout {
  Lanes lanes = 0;
  Lanes row_goes_on = 0;
  unsigned count = 0;  ///< Of its lanes.
  std::array<abi::Extent, abi::most_lanes> threads;
};

/// One of a PE's devices.
struct Gpu {
  std::uint64_t used = 0;  ///< The part of `whole_gpu` that the resident groups take.
  std::vector<Grid*> grids;
};

/// One launch, while it runs.
struct Grid {
  const Launch& launch;
  Task& stream;
  Scheduler& scheduler;
  Gpu& gpu;
  std::uint64_t serial = 0;  ///< Counts the job's launches.
  unsigned group_threads = 0;
  unsigned group_waves = 0;
  std::uint64_t group_count = 0;
  std::vector<WaveLayout> wave_layouts;
  std::uint64_t most_resident = 0;
  std::uint64_t share = 0;   ///< The part of the GPU that each resident group takes.
  std::uint64_t window = 0;  ///< The groups that are resident unless more are needed.
  std::uint64_t admitted = 0;
  abi::Extent next_group{0, 0, 0};  ///< The index of the group that is admitted next.
  std::uint64_t finished = 0;
  std::uint64_t finished_at_last_look = 0;
  std::deque<Group> groups;  ///< Resident, or else spare.
  std::vector<Group*> spare;
  Cursor next;
  Task* starter = nullptr;  ///< A ready task that will run the next wave; see keep_starter().
  std::vector<Task*> at_grid_barrier;
  HappensBeforeToken grid_arrivals;
  /// Released into by all groups at the last grid barrier that was passed.
  HappensBeforeToken grid_barrier;
};

/// Moves on to the index of the next thread or group, with x running fastest.
inline void advance(abi::Extent& index, abi::Extent size) {
  if (++index.x != size.x) return;
  index.x = 0;
  if (++index.y == size.y) index = {0, 0, index.z + 1};
}

/// What host code sees of `warpSize` and its like.
inline constexpr abi::GpuWave& host_view = shmemlab_gpu_host;

inline void enter(Task& task) { shmemlab_gpu_wave = task.wave != nullptr ? task.wave : &host_view; }

/// The running wave. `call` is reported if there is none.
Wave& this_wave(const Call& call);

}  // namespace shmemlab::sim::gpu
