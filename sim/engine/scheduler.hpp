// Switches between tasks. Its SchedulingPolicy says which ready task runs, and its TimeModel what
// things cost and how the clock moves.
//
// A task that is not running is in one of these conditions:
//  - ready.
//  - blocked: another task, or its timer, wakes it.
//  - watching: it can go on only when some memory changes. A delivery there wakes it. Where plain
//    stores could change the memory too, it also gets a turn now and then to look; see Pollers.
//  - polling: as watching, but it may also give up by itself, so its turns use up a budget.
//  - busy: in predicted time, it pays for what it has done.
#pragma once

#include <csignal>
#include <cstdint>
#include <deque>
#include <vector>

#include "sim/abi/abi.hpp"
#include "sim/engine/pollers.hpp"
#include "sim/engine/ready_queue.hpp"
#include "sim/engine/scheduling_policy.hpp"
#include "sim/engine/time_model.hpp"
#include "sim/launch/options.hpp"
#include "sim/system/record_store.hpp"

/// See sim/abi/abi.hpp.
extern "C" [[gnu::visibility("default")]] std::int32_t shmemlab_poll_countdown;
extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::LoopTurn shmemlab_loop_turned;
extern "C" [[gnu::visibility("default")]] bool shmemlab_guided;

namespace shmemlab::sim {

/// Work that happens by itself between the tasks' steps: the network's deliveries.
class BackgroundWork {
 public:
  virtual ~BackgroundWork() = default;
  /// How many pieces of work may happen at any moment.
  [[nodiscard]] std::size_t untimed() const { return untimed_; }
  /// When the next piece that has a time of its own is due.
  [[nodiscard]] virtual Time next_due() const { return never; }
  virtual void advance() {}

 protected:
  std::size_t untimed_ = 0;
};

enum class IdleState : std::uint8_t {
  busy,  ///< Tasks have been running for long, and may only be spinning.
  idle,  ///< A round of the pollers has changed nothing.
  stuck,
};

/// These hold work back until the job needs it. Each returns whether it has released some.
struct IdleHandlers {
  static bool none(IdleState /*state*/) { return false; }

  bool (*gpu)(IdleState) = none;  ///< Starts more work-groups.
  bool (*replay)(IdleState) =
      none;  ///< Passes over a recorded call that the program does not make.
};

class Scheduler {
 public:
  enum class Outcome : std::uint8_t { finished, stuck, interrupted, stopped };

  /// `enter` is called before a task runs in place of another.
  Scheduler(const Options& options, Chooser& chooser, SchedulingPolicy& policy, TimeModel& time,
            void (*enter)(Task&));

  /// Throws UsageError if there is no room for the stack.
  Task& spawn(Process& process, std::function<void()> body);
  /// A task for a kernel's waves, with the thread-locals of `parent`.
  Task& spawn_light(const Task& parent, std::function<void()> body);
  /// Runs the tasks, on the system thread's own stack.
  Outcome run();

  // The running task's calls.

  /// It has done something that may let others go on.
  void note_progress(Task& self = *running_task);
  /// Notes progress, and perhaps lets others run.
  void step(Task& self = *running_task) { time_.step(self, false); }
  /// As step(), after an operation for which the network has charged the task.
  void paid_step(Task& self) { time_.step(self, true); }
  /// Lets another ready task run first, if there is one.
  void yield() { policy_.yield(*running_task); }
  void yield_to(Task& other);
  /// Returns false if the deadline came before a wake().
  bool block(const Wait& wait, Time deadline = never);
  /// As block(), but waking is no progress: a loop that polls may have a barrier in it.
  void park(const Wait& wait);
  /// As park(), for a task that may go on at once.
  void park_in_passing(const Wait& wait);
  /// A hint: if `task` is ready when the running one stops, it runs next.
  void prefer(Task* task) { preferred_ = task; }
  /// `unannounced` says that the memory may change without memory_changed() being called.
  void watch(const Watch& watch, const Wait& wait, bool unannounced);
  void poll(const Sample& sample, const Watch& watch, const Wait& wait);
  /// Lets others run, in the middle of code that may be either computing or waiting for them.
  void share_processor(Time taken) {
    if (!frozen_) time_.share_processor(*running_task, taken);
  }
  /// Draws the number of volatile reads until the next sample.
  void restart_countdown(Task& self);
  /// `reusable` gives the task's stack and slot to later threads.
  [[noreturn]] void finish(bool reusable);
  /// No other task runs again, and run() returns `stopped` when this one would wait.
  void freeze() { frozen_ = true; }
  /// Makes run() return. It may be called from a signal handler that interrupted the program.
  [[noreturn]] void end(Outcome outcome);

  // Anyone's calls.

