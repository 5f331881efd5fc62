// Sleeps take virtual time only.

#include "sim/libc/sleeps.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "sim/clocks/clocks.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/libc/children.hpp"
#include "sim/libc/system_waits.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Returns the time that is left, which is zero unless a signal came first.
Time sleep_until(const char* call, Time deadline) {
  if (deadline <= scheduler().now()) {
    idle_call(call);
    threads::cancellation_point();
    return Time::zero();
  }
  const auto what = [&] { return std::string(deadline == never ? "for a signal" : "asleep"); };
  // A child may yet send the signal.
  while (deadline == never && has_running_children()) {
    const SystemWaitEnd end = wait_for_system({.call = call,
                                               .what = what,
                                               .is_over = [] { return false; },
                                               .peer = [] { return Peer::outside; },
                                               .timeout = std::chrono::milliseconds(1)});
    if (end == SystemWaitEnd::interrupted) return never;
  }
  WaitEnd end = WaitEnd::woken;
  while (end == WaitEnd::woken) end = block_interruptibly({call, what}, deadline);
  threads::cancellation_point();
  return end == WaitEnd::timed_out ? Time::zero() : std::max(deadline - scheduler().now(), Time(1));
}

int status_of(Time left) { return left == Time::zero() ? 0 : fail_with(EINTR); }

/// No time-out means for ever.
int wait_out(const char* call, const timespec* timeout, timespec* unslept = nullptr) {
  if (timeout != nullptr && !is_valid(*timeout)) return fail_with(EINVAL);
  const Time left = sleep_for(call, timeout != nullptr ? to_duration(*timeout) : never);
  if (unslept != nullptr && left != Time::zero()) *unslept = to_timespec(left);
  return status_of(left);
}

}  // namespace

Time sleep_for(const char* call, Time duration) {
  return sleep_until(call, duration == never ? never : later(scheduler().now(), duration));
}

TemporaryMask::TemporaryMask(const sigset_t* mask) {
  if (mask == nullptr) return;
  before_ = threads::this_thread().properties.blocked_signals;
  ran_handler = set_blocked_signals(mask->__val[0]);
}

TemporaryMask::~TemporaryMask() {
  const int error = errno;
  if (before_) set_blocked_signals(*before_);
  errno = error;
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;
using std::chrono::seconds;

SHMEMLAB_EXPORT unsigned sleep(unsigned duration) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sleep)(duration);
  const Time left = sleep_for(__func__, seconds(duration));
  return static_cast<unsigned>(std::chrono::round<seconds>(left).count());
}

SHMEMLAB_EXPORT int usleep(useconds_t duration) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(usleep)(duration);
  return status_of(sleep_for(__func__, std::chrono::microseconds(duration)));
}

SHMEMLAB_EXPORT int nanosleep(const timespec* duration, timespec* unslept) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(nanosleep)(duration, unslept);
  return duration == nullptr ? fail_with(EFAULT) : wait_out(__func__, duration, unslept);
}

SHMEMLAB_EXPORT int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                    timespec* unslept) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(clock_nanosleep)(clock, flags, time, unslept);
  if (time == nullptr) return EFAULT;
  if (!is_valid(*time)) return EINVAL;
  const int error = errno;
  const int status = (flags & TIMER_ABSTIME) != 0
                         ? status_of(sleep_until(__func__, virtual_deadline(clock, *time)))
                         : wait_out(__func__, time, unslept);
  errno = error;
  return status == 0 ? 0 : EINTR;
}

SHMEMLAB_EXPORT int pause() {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(pause)() : wait_out(__func__, nullptr);
}

SHMEMLAB_EXPORT int sigsuspend(const sigset_t* mask) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigsuspend)(mask);
  const TemporaryMask during_call(mask);
  return during_call.ran_handler ? fail_with(EINTR) : wait_out(__func__, nullptr);
}

SHMEMLAB_EXPORT int sched_yield() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sched_yield)();
  idle_call(__func__);
  return 0;
}
