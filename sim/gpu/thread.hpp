// A running kernel, and its groups, waves and threads.
//
// A thread has a task only from its start to its end, and a task runs one thread after another
// until one of them must wait. So a kernel costs a stack for each thread that waits, not for each
// that it has.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include <shmemlab/gpu.h>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/process.hpp"
#include "sim/gpu/events.hpp"
#include "sim/gpu/launch.hpp"
#include "src/backend/kernel.hpp"

/// See sim/abi/abi.hpp.
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::GpuThread* shmemlab_gpu_thread;
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::GpuThread shmemlab_gpu_host;
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::FlagReads shmemlab_flag_reads;

namespace shmemlab::sim {

/// Notes that the library has read what may be a flag. The plugin notes the program's volatile and
/// atomic reads.
inline void note_flag_read() { *shmemlab_flag_reads.latest = shmemlab_flag_reads.now; }

}  // namespace shmemlab::sim

namespace shmemlab::sim::gpu {

struct Wave;
struct Group;
struct Grid;

/// One bit for each lane of a wave.
using Lanes = std::uint64_t;

/// The steps of a thread's frames, outermost first; see abi::Frame.
using Position = boost::container::small_vector<std::uint32_t, 20>;

/// A call that a wave or a group makes together, as one of its threads made it.
struct JointCall {
  Call call;
  boost::container::small_vector<Argument, 10> arguments;
  unsigned caller = 0;  ///< The thread's number in its group.
};

struct Thread : abi::GpuThread {
  Task* task = nullptr;
  Group* group = nullptr;
  Wave* wave = nullptr;
  /// In its group, with x running fastest. While it runs rows, this and its wave and lane are those
  /// of the first thread.
  unsigned number = 0;
  unsigned lane = 0;

  // While it waits for its wave.
  const Position* position = nullptr;
  std::uint64_t value = 0;
  /// The visit_of() at which a real backend's library last made it wait.
  std::uint64_t last_pause = 0;

  [[nodiscard]] Lanes bit() const { return Lanes{1} << lane; }
};

/// A live lane that is in none of the waiting sets is running, blocked on its own, or not started.
struct Wave {
  Lanes live = 0;
  Lanes joining = 0;  ///< Waiting for the lanes that are behind them in the program.
  /// The lanes of `joining` that only lock-step holds, and no call of the program's.
  Lanes unasked = 0;
  Lanes gathered = 0;  ///< In a call that all live lanes must make.
  Lanes at_barrier = 0;
  Lanes released = 0;  ///< They resume in lane order: each wakes the next.
  /// The lane that is resuming was relayed to, so the next lane has been woken for it.
  bool relayed = false;
  std::optional<unsigned> ran_to_end;  ///< A thread that ran to the kernel's end.
  const JointCall* call = nullptr;     ///< The call that the gathered lanes make.
  Thread* leader = nullptr;            ///< The lane that carries that call out.
  std::uint64_t result = 0;
  std::uint64_t group_calls = 0;
  std::uint64_t convergences = 0;  ///< Rises whenever lanes come together.
  std::array<Thread*, 64> threads{};
  /// The tasks of `threads`, which saves a load on the barrier's fast path.
  std::array<Task*, 64> tasks{};
  shmemlab_wave_values met{};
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
  unsigned arrived = 0;
  unsigned nonzero = 0;
  Call first_call;
  unsigned first_thread = 0;
  std::uint64_t place = 0;  ///< Zero if the threads may be at different barriers.

