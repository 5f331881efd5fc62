#include "sim/engine/nominal_time.hpp"

#include <algorithm>

#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim {
namespace {

constexpr Time step_cost{100};

}  // namespace

Time NominalTime::stream_delay(bool may_be_none) {
  return scheduler_->policy().stream_delay(may_be_none);
}

void NominalTime::step(Task& self, bool /*paid*/) {
  scheduler_->note_progress(self);
  if (self.takes_deferral()) return;
  spend(step_cost);
  scheduler_->policy().step(self);
}

void NominalTime::park(Task& self, const Wait& wait, Time nominal_cost) {
  spend(nominal_cost);
  scheduler_->suspend(self, &wait);
}

void NominalTime::poll(Task& self, const Sample& sample, Idleness::Verdict verdict,
                       const Watch& watch, const Wait& wait) {
  using Repeat = SchedulingPolicy::Repeat;
  Scheduler& scheduler = *scheduler_;
  spend(Time((sample.weight / Idleness::read_weight) + 1));
  if (verdict == Idleness::Verdict::changed && sample.changes_are_news) return step(self, false);
  const Repeat repeat = verdict == Idleness::Verdict::steady
                            ? scheduler.policy().on_repeated_read(self, sample)
                            : Repeat::give_way;
  if (repeat == Repeat::wait) return scheduler.wait_as_poller(self, watch, wait);
  if (repeat == Repeat::run_on || scheduler.frozen() || scheduler.keeps_focus(self)) return;
  scheduler.follow_poll_hint(self);
  scheduler.requeue(self, &wait);
}

void NominalTime::share_processor(Task& self, Time taken) {
  spend(taken);
  scheduler_->policy().preempt(self);
}

Time NominalTime::read_clock(Task& self, const Watch& watch, const Wait& wait) {
  if (self.idleness.record_clock_read(now_) && !scheduler_->frozen())
    scheduler_->wait_as_poller(self, watch, wait);
  now_ = std::max(now_, self.last_clock_read + clock_tick);
  return self.last_clock_read = now_;
}

// The PEs of a real job run side by side, so a step costs each its share.
void NominalTime::spend(Time cost) {
  spent_ += cost;
  const auto tasks = static_cast<Time::rep>(scheduler_->ready.size() + 1);
  if (spent_.count() < 4 * tasks * step_cost.count()) return;
  now_ += spent_ / tasks;
  spent_ = {};
}

bool NominalTime::advance() {
  BackgroundWork& background = *scheduler_->background;
  if (background.untimed() == 0) return false;
  background.advance();
  return true;
}

void NominalTime::pass_idle_time() {
  const auto reads_clock = [](const Task& task) { return task.idleness.waits_for_clock(); };
  const Time step = clock_step(last_progress_, clock_tick);
  if (std::ranges::none_of(scheduler_->pollers.polling, reads_clock))
    return pass_time_to_first_timer(step);
  now_ += step;
}

}  // namespace shmemlab::sim
