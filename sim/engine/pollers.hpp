#pragma once

#include <cstdint>

#include "sim/engine/chooser.hpp"
#include "sim/engine/task.hpp"

namespace shmemlab::sim {

/// The suspended tasks that may go on although nobody wakes them, and the judgement that none will.
///
/// When no task is ready they take a *round*: each gets a turn to look at what it waits for. Reads
/// that find nothing new use up the poll budget, and when that is spent the job is stuck.
class Pollers {
 public:
  using Queue = TaskList<&Task::in_turns>;
  using Timers = TaskSet<&Task::in_timers, &Task::deadline>;

  Pollers(Chooser& chooser, std::uint64_t budget, Time longest_time_out)
      : chooser_(chooser), budget_(budget), longest_time_out_(longest_time_out) {}

  /// Some task has made progress, so all that was held against the others is void.
  void note_progress() {
    active_ = true;
    idle_ = {};
  }
  /// Memory may have changed since the last round began.
  void mark_active() { active_ = true; }
  [[nodiscard]] bool take_activity() { return std::exchange(active_, false); }
  void count_park() { ++idle_.parks_since_read; }
  /// A sampled read. Threads that poll in step, with barriers between, use up one budget together.
  void count_read(bool steady) {
    const std::uint64_t parks = std::exchange(idle_.parks_since_read, 0);
    if (steady) idle_.parks += parks;
  }

  void begin_round(bool with_watchers);
  /// A round after one that changed nothing.
  void begin_idle_round();
  /// Returns how many rounds before this one have changed nothing.
  std::uint64_t count_idle_round() { return idle_.rounds++; }
  void forget_idle_rounds() { idle_.rounds = 0; }

  /// Whether the task has made progress lately, and so may store a flag when its timer ends.
  [[nodiscard]] bool is_fresh(const Task& task) const {
    return !task.idleness.has_spent(budget_ / 1024);
  }
  /// Whether the next timer to end is of a task that has not been polling at all.
  [[nodiscard]] bool awaits_fresh_timer() const {
    return !timers.empty() && !timers.begin()->idleness.has_spent(1);
  }
  /// Whether a poller may in truth be working, and has some of its share of the budget left.
  [[nodiscard]] bool may_be_working() const;
  [[nodiscard]] bool are_stuck(Time now);

  /// One poller at a time may have the *focus*: it runs for a whole budget without a switch.
  [[nodiscard]] bool has_focus(const Task& task) const { return &task == idle_.focus; }
  /// For the task that has the focus. Takes it away if its time is over.
  bool keeps_focus(const Task& task, bool interrupted);

  Queue watching;  ///< They go on only if memory changes, but a plain store may change it unseen.
  Queue polling;   ///< They may also give up by themselves.
  Queue round;     ///< Those of both whose turn in this round is still to come.
  /// Their word has changed, but so many poll it that they take turns to look. Only one of them can
  /// win a lock, and waking all at each hand-over would cost the square of their number.
  Queue notified;
  Timers timers;

 private:
  /// What has happened since the last progress.
  struct Idle {
    std::uint64_t rounds = 0;
    std::uint64_t parks = 0;  ///< Between reads that saw no change.
    std::uint64_t parks_since_read = 0;
    Task* focus = nullptr;
    std::uint8_t stuck_verdicts = 0;
    bool gave_last_focus = false;
  };

  void give_focus(Task& poller);

  Chooser& chooser_;
  std::uint64_t budget_;
  Time longest_time_out_;
  bool active_ = false;
  Idle idle_;
  std::uint64_t focus_budget_ = 0;  ///< What the task with the focus has spent when that ends.
};

}  // namespace shmemlab::sim
