#include "sim/engine/predicted_time.hpp"

#include <algorithm>

#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim {
namespace {

/// From a plain store until those who poll it look, and more for each of them.
constexpr Time look_delay{50};
/// Small costs add up to this before the task gives way for them.
constexpr Time least_debt{100};
constexpr Time barrier_cost{10};
/// A loop that has read its own PE's memory this often is taken to wait, and no longer counted.
constexpr std::uint64_t most_local_reads = 2048;
constexpr std::uint64_t most_local_reads_in_crowd = 128;
/// Waves that may wait at once, so that groups overlap as on a GPU.
constexpr std::size_t overlapping_waves = 16384;

bool is_polling(const Task& task) {
  return task.in_turns.is_linked() || task.in_timers.is_linked();
}

bool waits_locally(const Task& self, bool is_crowded) {
  return (self.idleness.only_repeats() && self.idleness.reads_one_address()) ||
         self.idleness.has_spent(is_crowded ? most_local_reads_in_crowd : most_local_reads);
}

}  // namespace

void PredictedTime::work_since(Task& self, FineTime start, FineTime cost) {
  wait_until(self, noise_.finish(self.process->rank, start, cost));
}

void PredictedTime::wait_until(Task& self, FineTime moment) {
  owe_until(self, moment);
  if (scheduler_->frozen() || whole(self.free_at) <= now_ || self.takes_deferral()) return;
  wake_at(self, whole(self.free_at));
  scheduler_->suspend(self, nullptr);
}

void PredictedTime::owe_until(Task& self, FineTime moment) {
  self.free_at = std::max(self.free_at, moment);
}

void PredictedTime::wake_at(Task& task, Time moment) {
  task.state = Task::State::busy;
  busy_.push({moment, ++events_, &task});
}

bool PredictedTime::watch_until(Task& self, const Watch& watch, const Wait& wait, Time deadline) {
  scheduler_->start_watching(self, watch);
  self.deadline = deadline;
  self.timed_out = false;
  watching_.insert(watching_.end(), self);
  scheduler_->suspend(self, &wait);
  return !self.timed_out;
}

void PredictedTime::begin_watching_own_pe(Task& self) {
  watching_own_pe_[&self.process->watchers] = &self;
}

void PredictedTime::end_watching_own_pe(const Task& self) {
  watching_own_pe_.erase(&self.process->watchers);
}

bool PredictedTime::still_watches_own_pe(const Task& self) const {
  return watching_own_pe_.contains(&self.process->watchers);
}

const timing::CallerCosts& PredictedTime::costs_of(const Task& task) const {
  return task.wave != nullptr ? machine_->kernel : machine_->host;
}

void PredictedTime::step(Task& self, bool paid) {
  // A step must take some time, or a loop of them would hold the clock.
  if (!paid) work(self, std::max(costs_of(self).call, FineTime(1)));
  scheduler_->note_progress(self);
}

void PredictedTime::park(Task& self, const Wait& wait, Time /*nominal_cost*/) {
  scheduler_->suspend(self, &wait);
  self.free_at = own_time(self) + barrier_cost;
  if (self.free_at - now_ >= 10 * least_debt) wait_until(self, {});
}

void PredictedTime::poll(Task& self, const Sample& sample, Idleness::Verdict verdict,
                         const Watch& watch, const Wait& wait) {
  if (verdict == Idleness::Verdict::changed && sample.changes_are_news)
    return step(self, sample.paid);
  if (scheduler_->frozen()) return;
  const Time before = now_;
  if (!sample.paid && self.idleness.reads_one_address())
    self.polled = PolledWord(sample.address, sample.bytes);
  pay_for_read(self, sample, verdict == Idleness::Verdict::steady, watch, wait);
  self.polled = {};
  self.last_clock_read += now_ - before;  // Polling is not work that the task measures.
}

void PredictedTime::pay_for_read(Task& self, const Sample& sample, bool steady, const Watch& watch,
                                 const Wait& wait) {
  Scheduler& scheduler = *scheduler_;
  if (!sample.paid) {
    const FineTime reads(static_cast<double>(sample.weight) / Idleness::read_weight);
    self.free_at = own_time(self) +
                   std::max(sample.changes_are_news ? costs_of(self).call : reads, FineTime(1));
  }
  const Time deadline = whole(self.free_at);
  if (scheduler.keeps_focus(self)) {
    now_ = std::max(now_, deadline);
    return;
  }
  const bool is_crowded = watch.watchers.is_crowded();
  const bool waits = steady && (sample.paid ? has_polled_remotely_for_long(self)
                                            : waits_locally(self, is_crowded));
  if (deadline - now_ >= (steady ? Time(1) : least_debt)) {
    const bool was_woken = watch_until(self, watch, wait, deadline);
    self.free_at = {};
    if (waits && was_woken) return;
  } else if (!steady && !sample.paid) {
    scheduler.follow_poll_hint(self);
    scheduler.requeue(self, &wait);
  }
  // In a crowd, a delivery should not have to pass over all who poll other words.
  if (const void* word = self.polled.address(); waits && is_crowded && word != nullptr)
    return wait_as_poller(self, {watch.watchers, word, Watchers::narrow_bytes}, wait);
  if (waits) return wait_as_poller(self, watch, wait);
  note_running(*self.process);
}

// Benchmarks read one remote word again and again, so such a loop is followed for far longer.
bool PredictedTime::has_polled_remotely_for_long(const Task& task) const {
  const Options& options = scheduler_->options();
  const std::uint64_t most = options.poll_budget / 2;
  return task.idleness.has_spent(std::min(most, 16 * most_local_reads)) &&
         task.idleness.has_spent(most / static_cast<std::uint64_t>(options.pes));
}

