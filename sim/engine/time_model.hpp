#pragma once

#include "sim/engine/task.hpp"
#include "sim/timing/cluster.hpp"

namespace shmemlab::sim {

class Scheduler;

/// Decides what the tasks' actions cost, and how the clock moves: NominalTime, PredictedTime, or
/// the real time of sim/standalone. `self` is always the running task.
class TimeModel {
 public:
  virtual ~TimeModel() = default;

  [[nodiscard]] virtual Time now() const { return now_; }

  // Costs from a machine's description. Only predicted time has one, so the others do nothing.

  /// Others run until the task has done the work that `cost` gives for the machine.
  template <class Cost>
  void charge(Task& self, const Cost& cost) {
    if (machine_ != nullptr) work_since(self, own_time(self), cost(*machine_));
  }
  /// As charge(), for work that the task has done beside all else since `start`.
  template <class Cost>
  void charge_since(Task& self, Time start, const Cost& cost) {
    if (machine_ != nullptr) work_since(self, start, cost(*machine_));
  }
  virtual void wait_until(Task& /*self*/, FineTime /*moment*/) {}
  /// As wait_until(), but the task goes on for now, and pays with its next work or wait.
  virtual void owe_until(Task& /*self*/, FineTime /*moment*/) {}
  /// When all that the task has done so far is paid for.
  [[nodiscard]] FineTime own_time(const Task& self) const {
    return std::max<FineTime>(now_, self.free_at);
  }
  /// Work-groups that are held back could start, and on a GPU they would overlap with the others.
  virtual void note_held_groups() {}
  /// How long a stream's new work waits before it starts.
  virtual Time stream_delay(bool may_be_none) = 0;

  // The model's part of the Scheduler's calls of the same names.

  virtual void step(Task& self, bool paid) = 0;
  virtual void park(Task& self, const Wait& wait, Time nominal_cost) = 0;
  virtual void poll(Task& self, const Sample& sample, Idleness::Verdict verdict, const Watch& watch,
                    const Wait& wait) = 0;
  virtual void share_processor(Task& self, Time taken) = 0;
  virtual Time read_clock(Task& self, const Watch& watch, const Wait& wait) = 0;
  /// Only if it follows_each_task(), as is note_running().
  virtual void memory_changed(Watchers& /*watchers*/) {}
  /// Makes a woken task ready at a later moment.
  virtual void wake_at(Task& task, Time moment);
  /// Counts a small fixed cost that only nominal time has.
  virtual void spend(Time /*cost*/) {}
  /// A thread of the PE runs, and may store what another polls.
  virtual void note_running(Process& /*process*/) {}

  // For picking the next task.

  /// Whether pollers may begin a round of turns although other tasks are ready.
  virtual bool allows_round_while_busy() { return true; }
  /// No task is ready. Makes the next thing happen by itself, and returns false if there is none.
  virtual bool advance() = 0;
  /// The pollers have had their round too. Begins the next, or returns false if the job cannot go
  /// on.
  virtual bool wait_while_idle();

  /// Each task has a clock of its own, so waves cannot share their accounts.
  [[nodiscard]] bool follows_each_task() const { return machine_ != nullptr; }

 protected:
  explicit TimeModel(const timing::Cluster* machine = nullptr) : machine_(machine) {}

  virtual void work_since(Task& /*self*/, FineTime /*start*/, FineTime /*cost*/) {}
  /// Moves the clock when all tasks wait.
  virtual void pass_idle_time() = 0;
  /// How far the clock moves at once for a loop that reads it.
  [[nodiscard]] Time clock_step(Time waiting_since, Time least) const;
  void pass_time_to_first_timer(Time clock_step);

  Scheduler* scheduler_ = nullptr;  ///< Set by the scheduler's constructor.
  const timing::Cluster* machine_;
  Time now_{};
  Time last_progress_{};

  friend class Scheduler;
};

}  // namespace shmemlab::sim
