// Decides which thread runs, when operations in flight land, and how virtual time passes.
//
// A suspended task is in one of four conditions:
//  - blocked: another task, or its timer, wakes it.
//  - watching: it can go on only when some memory changes. A landing there wakes it. Where plain
//    stores could change the memory too, it also gets a turn now and then to look.
//  - polling: as watching, but it may also give up by itself, so its turns use up a budget.
//  - ready.
// When nothing is ready or in flight, the watchers and pollers take a round of turns. If that
// changes nothing, time moves on. If all have spent their budgets too, the job is stuck.
// A timed run adds a fifth, busy: the task pays for what it has done; see timed.cpp.
#pragma once

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "sim/launch/options.hpp"
#include "sim/runtime/chooser.hpp"
#include "sim/runtime/task.hpp"

/// See sim/abi.hpp.
extern "C" [[gnu::visibility("default")]] std::int32_t shmemlab_poll_countdown;
extern "C" [[gnu::visibility("default")]] bool shmemlab_loop_turned;
extern "C" [[gnu::visibility("default")]] bool shmemlab_guided;

namespace shmemlab::sim {

namespace timing {
struct CallerCosts;
class Noise;
}  // namespace timing

/// Work that happens by itself between the tasks' steps.
class Background {
 public:
  [[nodiscard]] std::size_t pending() const { return pending_; }
  virtual void advance() = 0;
  /// In a timed run: when advance() is to be called next.
  [[nodiscard]] virtual Time next_due() const { return never; }

 protected:
  ~Background() = default;
  std::size_t pending_ = 0;
};

/// Work that is held back until the job needs it. Both return whether they made a task ready.
struct Standby {
  /// Nothing has changed for a while. If `busy`, tasks are still running all the same.
  bool (*when_idle)(bool busy) = nullptr;
  bool (*when_stuck)() = nullptr;
};

/// The rest of a real process. There time is real, and other threads and processes may change any
/// memory at any moment, so the job is never stuck.
class Outside {
 public:
  [[nodiscard]] virtual Time now() const = 0;
  /// A task that another system thread wants woken, or null.
  virtual Task* called_task() = 0;
  /// Gives the processor away at least once, and until a task is called or the deadline has come.
  virtual void rest(Time deadline, bool polling) = 0;

 protected:
  ~Outside() = default;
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
  std::uint64_t weight = 0;
  bool changes_are_news = false;  ///< The reader cannot have changed the value itself.
  bool paid = false;              ///< In a timed run: the reader has spent the time for it.
};

class Scheduler {
 public:
  enum class Outcome : std::uint8_t { finished, stuck, interrupted, stopped };

  /// `enter` is called before a task runs in place of another.
  Scheduler(const Options& options, Chooser& chooser, Background& background, void (*enter)(Task&));

  /// Before run(), for a scheduler in a real process.
  void live_in(Outside& outside) { outside_ = &outside; }

  /// Before run(): from now on time follows the options' machine.
  void start_timing(timing::Noise& noise);

  /// Throws UsageError if there is no room for the stack.
  Task& spawn(Process& process, std::function<void()> body);
  /// A task for kernel threads, with the thread-locals of `parent`.
  Task& spawn_light(const Task& parent, std::function<void()> body);
  /// Runs the tasks, on the system thread's own stack.
  Outcome run();

  // The running task's calls.

  /// It has done something that may let others go on.
  void note_progress();
  /// In a real process: a wait has ended, so the next one may be short.
  void stay_awake() { idle_rounds_ = 0; }
  /// Notes progress, and perhaps lets others run.
  void step();
  /// Under a guide: ends the step, without any progress.
  void pass_point();
  /// Lets another ready task run first, if there is one.
  void yield();
  void yield_to(Task& ready);
  /// Returns false if the deadline came before a wake().
  bool block(const Wait& wait, Time deadline = never);
  /// As block(), but waking is no progress: a loop that polls may have a barrier in it.
  void park(const Wait& wait);
  /// Stands for that many parks of threads that have no tasks, and lets others run.
  void park_in_passing(const Wait& wait, unsigned parks);
  /// Whether relay() may be called.
  [[nodiscard]] bool may_relay(const Task& next, const Task* after) const {
    return allows_relays_ && next.state == Task::State::ready &&
           (after == nullptr || after->state == Task::State::suspended);
  }
  /// As prefer(&next), park() and a wake() of `after`, but quicker. All are lanes of one wave, so
  /// `enter` is not called.
  void relay(Task& self, Task& next, Task* after, const Wait& wait);
  /// If `task` is ready when the running one stops, it runs next.
  void prefer(Task* task) { preferred_ = task; }
  /// `unannounced` says that the memory may change without memory_changed() being called.
  void watch(const Watch& watch, const Wait& wait, bool unannounced);
  void poll(const Sample& sample, const Watch& watch, const Wait& wait);
  /// Lets others run, in the middle of code that may be either computing or waiting for them.
  void share_processor(Time taken);
  /// Each read by one task is later than its last.
  Time read_clock(const Watch& watch, const Wait& wait);
  /// Draws the number of volatile reads until the next sample.
  void restart_countdown();
  /// `reusable` gives the task's stack and slot to later threads.
  [[noreturn]] void finish(bool reusable);
  /// No other task runs again, and run() returns `stopped` when this one would wait.
  void freeze() {
    frozen_ = true;
    allows_relays_ = false;
  }
  [[nodiscard]] bool frozen() const { return frozen_; }
  /// Makes run() return. It may be called from a signal handler that interrupted the program.
  [[noreturn]] void end(Outcome outcome);