  void count(bool predicate) {
    ++arrived;
    if (predicate) ++nonzero;
  }
};

struct SharedMemory {
  const abi::SharedVariable* variable = nullptr;
  std::unique_ptr<std::byte, decltype(&std::free)> memory{nullptr, std::free};
  std::size_t bytes = 0;
};

struct Group {
  Grid* grid = nullptr;
  std::uint64_t number = 0;  ///< In its grid, with x running fastest.
  abi::Extent index;
  std::uint32_t observed_as = 0;  ///< The race detector's number for it.
  std::vector<Wave> waves;
  unsigned live = 0;  ///< Threads that have not ended, started or not.
  std::optional<unsigned> ran_to_end;
  /// The atomic reads that a thread makes before it first gives way. Most threads make fewer.
  std::int32_t free_reads = 0;
  Barrier barrier;
  std::uint64_t barriers_passed = 0;  ///< It counts the barriers inside its joint calls too.
  std::uint64_t last_flag_read = 0;
  shmemlab_barrier_count last_count{};
  std::deque<GroupCall> calls;  ///< Those that some waves have made and others have not.
  std::uint64_t closed_calls = 0;
  /// Its waves have made different calls. The user allows that, so they no longer wait for each
  /// other.
  bool calls_diverged = false;
  std::vector<SharedMemory> shared;
  std::vector<std::byte> saved;    ///< Its threads' states, if they run in steps.
  std::uint64_t library_word = 0;  ///< Shared memory for a real backend's library.
};

/// Where the next thread to start is.
struct Cursor {
  Group* group = nullptr;  ///< Null if every thread of the resident groups has started.
  Wave* wave = nullptr;
  unsigned first_thread = 0;  ///< The thread of the group that started first.
  unsigned number = 0;
  unsigned lane = 0;
  unsigned lanes = 0;
  abi::Extent index;
};

/// One launch, while it runs.
struct Grid {
  const Launch& launch;
  Task& stream;
  Scheduler& scheduler;
  std::uint64_t serial = 0;  ///< Counts the job's launches.
  unsigned group_threads = 0;
  std::uint64_t group_count = 0;
  std::uint64_t share = 0;   ///< The part of the GPU that each resident group takes.
  std::uint64_t window = 0;  ///< The groups that are resident unless more are needed.
  std::uint64_t admitted = 0;
  std::uint64_t finished = 0;
  std::uint64_t finished_at_last_look = 0;
  std::deque<Group> groups;  ///< Resident, or else spare.
  std::vector<Group*> spare;
  Cursor next;
  Task* starter = nullptr;  ///< A ready task that will run the next thread; see keep_starter().
  std::vector<Task*> at_grid_barrier;
  std::uint64_t grid_barriers_passed = 0;
  HappensBeforeToken grid_arrivals;
  /// Released into by all groups at the last grid barrier that was passed.
  HappensBeforeToken grid_barrier;
  std::uint64_t flag_read_before_start = 0;  ///< The PE's last_flag_read when the kernel started.
  bool lock_step = true;
  abi::RowKind row_kind = abi::RowKind::none;  ///< Known once the first thread has run.
};

/// Of the thread or group with this number, with x running fastest.
inline abi::Extent coordinates(std::uint64_t number, abi::Extent size) {
  if (number < size.x) return {static_cast<std::uint32_t>(number), 0, 0};
  return {static_cast<std::uint32_t>(number % size.x),
          static_cast<std::uint32_t>(number / size.x % size.y),
          static_cast<std::uint32_t>(number / size.x / size.y)};
}

inline unsigned number_at(abi::Extent index, abi::Extent size) {
  return index.x + (size.x * (index.y + (size.y * index.z)));
}

/// What host code sees of `warpSize` and its like.
inline constexpr abi::GpuThread& host_view = shmemlab_gpu_host;

inline void enter(Task& task) {
  shmemlab_gpu_thread = task.kernel_thread != nullptr ? task.kernel_thread : &host_view;
  Group* group = task.kernel_thread != nullptr ? task.kernel_thread->group : nullptr;
  shmemlab_flag_reads.latest =
      group != nullptr ? &group->last_flag_read : &task.process->last_flag_read;
}

/// The running kernel thread. `call` is reported if there is none.
Thread& this_thread(const Call& call);

}  // namespace shmemlab::sim::gpu
