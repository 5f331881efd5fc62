#include "sim/libc/system_waits.hpp"

#include <algorithm>
#include <chrono>
#include <list>

#include "sim/clocks/clocks.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/libc/children.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/threads.hpp"

namespace shmemlab::sim::libc {
namespace {

using namespace std::chrono_literals;

/// A wait for another process first holds up the whole job for this long. Most end by then, and so
/// leave the schedule as the seed has it.
constexpr Time first_real_wait = 2s;
/// After that, it looks this often.
constexpr Time look_period = 10ms;

struct SystemWaiter {
  Task* task;
  Peer peer;
};

struct SystemWaits {
  std::list<SystemWaiter> waiters;
  bool keeps_schedule = true;  ///< No wait has outlasted first_real_wait.
  std::optional<Time> stuck_since;
  /// How far virtual time was behind real time when a thread last looked outside, and when that
  /// was.
  Time lag{};
  Time last_look = never;
};

SystemWaits& system_waits() {
  static constinit SystemWaits* all = nullptr;
  if (all == nullptr) all = new SystemWaits;
  return *all;
}

Time real_now() {
  timespec now{};
  SHMEMLAB_SYSTEM(clock_gettime)(CLOCK_MONOTONIC, &now);
  return to_duration(now);
}

void sleep_really(std::span<pollfd> descriptors, Time duration) {
  const timespec timeout = to_timespec(duration);
  SHMEMLAB_SYSTEM(ppoll)(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

/// No other task runs meanwhile. Returns whether the wait is over.
bool wait_really(const SystemWait& wait, Time duration) {
  const Time start = real_now();
  for (Time spent{}; spent < duration && !scheduler().is_interrupted();
       spent = real_now() - start) {
    const Time until_next_look = std::clamp<Time>(spent / 8, 50us, look_period);
    sleep_really(wait.descriptors,
                 std::min(duration - spent, wait.descriptors.empty() ? until_next_look : 1s));
    if (wait.is_over()) return true;
  }
  return false;
}

/// Keeps virtual time from running ahead of another process, whose time-outs would then end early.
bool keep_pace(const SystemWait& wait) {
  SystemWaits& all = system_waits();
  const Time now = scheduler().now();
  const bool follows_a_look = all.last_look != never && now - all.last_look <= first_real_wait;
  const Time ahead = follows_a_look ? all.lag - (real_now() - now) : Time::zero();
  const bool is_over = wait_really(wait, ahead);
  all.lag = real_now() - now;
  all.last_look = now;
  scheduler().note_progress();
  return is_over;
}

SystemWaitEnd look_once(const SystemWait& wait) {
  if (wait.peer() != Peer::outside) {
    idle_call(wait.call);
  } else if (keep_pace(wait)) {
    return SystemWaitEnd::over;
  } else {
    scheduler().step();
  }
  return SystemWaitEnd::timed_out;
}

}  // namespace

Peer peer_of_anyone() { return has_running_children() ? Peer::outside : Peer::unknown; }

SystemWaitEnd wait_for_system(const SystemWait& wait) {
  using enum SystemWaitEnd;
  if (wait.is_over()) return over;
  if (wait.timeout == Time::zero()) return look_once(wait);
  SystemWaits& all = system_waits();
  if (all.keeps_schedule && wait.timeout > look_period && wait.peer() == Peer::outside) {
    if (wait_really(wait, std::min(wait.timeout, first_real_wait))) return over;
    all.keeps_schedule = false;
  }
  const Time deadline = wait.timeout == never ? never : later(scheduler().now(), wait.timeout);
  for (;;) {
    const Peer peer = wait.peer();
    if (peer == Peer::outside && keep_pace(wait)) return over;
    if (scheduler().now() >= deadline) return timed_out;
    const auto entry = all.waiters.insert(all.waiters.end(), {running_task, peer});
    const WaitEnd end = block_interruptibly(
        {wait.call, wait.what},
        peer == Peer::outside ? std::min(deadline, scheduler().now() + look_period) : deadline,
        wait.signals);
    all.waiters.erase(entry);
    threads::cancellation_point();
    if (wait.is_over()) {
      all.stuck_since.reset();
      return over;
    }
    if (end == WaitEnd::interrupted || (end == WaitEnd::restartable && !wait.restarts))
      return interrupted;
  }
}

void recheck_system_waits() {
  for (const SystemWaiter& waiter : system_waits().waiters) scheduler().wake(*waiter.task);
}

bool may_await_other_process() {
  return std::ranges::any_of(system_waits().waiters, [](const SystemWaiter& waiter) {
    return waiter.peer == Peer::unknown && waiter.task->state != Task::State::finished;
  });
}

bool give_other_processes_time() {
  if (!may_await_other_process() || this_job().first_failure) return false;
  std::optional<Time>& since = system_waits().stuck_since;
  if (!since) since = real_now();
  if (real_now() - *since >= std::chrono::seconds(settings::outside_wait.value())) return false;
  sleep_really({}, look_period);
  recheck_system_waits();
  return true;
}

}  // namespace shmemlab::sim::libc