Time PredictedTime::read_clock(Task& self, const Watch& watch, const Wait& wait) {
  Idleness& idleness = self.idleness;
  // A loop that works or sleeps between its reads measures that, and does not wait for the clock.
  if (own_time(self) - self.last_clock_read > 2 * least_debt &&
      !has_polled_remotely_for_long(self)) {
    idleness.forget_clock_reads();
  }
  if (idleness.record_clock_read(now_) && !scheduler_->frozen()) wait_as_poller(self, watch, wait);
  work(self, std::max(costs_of(self).clock, FineTime(1)));
  if (!idleness.waits_for_clock()) note_running(*self.process);
  if (scheduler_->frozen()) now_ = std::max(now_, whole(self.free_at));
  return self.last_clock_read = now_;
}

// A task that waits for the clock sleeps on a timer, so that its wait overlaps with others' work.
void PredictedTime::wait_as_poller(Task& self, const Watch& watch, const Wait& wait) {
  Scheduler& scheduler = *scheduler_;
  if (!self.idleness.waits_for_clock()) return scheduler.wait_as_poller(self, watch, wait);
  if (scheduler.keeps_focus(self)) return;
  scheduler.start_watching(self, watch);
  self.deadline = later(now_, clock_step(self.idleness.first_clock_read(), Time(1)));
  scheduler.pollers.timers.insert(self);
  scheduler.suspend(self, &wait);
  self.idleness.record_sleep();
}

// A loop may read more than the word that it watches.
void PredictedTime::memory_changed(Watchers& watchers) {
  if (!watching_own_pe_.empty()) {
    if (const auto watcher = watching_own_pe_.extract(&watchers))
      scheduler_->wake(*watcher.mapped());
  }
  if (watchers.shared || !watchers.narrow.empty()) plan_look(watchers);
}

void PredictedTime::note_running(Process& process) {
  scheduler_->pollers.mark_active();
  if (process.exposed || process.watchers.shared) plan_look(process.watchers);
}

void PredictedTime::plan_look(Watchers& watchers) {
  if (std::exchange(watchers.look_planned, true)) return;
  looks_.push({later(now_, look_delay + Time(watchers.last_look_size)), ++events_, &watchers});
}

void PredictedTime::look(Watchers& first) {
  first.look_planned = false;
  const std::size_t woken_unseen = first.pollers_woken_unseen();
  first.last_look_size = 0;
  std::size_t pollers = 0;
  const auto wake_if_polling = [&](Task& task) {
    ++first.last_look_size;
    if (!is_polling(task)) return;
    task.note_others_work();
    if (++pollers <= woken_unseen) return scheduler_->wake(task);
    if (task.polled.may_have_changed()) candidates_.push_back(&task);
  };
  Watchers* each = &first;
  do {
    if (each == &first || each->shared) {
      for (auto task = each->narrow.begin(); task != each->narrow.end();) wake_if_polling(*task++);
      for (auto task = each->wide.begin(); task != each->wide.end();) wake_if_polling(*task++);
    }
    ++first.last_look_size;
    each = first.shared ? each->next_in_node : &first;
  } while (each != &first);
}

bool PredictedTime::wake_candidate() {
  while (!candidates_.empty()) {
    Task& task = *candidates_.front();
    candidates_.pop_front();
    if (task.state != Task::State::suspended || !is_polling(task) ||
        !task.polled.may_have_changed())
      continue;
    scheduler_->wake(task);
    return true;
  }
  return false;
}

// A turn makes its poller busy and then ready again. Enough pollers would so bring on the next
// round for ever, and never be found stuck.
bool PredictedTime::allows_round_while_busy() { return scheduler_->pollers.take_activity(); }

bool PredictedTime::advance() {
  if (wake_candidate()) return true;
  round_is_due_ = round_is_due_ && !scheduler_->pollers.round.empty();
  if (!round_is_due_ && leap_to_next_event()) return true;
  round_is_due_ = true;
  return false;
}

bool PredictedTime::leap_to_next_event() {
  Scheduler& scheduler = *scheduler_;
  BackgroundWork& background = *scheduler.background;
  const Pollers& pollers = scheduler.pollers;
  Time next = background.next_due();
  if (!busy_.empty()) next = std::min(next, busy_.top().when);
  if (!watching_.empty()) next = std::min(next, watching_.begin()->deadline);
  if (!looks_.empty()) next = std::min(next, looks_.top().when);
  if (next == never && !pollers.awaits_fresh_timer()) return false;
  if (has_held_groups_ && scheduler.light_tasks() < overlapping_waves) {
    has_held_groups_ = false;
    if (scheduler.idle_handlers.gpu(IdleState::idle)) return true;
  }
  if (next == never) return false;
  if (!pollers.timers.empty()) next = std::min(next, pollers.timers.begin()->deadline);
  now_ = std::max(now_, next);

  while (background.next_due() <= now_) background.advance();
  while (!looks_.empty() && looks_.top().when <= now_) look(*looks_.pop().subject);
  while (!busy_.empty() && busy_.top().when <= now_) {
    // It may have been killed meanwhile.
    if (Task& task = *busy_.pop().subject; task.state == Task::State::busy)
      scheduler.make_ready(task);
  }
  while (!watching_.empty() && watching_.begin()->deadline <= now_) {
    Task& task = *watching_.begin();
    task.timed_out = true;
    task.leave_wait_queues();
    scheduler.make_ready(task);
  }
  return true;
}

void PredictedTime::pass_idle_time() {
  pass_time_to_first_timer(clock_step(last_progress_, Time(1)));
}

}  // namespace shmemlab::sim
