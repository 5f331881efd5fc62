#include "sim/engine/time_model.hpp"

#include <algorithm>

#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim {

void TimeModel::wake_at(Task& task, Time /*moment*/) { scheduler_->make_ready(task); }

bool TimeModel::wait_while_idle() {
  Pollers& pollers = scheduler_->pollers;
  const IdleHandlers& handlers = scheduler_->idle_handlers;
  const auto is_helped = [&](IdleState state) {
    return handlers.gpu(state) || handlers.replay(state);
  };
  if (pollers.take_activity() || scheduler_->policy().wants_another_round()) {
    pollers.begin_round(true);
    return true;
  }
  if (!pollers.awaits_fresh_timer() && is_helped(IdleState::idle)) return true;
  if (pollers.are_stuck(now_)) return is_helped(IdleState::stuck);
  pass_idle_time();
  pollers.begin_idle_round();
  return true;
}

// A loop that reads the clock must see it pass, and not leap over its own deadline and someone
// else's. So the steps start small, and stay a small part of the time that has been waited.
Time TimeModel::clock_step(Time waiting_since, Time least) const {
  constexpr Time longest = std::chrono::milliseconds(100);
  return std::clamp((now_ - waiting_since) / 256, least, longest);
}

void TimeModel::pass_time_to_first_timer(Time clock_step) {
  const Pollers::Timers& timers = scheduler_->pollers.timers;
  if (timers.empty()) return;
  const Task& first = *timers.begin();
  // A watchdog must not expire merely because the work that it watches takes a lock again and
  // again.
  if (first.deadline - now_ > clock_step && scheduler_->pollers.may_be_working()) {
    now_ += clock_step;
    return;
  }
  now_ = std::max(first.idleness.waits_for_clock() ? now_ + clock_step : now_, first.deadline);
}

}  // namespace shmemlab::sim
