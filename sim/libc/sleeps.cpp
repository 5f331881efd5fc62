// Sleeps take virtual time only.

#include <poll.h>
#include <sched.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "sim/clocks/clocks.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/libc/alarms.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/threads.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Returns the time that is left, which is zero unless an alarm came first.
Time sleep_until(const char* call, Time deadline) {
  if (deadline <= scheduler().now()) {
    idle_call(call);
    threads::cancellation_point();
    return Time::zero();
  }
  const auto what = [&] { return std::string(deadline == never ? "for a signal" : "asleep"); };
  const bool interrupted = block_until_alarm({call, what}, deadline);
  threads::cancellation_point();
  if (!interrupted) return Time::zero();
  return std::max(deadline - scheduler().now(), Time(1));
}

Time sleep_for(const char* call, Time duration) {
  return sleep_until(call, duration == never ? never : later(scheduler().now(), duration));
}

int status_of(Time left) { return left == Time::zero() ? 0 : fail_with(EINTR); }

/// No time-out means for ever.
int wait_out(const char* call, const timespec* timeout, timespec* unslept = nullptr) {
  if (timeout != nullptr && !is_valid(*timeout)) return fail_with(EINVAL);
  const Time left = sleep_for(call, timeout != nullptr ? to_duration(*timeout) : never);
  if (unslept != nullptr && left != Time::zero()) *unslept = to_timespec(left);
  return status_of(left);
}

bool is_only_a_sleep(int count, std::initializer_list<const fd_set*> sets) {
  const auto is_empty = [&](const fd_set* set) {
    for (int descriptor = 0; set != nullptr && descriptor < count; ++descriptor) {
      if (descriptor >= FD_SETSIZE || FD_ISSET(descriptor, set)) return false;
    }
    return true;
  };
  return running_task != nullptr && count >= 0 && std::ranges::all_of(sets, is_empty);
}

}  // namespace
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
  return running_task == nullptr ? SHMEMLAB_SYSTEM(sigsuspend)(mask) : wait_out(__func__, nullptr);
}

SHMEMLAB_EXPORT int select(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                           timeval* timeout) {
  if (!is_only_a_sleep(count, {reads, writes, errors})) {
    return SHMEMLAB_SYSTEM(select)(count, reads, writes, errors, timeout);
  }
  if (timeout == nullptr) return wait_out(__func__, nullptr);
  if (timeout->tv_sec < 0 || timeout->tv_usec < 0) return fail_with(EINVAL);
  const Time left = sleep_for(__func__, to_duration(*timeout));
  *timeout = to_timeval(left);
  return status_of(left);
}

SHMEMLAB_EXPORT int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                            const timespec* timeout, const sigset_t* mask) {
  if (is_only_a_sleep(count, {reads, writes, errors})) return wait_out(__func__, timeout);
  return SHMEMLAB_SYSTEM(pselect)(count, reads, writes, errors, timeout, mask);
}

SHMEMLAB_EXPORT int poll(pollfd* descriptors, nfds_t count, int milliseconds) {
  if (running_task == nullptr || count != 0) {
    return SHMEMLAB_SYSTEM(poll)(descriptors, count, milliseconds);
  }
  const timespec timeout = to_timespec(std::chrono::milliseconds(milliseconds));
  return wait_out(__func__, milliseconds < 0 ? nullptr : &timeout);
}

SHMEMLAB_EXPORT int ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout,
                          const sigset_t* mask) {
  if (running_task != nullptr && count == 0) return wait_out(__func__, timeout);
  return SHMEMLAB_SYSTEM(ppoll)(descriptors, count, timeout, mask);
}

SHMEMLAB_EXPORT int sched_yield() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sched_yield)();
  idle_call(__func__);
  return 0;
}
