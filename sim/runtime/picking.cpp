// Which task runs next, when time moves on, and when the job is stuck; see scheduler.hpp.

#include <algorithm>
#include <bit>

#include "sim/runtime/scheduler.hpp"

namespace shmemlab::sim {
namespace {

constexpr Time longest_clock_step = std::chrono::milliseconds(100);
/// While others are ready, watchers and pollers get one turn in this many.
constexpr std::uint64_t picks_a_look = 32;
constexpr std::uint64_t picks_a_standby = 1U << 20U;
constexpr std::uint64_t reads_a_park = 8;
/// More ready tasks than this are a crowd.
constexpr std::size_t crowd = 1024;
constexpr std::size_t cohort = 32;
constexpr std::uint64_t picks_a_cohort = 512;

}  // namespace

Task* Scheduler::pick() {
  Task* preferred = std::exchange(preferred_, nullptr);
  if (preferred != nullptr && preferred->state == Task::State::ready && interrupt_requested_ == 0 &&
      guide() == nullptr) {
    return &take_ready(preferred->ready_position);
  }
  if (in_real_time()) return pick_in_real_time();
  for (;;) {
    if (interrupt_requested_ != 0 && live_tasks_ != 0) {
      outcome_ = Outcome::interrupted;
      return nullptr;
    }
    if (!timers_.empty()) fire_timers();
    if (Task* task = guide() != nullptr ? pick_guided() : nullptr) return task;
    if (!ready_.empty()) return &pick_among_ready();
    round_is_due_ = round_is_due_ && !round_.empty();
    if (timed() && !round_is_due_ && leap_to_next_event()) continue;
    round_is_due_ = true;
    if (background_.pending() != 0 && !timed()) {
      background_.advance();
    } else if (Task* task = take_turn(round_)) {
      return task;
    } else if (!rouse()) {
      outcome_ = live_tasks_ == 0 ? Outcome::finished : Outcome::stuck;
      return nullptr;
    }
  }
}

bool Scheduler::rouse() {
  if (std::exchange(stirred_, false) || has_early_napper()) {
    begin_round(true);
    return true;
  }
  const auto replay_moves_on = [&](IdleState lull) { return in_lull != nullptr && in_lull(lull); };
  if (!awaits_fresh_timer() && ((standby.when_idle != nullptr && standby.when_idle(false)) ||
                                replay_moves_on(IdleState::idle)))
    return true;
  if (is_stuck())
    return (standby.when_stuck != nullptr && standby.when_stuck()) ||
           replay_moves_on(IdleState::stuck);
  pass_time();
  // Watchers can only be waiting for a poller's plain store now, so they look ever more rarely.
  begin_round(std::has_single_bit(++idle_rounds_) || stuck_verdicts_ != 0);
  return true;
}

Task& Scheduler::pick_among_ready() {
  maybe_land();
  if (++picks_ % picks_a_look == 0) {
    if (picks_ % picks_a_standby == 0 && standby.when_idle != nullptr) standby.when_idle(true);
    if (picks_ % picks_a_standby == 0 && in_lull != nullptr) in_lull(IdleState::busy);
    // In a timed run a turn makes its poller ready again, so enough of them would bring on the
    // next round for ever, and rouse() would never judge them.
    if (round_.empty() && (!timed() || std::exchange(stirred_, false))) begin_round(true);
    if (Task* task = take_turn(round_)) return *task;
  }
  if (ready_.size() > crowd && guide() == nullptr) return pick_in_crowd();
  return take_ready(chooser_.pick(ready_.size()));
}

// Each step of a task from anywhere in a crowd would begin with nothing in the cache. So only the
// cohort at the end of the queue runs. The next ones move up as its members block, and now and then
// it changes places with any other.
Task& Scheduler::pick_in_crowd() {
  const std::size_t first = ready_.size() - cohort;
  if (picks_ % picks_a_cohort == 1) {
    const std::size_t other =
        std::min(chooser_.pick((first / cohort) + 1) * cohort, first - cohort);
    for (std::size_t i = 0; i < cohort; ++i) {
      std::swap(ready_[first + i], ready_[other + i]);
      std::swap(ready_[first + i]->ready_position, ready_[other + i]->ready_position);
    }
  }
  __builtin_prefetch(ready_[first - 2]);
  ready_[first - 1]->fiber.prefetch();
  return take_ready(first + chooser_.pick(cohort));
}

bool Scheduler::awaits_fresh_timer() const {
  return !timers_.empty() && !timers_.begin()->idleness.has_spent(1);
}

Task* Scheduler::take_turn(Turns& turns) {
  if (turns.empty()) return nullptr;
  Task& task = turns.front();
  detach(task);
  task.state = Task::State::running;
  if (guide() != nullptr) guide()->impose(task);
  return &task;
}

void Scheduler::fire_timers() {
  while (!timers_.empty() && timers_.begin()->deadline <= now_) {
    Task& task = *timers_.begin();
    task.timed_out = true;
    // A task that has made progress lately may store a flag now. A polling one is left to the
    // watchers' rarer looks.
    const bool fresh = !task.idleness.has_spent(poll_budget_ / 1024);
    stirred_ = stirred_ || fresh;
    if (fresh && timed()) stir(*task.process);
    wake(task);
  }
}

void Scheduler::begin_round(bool with_watchers) {
  round_.splice(round_.end(), polling_);
  if (with_watchers) round_.splice(round_.end(), watching_);
}

void Scheduler::give_focus(Task& poller) {
  focus_ = &poller;
  focus_budget_ = poller.idleness.reads_spent() + poll_budget_;
}

// Each poller gets an equal share of the budget, so that many do not take longer than one. Then one
// of them gets all of it, in case they all run a long loop that does end. Last, everyone looks
// again. But a loop that is getting somewhere has no limit: those take turns at a budget each.
bool Scheduler::is_stuck() {
  if (awaits_fresh_timer()) return false;
  std::vector<Task*> pollers;
  for (Task& task : polling_) pollers.push_back(&task);
  for (Task& task : timers_) pollers.push_back(&task);
  // Threads that poll in step, with barriers between, use up one budget together.
  const bool worn_out = idle_parks_ * reads_a_park >= poll_budget_;
  bool all_exhausted = true;
  std::vector<Task*> long_loops;
  for (Task* task : pollers) {
    Idleness& idleness = task->idleness;
    idleness.exhausted = (worn_out || idleness.has_spent(poll_budget_ / pollers.size())) &&
                         !idleness.may_time_out(now_);
    if (idleness.exhausted && idleness.may_end_by_itself()) {
      idleness.exhausted = false;
      long_loops.push_back(task);
    }
    all_exhausted = all_exhausted && idleness.exhausted;
  }
  if (!long_loops.empty() && !worn_out) give_focus(*long_loops[chooser_.pick(long_loops.size())]);
  if (!all_exhausted) {
    stuck_verdicts_ = 0;
    return false;
  }
  if (worn_out) {
    focus_ = nullptr;
  } else if (!pollers.empty() && !std::exchange(focus_chosen_, true)) {
    give_focus(*pollers[chooser_.pick(pollers.size())]);
  }
  return focus_ == nullptr && ++stuck_verdicts_ > 2;
}

// A loop that reads the clock must see it pass, and not leap over its own deadline and someone
// else's. So the steps start small, and stay a small part of the time that has been waited.
void Scheduler::pass_time() {
  const auto reads_clock = [](const Task& task) { return task.idleness.waits_for_clock(); };
  const Time step = clock_step(last_progress_);
  if (!timed() && std::ranges::any_of(polling_, reads_clock)) {
    now_ += step;
  } else if (!timers_.empty()) {
    const Task& first = *timers_.begin();
    now_ = std::max(reads_clock(first) ? now_ + step : now_, first.deadline);
  }
}

Time Scheduler::clock_step(Time waiting_since) const {
  return std::clamp((now_ - waiting_since) / 256, timed() ? Time(1) : clock_tick,
                    longest_clock_step);
}

}  // namespace shmemlab::sim