  // The running task's calls in a timed run. None of them is progress.

  /// Others run until it has done that much work, which noise stretches. Any run may call it.
  void work(FineTime cost);
  /// As work(), for work that it has done beside all else since `start`.
  void work_since(Time start, FineTime cost);
  void stay_until(FineTime moment);
  /// As stay_until(), but it goes on for now, and pays with its next work or stay.
  static void owe_until(FineTime moment) {
    running_task->free_at = std::max(running_task->free_at, moment);
  }
  [[nodiscard]] FineTime own_time() const;
  /// Holds for each wake() until it is called with zero.
  void wake_no_sooner_than(Time moment) { earliest_wake_ = moment; }
  /// `standby.when_idle` could start more work, which should overlap with that of the others.
  void note_held_back() { groups_held_back_ = true; }

  // Anyone's calls.

  void wake(Task& task);
  void kill(Task& task);
  /// Returns whether that woke a task.
  bool memory_changed(Watchers& watchers, const void* address, std::size_t bytes);
  /// Wakes those of the tasks that get turns to look whom a change concerns. Returns false, and
  /// wakes none, if there are more than `most`.
  bool wake_pollers(std::size_t most, FunctionRef<bool(const Task&)> is_concerned);
  /// Safe in a signal handler. run() returns `interrupted` at the next step.
  void request_interrupt() { interrupt_requested_ = 1; }
  /// After run(): calls `visitor` on the stack of a task that has started and not finished.
  void visit(Task& task, FunctionRef<void()> visitor);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Chooser& chooser() const { return chooser_; }
  [[nodiscard]] Guide* guide() const { return chooser_.guide; }
  /// How often a task has made progress.
  [[nodiscard]] std::uint64_t progress() const { return progress_; }
  [[nodiscard]] bool timed() const { return cluster_ != nullptr; }
  /// Only in a timed run.
  [[nodiscard]] const timing::Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] bool in_real_time() const { return outside_ != nullptr; }
  [[nodiscard]] Time now() const { return in_real_time() ? outside_->now() : now_; }
  [[nodiscard]] std::size_t slots_in_use() const { return threads_.in_use(); }
  [[nodiscard]] bool has_pollers() const { return !polling_.empty() || !timers_.empty(); }
  [[nodiscard]] std::size_t light_tasks() const { return light_.in_use(); }
  /// How often a task has given up the processor.
  [[nodiscard]] std::uint64_t suspensions() const { return suspensions_ + relays_; }
  [[nodiscard]] bool is_stack(const void* address) const {
    return threads_.stacks.contains(address) || light_.stacks.contains(address);
  }

  Standby standby;
  /// `busy` comes now and then while tasks run, since they may only be spinning.
  enum class IdleState : std::uint8_t { busy, idle, stuck };
  /// The job's last resort: a replay's. It returns whether it has moved on.
  bool (*in_lull)(IdleState) = nullptr;

 private:
  using Turns = TaskList<&Task::in_turns>;

  /// Tasks with one size of stack.
  struct Pool {
    Stacks stacks;
    std::deque<Task> all;
    std::vector<Task*> spare;

    [[nodiscard]] std::size_t in_use() const { return all.size() - spare.size(); }
  };

  Task& start(Pool& pool, Process& process, std::function<void()> body);
  static void run_body();
  void make_ready(Task& task);
  Task& take_ready(std::size_t position);
  static void detach(Task& task);
  void start_watching(Task& task, const Watch& watch);
  void prefer_understudy(const Task& task);
  void nap(const Watch& watch, const Wait& wait);
  [[nodiscard]] bool keeps_focus(const Task& task);
  void spend(Time cost);
  void maybe_land();

