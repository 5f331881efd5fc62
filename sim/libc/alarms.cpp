// A PE's interval timers, which run on virtual time. One that is set has a thread in its PE, which
// sleeps until it is due.

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "sim/clocks/clocks.hpp"
#include "sim/libc/pe_signals.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim::libc {
namespace {

/// In the order of ITIMER_REAL, ITIMER_VIRTUAL and ITIMER_PROF.
constexpr std::array timer_signals{SIGALRM, SIGVTALRM, SIGPROF};

struct Timer {
  Time deadline = never;
  Time interval{};
  Task* thread = nullptr;
};
using Timers = std::array<Timer, timer_signals.size()>;

Timer& timer_of(int signal) {
  return PerProcess<Timers>::current().at(
      static_cast<std::size_t>(std::ranges::find(timer_signals, signal) - timer_signals.begin()));
}

bool is_timer(int which) {
  return running_task != nullptr && static_cast<std::size_t>(which) < timer_signals.size();
}

int signal_of(int which) { return timer_signals.at(static_cast<std::size_t>(which)); }

void run_timer(int signal) {
  Timer& timer = timer_of(signal);
  const auto what = [] { return std::string("until the timer is due"); };
  while (timer.deadline != never) {
    scheduler().block({"setitimer", what}, timer.deadline);
    if (timer.deadline > scheduler().now()) continue;
    timer.deadline =
        timer.interval == Time::zero() ? never : later(scheduler().now(), timer.interval);
    signal_pe(this_process(), {.si_signo = signal, .si_code = SI_KERNEL});
  }
  timer.thread = nullptr;
}

Time time_left(const Timer& timer) {
  if (timer.deadline == never) return Time::zero();
  return std::max<Time>(timer.deadline - scheduler().now(), std::chrono::microseconds(1));
}

/// A delay of zero stops the timer. Returns what was left of it.
Time set_timer(int signal, Time delay, Time interval) {
  Timer& timer = timer_of(signal);
  const Time left = time_left(timer);
  timer.deadline = delay == Time::zero() ? never : later(scheduler().now(), delay);
  timer.interval = interval;
  if (timer.thread != nullptr) {
    scheduler().wake(*timer.thread);
  } else if (timer.deadline != never) {
    try {
      timer.thread = &spawn_thread([signal] { run_timer(signal); });
    } catch (const UsageError& error) {
      backend::reject_usage(error.what());
    }
  }
  return left;
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;
using std::chrono::microseconds;
using std::chrono::seconds;

SHMEMLAB_EXPORT unsigned alarm(unsigned delay) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(alarm)(delay);
  const Time left = set_timer(SIGALRM, seconds(delay), {});
  return static_cast<unsigned>(std::chrono::ceil<seconds>(left).count());
}

SHMEMLAB_EXPORT useconds_t ualarm(useconds_t delay, useconds_t interval) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(ualarm)(delay, interval);
  const Time left = set_timer(SIGALRM, microseconds(delay), microseconds(interval));
  return static_cast<useconds_t>(left / microseconds(1));
}

SHMEMLAB_EXPORT int getitimer(int which, itimerval* value) noexcept {
  if (!is_timer(which)) return SHMEMLAB_SYSTEM(getitimer)(which, value);
  const Timer& timer = timer_of(signal_of(which));
  *value = {to_timeval(timer.interval), to_timeval(time_left(timer))};
  return 0;
}

SHMEMLAB_EXPORT int setitimer(int which, const itimerval* value, itimerval* old) noexcept {
  if (!is_timer(which)) return SHMEMLAB_SYSTEM(setitimer)(which, value, old);
  const itimerval wanted = value != nullptr ? *value : itimerval{};
  for (const timeval& part : {wanted.it_value, wanted.it_interval}) {
    if (part.tv_sec < 0 || part.tv_usec < 0 || microseconds(part.tv_usec) >= seconds(1)) {
      return fail_with(EINVAL);
    }
  }
  if (old != nullptr) getitimer(which, old);
  set_timer(signal_of(which), to_duration(wanted.it_value), to_duration(wanted.it_interval));
  return 0;
}