  void wake(Task& task);
  /// Holds for each wake() until it is called with zero.
  void wake_no_sooner_than(Time moment) { earliest_wake_ = moment; }
  void kill(Task& task);
  /// Wakes the tasks that watch the bytes, and returns whether there was one.
  bool memory_changed(Watchers& watchers, const void* address, std::size_t bytes);
  /// Safe in a signal handler. run() returns `interrupted` at the next step.
  void request_interrupt() { interrupt_requested_ = 1; }
  [[nodiscard]] bool is_interrupted() const { return interrupt_requested_ != 0; }
  /// Lets run() be called again.
  void cancel_interrupt() { interrupt_requested_ = 0; }
  /// After run(): calls `visitor` on the stack of a task that has started and not finished.
  void visit(Task& task, FunctionRef<void()> visitor);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Chooser& chooser() const { return chooser_; }
  [[nodiscard]] SchedulingPolicy& policy() const { return policy_; }
  [[nodiscard]] TimeModel& time() const { return time_; }
  [[nodiscard]] Time now() const { return time_.now(); }
  [[nodiscard]] bool frozen() const { return frozen_; }
  /// Whether waves may share a wait, since nothing follows each.
  [[nodiscard]] bool allows_batching() const {
    return !policy_.controls_every_step && !time_.follows_each_task();
  }
  /// How often a task has made progress.
  [[nodiscard]] std::uint64_t progress() const { return progress_; }
  /// How often a task has given up the processor.
  [[nodiscard]] std::uint64_t suspensions() const { return suspensions_; }
  [[nodiscard]] std::size_t slots_in_use() const { return threads_.in_use(); }
  [[nodiscard]] std::size_t light_tasks() const { return light_.in_use(); }
  [[nodiscard]] bool has_pollers() const {
    return !pollers.polling.empty() || !pollers.notified.empty() || !pollers.timers.empty();
  }
  [[nodiscard]] bool is_stack(const void* address) const {
    return threads_.stacks.contains(address) || light_.stacks.contains(address);
  }

  // What policies and time models are built from.

  void make_ready(Task& task) {
    ready.add(task);
    if (policy_.controls_every_step) policy_.on_ready(task);
  }
  Task& take_ready(Task& task) {
    ready.remove(task);
    if (policy_.controls_every_step) policy_.on_unready(task);
    return task;
  }
  /// The poller whose turn in the round it is, or null.
  Task* take_turn();
  /// Gives up the processor. The caller has put the running task where it will be found.
  void suspend(Task& self, const Wait* wait);
  /// Gives up the processor, and stays ready.
  void requeue(Task& self, const Wait* wait = nullptr) {
    make_ready(self);
    suspend(self, wait);
  }
  void start_watching(Task& self, const Watch& watch);
  void wait_as_poller(Task& self, const Watch& watch, const Wait& wait);
  void follow_poll_hint(const Task& self) {
    if (self.run_next_on_poll != nullptr) preferred_ = *self.run_next_on_poll;
  }
  [[nodiscard]] bool keeps_focus(const Task& self) {
    return pollers.has_focus(self) && pollers.keeps_focus(self, interrupt_requested_ != 0);
  }

  ReadyQueue ready;
  Pollers pollers;
  BackgroundWork* background = &no_background_;
  IdleHandlers idle_handlers;

 private:
  /// Tasks with one size of stack.
  struct Pool {
    Stacks stacks;
    RecordStore<Task> all;
    std::vector<Task*> spare;

    [[nodiscard]] std::size_t in_use() const { return all.size() - spare.size(); }
  };

  Task& start(Pool& pool, Process& process, std::function<void()> body);
  static void run_body();
  /// Null if run() must return.
  Task* pick();
  void fire_timers();
  void adjust_sampling(Task& self) {
    if (policy_.controls_every_step) policy_.adjust_sampling(self);
  }
  void wake_watchers(Watchers& watchers, std::uintptr_t begin, std::uintptr_t end);
  void switch_away(Task& self, Task* next);
  void serve_visitors(Task& self);

  const Options& options_;
  Chooser& chooser_;
  SchedulingPolicy& policy_;
  TimeModel& time_;
  void (*enter_)(Task&);
  BackgroundWork no_background_;

  Pool threads_;
  Pool light_;
  std::size_t live_tasks_ = 0;
  Fiber root_;
  Outcome outcome_ = Outcome::finished;

  Task* preferred_ = nullptr;
  Time earliest_wake_{};
  std::uint64_t progress_ = 0;
  std::uint64_t suspensions_ = 0;
  bool frozen_ = false;
  volatile std::sig_atomic_t interrupt_requested_ = 0;
  const FunctionRef<void()>* visitor_ = nullptr;
};

/// The scheduler that was made last, for the functions by which a program enters the emulator.
extern Scheduler* the_scheduler;
inline Scheduler& scheduler() { return *the_scheduler; }

/// TimeModel::charge() for the running task.
template <class Cost>
void charge(const Cost& cost) {
  scheduler().time().charge(*running_task, cost);
}

}  // namespace shmemlab::sim