  /// Gives up the processor. The caller has put the running task where it will be found.
  void suspend(const Wait* wait);
  static void check_stack(const Task& self);
  void switch_away(Task& self, Task* next);
  void serve_visitors(Task& self);
  /// Null if run() must return.
  Task* pick();
  Task* pick_guided();
  [[nodiscard]] bool has_early_napper() const;
  [[nodiscard]] bool skips_sample(const Sample& sample) const;
  void sample_every_read();
  Task* pick_in_real_time();
  void wait_in_real_time();
  /// When no task is ready and nothing is in flight. Returns false if the job cannot go on.
  bool rouse();
  Task& pick_among_ready();
  Task& pick_in_crowd();
  Task* take_turn(Turns& turns);
  [[nodiscard]] bool awaits_fresh_timer() const;
  void fire_timers();
  void begin_round(bool with_watchers);
  void give_focus(Task& poller);
  [[nodiscard]] bool is_stuck();
  void pass_time();
  [[nodiscard]] Time clock_step(Time waiting_since) const;

  // See timed.cpp.
  void make_busy(Task& task, Time deadline);
  [[nodiscard]] const timing::CallerCosts& own_costs() const;
  void step_timed();
  void pay_for_barrier();
  void poll_timed(const Sample& sample, bool steady, const Watch& watch, const Wait& wait);
  [[nodiscard]] std::uint64_t timed_remote_reads() const;
  Time read_clock_timed(const Watch& watch, const Wait& wait);
  void nap_on_timer(const Wait& wait);
  /// A thread of the PE runs now, and may store what another polls.
  void stir(Process& process);
  void plan_look(Watchers& watchers);
  void look(Watchers& first);
  /// Returns false if there is none.
  bool leap_to_next_event();

  const Options& options_;
  Chooser& chooser_;
  Background& background_;
  void (*enter_)(Task&);
  std::uint64_t poll_budget_;
  // Drawn from the seed, so that seeds differ in kind and not only in detail.
  std::size_t steps_a_switch_;
  std::size_t patience_;

  Pool threads_;
  Pool light_;
  std::size_t live_tasks_ = 0;
  Fiber root_;
  Outcome outcome_ = Outcome::finished;

  std::vector<Task*> ready_;
  Turns watching_;
  Turns polling_;
  Turns round_;  ///< Those whose turn in this round is still to come.
  TaskSet<&Task::in_timers, &Task::deadline> timers_;
  Task* preferred_ = nullptr;
  std::uint64_t picks_ = 0;
  std::uint64_t progress_ = 0;
  std::uint64_t suspensions_ = 0;
  std::uint64_t relays_ = 0;  ///< The next park() accounts for them.
  bool allows_relays_ = false;
  std::uint64_t parks_ = 0;       ///< Since the last progress or sample.
  std::uint64_t idle_parks_ = 0;  ///< Since the last progress, between reads that saw no change.

  Time now_{};
  Time spent_{};  ///< Not yet shared out among the tasks that run side by side.
  Time last_progress_{};
  bool stirred_ = false;
  std::uint64_t idle_rounds_ = 0;
  std::uint8_t stuck_verdicts_ = 0;
  bool focus_chosen_ = false;
  Task* focus_ = nullptr;           ///< The poller that may use a whole budget, without a switch.
  std::uint64_t focus_budget_ = 0;  ///< What it has spent when that is over.

  const timing::Cluster* cluster_ = nullptr;
  timing::Noise* noise_ = nullptr;
  TaskSet<&Task::in_timers, &Task::deadline> busy_;  ///< With the pollers that pay for their reads.
  std::multimap<Time, Watchers*> looks_;
  Time earliest_wake_{};
  bool groups_held_back_ = false;
  bool round_is_due_ = false;  ///< All turns of this round come before time passes.

  Outside* outside_ = nullptr;
  Time quiet_since_{};
  Time standby_delay_{};  ///< Zero while nobody polls.
  Time standby_due_{};

  bool frozen_ = false;
  volatile std::sig_atomic_t interrupt_requested_ = 0;
  const FunctionRef<void()>* visitor_ = nullptr;
};

extern Scheduler* the_scheduler;
inline Scheduler& scheduler() { return *the_scheduler; }

// For a stack that has no guard; see Stacks.
inline void Scheduler::check_stack(const Task& self) {
  if (!self.fiber.stack().contains(__builtin_frame_address(0))) std::raise(SIGSEGV);
}

[[gnu::always_inline]] inline void Scheduler::relay(Task& self, Task& next, Task* after,
                                                    const Wait& wait) {
  ++relays_;
  check_stack(self);
  self.state = Task::State::suspended;
  self.wait = &wait;
  if (after != nullptr) {
    after->state = Task::State::ready;
    ready_[after->ready_position = next.ready_position] = after;
    next.state = Task::State::running;
    after->fiber.prefetch();
  } else {
    take_ready(next.ready_position);
  }
  running_task = &next;
  const std::int32_t countdown = shmemlab_poll_countdown;
  const bool turned = shmemlab_loop_turned;
  self.fiber.switch_lightly_to(next.fiber);
  if (visitor_ != nullptr) serve_visitors(self);
  shmemlab_loop_turned = turned;
  shmemlab_poll_countdown = countdown;
  self.wait = nullptr;
}

}  // namespace shmemlab::sim
