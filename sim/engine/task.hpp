#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "sim/engine/fiber.hpp"
#include "sim/engine/idleness.hpp"
#include "sim/engine/polled_word.hpp"
#include "sim/system/running_task.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim {

struct Actor;
struct Process;
namespace gpu {
struct Wave;
}
namespace tracing {
enum class CallId : std::uint32_t;
struct ReplayThread;
}  // namespace tracing

/// Why a task is not running. It lives on the task's stack, and is put into words only in a report.
struct Wait {
  const char* call = nullptr;  ///< Null for a loop in the program's own code.
  FunctionRef<std::string()> what;
  std::uint64_t place = 0;  ///< Unless it is zero, the same only for tasks with one backtrace.
};

using ListHook =
    boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
using SetHook =
    boost::intrusive::set_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// A thread of a PE, or a wave of one of its kernels.
struct alignas(64) Task {
  enum class State : std::uint8_t { finished, ready, running, suspended, busy };

  /// Enough for any one call of the library that does not wait.
  static constexpr std::uint8_t most_deferrals = 8;

  std::size_t ready_position = 0;
  const Wait* wait = nullptr;
  State state = State::finished;
  bool timed_out = false;
  /// How often it may still keep the processor where it would give way, because other lanes of its
  /// wave have yet to make the same call.
  std::uint8_t deferrals = 0;
  Fiber fiber;
  Process* process = nullptr;
  gpu::Wave* wave = nullptr;
  Actor* actor = nullptr;  ///< Only in a run that follows a schedule.
  /// If this leads to a ready task, that one runs when this task polls, since it may be what is
  /// awaited.
  Task* const* run_next_on_poll = nullptr;
  bool light = false;  ///< It has a wave's stack, and borrows the slot and number of another task.
  std::uint32_t slot = 0;    ///< Reused by later threads; it selects the stack and thread-locals.
  std::uint32_t number = 0;  ///< Within the PE; the main thread is 0.
  int device = 0;            ///< Of the stream whose work or kernel it runs.
  std::uint32_t loaded_batches = 0;  ///< How many of the image's batches have its thread-locals.
  std::uint32_t sampled_reads = 0;   ///< The reads that the poll hook's next call stands for.
  std::uint32_t observed_as = 0;     ///< The race detector's number for it.
  std::uint32_t callers = 1;  ///< The kernel threads for which it makes its present library call.
  tracing::CallId traced_call{};
  const tracing::ReplayThread* replay_thread = nullptr;
  Time deadline{};
  Time last_clock_read{};
  FineTime free_at{};  ///< In predicted time: when all that it has done so far is paid for.
  std::uintptr_t watch_begin = 0;
  std::uintptr_t watch_end = 0;
  PolledWord polled;                     ///< In predicted time, while it polls or watches one word.
  std::uint64_t progress_at_sample = 0;  ///< Scheduler::progress() at its last sampled read.
  Idleness idleness;
  std::function<void()> body;

  ListHook in_process;
  ListHook in_turns;
  ListHook in_wide_watchers;
  SetHook in_narrow_watchers;
  SetHook in_timers;

  /// Says that others are at work although none may have made progress, so that it polls briefly.
  void note_others_work() { progress_at_sample = UINT64_MAX; }

  bool takes_deferral() {
    if (deferrals == 0) return false;
    --deferrals;
    return true;
  }

  void leave_wait_queues() {
    if (in_turns.is_linked()) in_turns.unlink();
    if (in_wide_watchers.is_linked()) in_wide_watchers.unlink();
    if (in_narrow_watchers.is_linked()) in_narrow_watchers.unlink();
    if (in_timers.is_linked()) in_timers.unlink();
  }
};

template <ListHook Task::* hook>
using TaskList = boost::intrusive::list<Task, boost::intrusive::member_hook<Task, ListHook, hook>,
                                        boost::intrusive::constant_time_size<false>>;

template <auto field>
struct KeyOf {
  using type = std::remove_cvref_t<decltype(std::declval<Task>().*field)>;
  const type& operator()(const Task& task) const { return task.*field; }
};

template <SetHook Task::* hook, auto field>
using TaskSet = boost::intrusive::multiset<Task, boost::intrusive::member_hook<Task, SetHook, hook>,
                                           boost::intrusive::key_of_value<KeyOf<field>>,
                                           boost::intrusive::constant_time_size<false>>;

/// The tasks that wait for a change in one PE's memory.
struct Watchers {
  static constexpr std::size_t narrow_bytes = 8;
  TaskSet<&Task::in_narrow_watchers, &Task::watch_begin> narrow;
  TaskList<&Task::in_wide_watchers> wide;
  // For PredictedTime, in which watchers look at their memory soon after a thread has run.
  Watchers* next_in_node = nullptr;  ///< The PEs of a node form a ring.
  std::uint32_t last_look_size = 0;
  bool look_planned = false;
  bool shared = false;  ///< The PE has a pointer into a peer, or a peer into it.

  [[nodiscard]] bool is_crowded() const { return last_look_size > 64; }
  /// Of the pollers that may concern one change, this many are woken whatever their words hold,
  /// since a loop may read other words too. Beyond them, such a loop waits for its turn in a round.
  /// In a crowd, those few are unlikely to be the right ones.
  [[nodiscard]] std::size_t pollers_woken_unseen() const { return is_crowded() ? 1 : 16; }
};

/// Part of a PE's memory, at the addresses that the PE itself uses.
struct Watch {
  Watchers& watchers;
  const void* address = nullptr;
  std::size_t bytes = SIZE_MAX;
};

/// A read that may be one of a polling loop.
struct Sample {
  const void* address = nullptr;
  std::uint64_t value = 0;
  std::uint64_t weight = 0;       ///< Its share of the poll budget; see Idleness.
  bool changes_are_news = false;  ///< The reader cannot have changed the value itself.
  bool paid = false;              ///< The network has charged the reader for it.
  std::size_t bytes = 0;          ///< Zero if it is not known.
};

}  // namespace shmemlab::sim
