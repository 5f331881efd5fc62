#pragma once

#include <deque>
#include <unordered_map>

#include "sim/engine/event_queue.hpp"
#include "sim/engine/time_model.hpp"
#include "sim/timing/noise.hpp"

namespace shmemlab::sim {

/// The time of a run with `--machine`: a discrete-event simulation. A task is *busy* until what it
/// has done is paid for.
///
/// The clock stands while any task is ready, and then leaps to the next event: a busy task is done,
/// an operation is delivered, or the watchers of a PE whose threads have run look at their memory.
/// Only when there is no such event do the pollers take their rounds, as in any other run.
class PredictedTime final : public TimeModel {
 public:
  PredictedTime(const timing::Cluster& machine, timing::Noise& noise)
      : TimeModel(&machine), noise_(noise) {}

  /// Others run until the task has done that much work, which noise stretches.
  void work(Task& self, FineTime cost) { work_since(self, own_time(self), cost); }

  /// The task polls the memory. Returns false if the deadline came before it was woken to look.
  bool watch_until(Task& self, const Watch& watch, const Wait& wait, Time deadline);
  /// Beside what else it waits for, the next delivery to its PE wakes the task, and ends this.
  void begin_watching_own_pe(Task& self);
  void end_watching_own_pe(const Task& self);
  [[nodiscard]] bool still_watches_own_pe(const Task& self) const;
  /// Whether its loop is now taken to wait, and its reads are no longer counted.
  [[nodiscard]] bool has_polled_remotely_for_long(const Task& task) const;

  void wait_until(Task& self, FineTime moment) override;
  void owe_until(Task& self, FineTime moment) override;
  void note_held_groups() override { has_held_groups_ = true; }
  Time stream_delay(bool /*may_be_none*/) override { return whole(machine_->gpu.start); }
  void step(Task& self, bool paid) override;
  void park(Task& self, const Wait& wait, Time nominal_cost) override;
  void poll(Task& self, const Sample& sample, Idleness::Verdict verdict, const Watch& watch,
            const Wait& wait) override;
  void share_processor(Task& self, Time taken) override { work(self, taken); }
  Time read_clock(Task& self, const Watch& watch, const Wait& wait) override;
  void memory_changed(Watchers& watchers) override;
  void wake_at(Task& task, Time moment) override;
  void note_running(Process& process) override;
  bool allows_round_while_busy() override;
  bool advance() override;

 private:
  void work_since(Task& self, FineTime start, FineTime cost) override;
  void pass_idle_time() override;
  [[nodiscard]] const timing::CallerCosts& costs_of(const Task& task) const;
  void pay_for_read(Task& self, const Sample& sample, bool steady, const Watch& watch,
                    const Wait& wait);
  void wait_as_poller(Task& self, const Watch& watch, const Wait& wait);
  void plan_look(Watchers& watchers);
  void look(Watchers& first);
  bool wake_candidate();
  bool leap_to_next_event();

  timing::Noise& noise_;
  EventQueue<Timed<Task>> busy_;
  TaskSet<&Task::in_timers, &Task::deadline> watching_;  ///< Those in watch_until().
  std::unordered_map<const Watchers*, Task*> watching_own_pe_;
  EventQueue<Timed<Watchers>> looks_;
  std::uint64_t events_ = 0;
  /// The pollers in a crowd whose words a look has found changed. They run one at a time, since the
  /// first may change the word back, as the winner of a lock does.
  std::deque<Task*> candidates_;
  bool has_held_groups_ = false;
  bool round_is_due_ = false;  ///< All turns of the pollers' round come before time passes.
};

}  // namespace shmemlab::sim
