#include "sim/standalone/real_time.hpp"

#include <algorithm>

#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim::standalone {

Time RealTime::read_clock(Task& self, const Watch& watch, const Wait& wait) {
  if (self.idleness.record_clock_read(now_)) scheduler_->wait_as_poller(self, watch, wait);
  return now();
}

bool RealTime::wait_while_idle() {
  if (!scheduler_->pollers.take_activity()) sleep();
  scheduler_->pollers.begin_round(true);
  return true;
}

void RealTime::sleep() {
  using namespace std::chrono_literals;
  Pollers& pollers = scheduler_->pollers;
  const Time deadline = pollers.timers.empty() ? never : pollers.timers.begin()->deadline;
  if (pollers.watching.empty() && pollers.polling.empty()) {
    release_delay_ = {};
    return doorbell_.wait(deadline, true);
  }
  const Time present = now();
  if (present >= release_due_ || release_delay_ == Time{}) {
    // More groups cost memory, and a peer may only be slow, so each release waits twice as long.
    const bool released =
        release_delay_ != Time{} && scheduler_->idle_handlers.gpu(IdleState::busy);
    release_delay_ = std::clamp<Time>(release_delay_ * (released ? 2 : 1), 10ms, 1s);
    release_due_ = present + release_delay_;
    if (released) return;
  }
  if (pollers.count_idle_round() == 0) quiet_since_ = present;
  // Sleeping for a fraction of the time that has been waited adds little to it.
  const Time nap = std::min<Time>((present - quiet_since_) / 16, 1ms);
  doorbell_.wait(std::min(deadline, present + nap), false);
}

}  // namespace shmemlab::sim::standalone
