// Semaphores, named ones too. The C library keeps their values; only the waiting is ours.

#include <fmt/core.h>
#include <semaphore.h>

#include <cerrno>

#include "sim/engine/scheduler.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/libc/system_waits.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

/// Whether other processes may use it. The C library notes that after its eight bytes of state.
bool is_shared(const sem_t* semaphore) { return semaphore->__size[sizeof(std::uint64_t)] != 0; }

bool take(sem_t* semaphore) {
  const int saved = errno;
  const bool taken = SHMEMLAB_SYSTEM(sem_trywait)(semaphore) == 0;
  errno = saved;
  if (taken) publish(events::Locked{semaphore});
  return taken;
}

std::string describe_wait(const sem_t* semaphore) {
  return fmt::format("waiting for a post to the semaphore {}", name_object(semaphore));
}

int wait_for_post(const char* call, sem_t* semaphore, std::optional<Time> deadline) {
  if (!deadline) return libc::fail_with(EINVAL);
  count_use(call);
  cancellation_point();
  const auto what = [&] { return describe_wait(semaphore); };
  if (is_shared(semaphore)) {
    using enum libc::SystemWaitEnd;
    const libc::SystemWaitEnd end = libc::wait_for_system(
        {.call = call,
         .what = what,
         .is_over = [&] { return take(semaphore); },
         .peer = [] { return libc::peer_of_anyone(); },
         .timeout =
             *deadline == never ? never : std::max(*deadline - scheduler().now(), Time::zero()),
         .restarts = true});
    return end == over ? 0 : libc::fail_with(end == timed_out ? ETIMEDOUT : EINTR);
  }
  while (!take(semaphore)) {
    const WakeReason reason =
        wait_at(semaphore, {call, what}, {.deadline = *deadline, .cancellable = true});
    if (reason == WakeReason::cancelled) cancellation_point();
    if (reason == WakeReason::timed_out) return libc::fail_with(ETIMEDOUT);
  }
  return 0;
}

}  // namespace

SHMEMLAB_EXPORT int sem_wait(sem_t* semaphore) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sem_wait)(semaphore);
  return wait_for_post(__func__, semaphore, never);
}

SHMEMLAB_EXPORT int sem_timedwait(sem_t* semaphore, const timespec* time) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sem_timedwait)(semaphore, time);
  return wait_for_post(__func__, semaphore, deadline_of(CLOCK_REALTIME, time));
}

SHMEMLAB_EXPORT int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sem_clockwait)(semaphore, clock, time);
  return wait_for_post(__func__, semaphore, deadline_of(clock, time));
}

SHMEMLAB_EXPORT int sem_trywait(sem_t* semaphore) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sem_trywait)(semaphore);
  count_use(__func__);
  if (take(semaphore)) return 0;
  const auto what = [&] { return describe_wait(semaphore); };
  after_failed_try(semaphore, {__func__, what});
  return libc::fail_with(EAGAIN);
}

SHMEMLAB_EXPORT int sem_getvalue(sem_t* semaphore, int* value) noexcept {
  if (running_task != nullptr) count_read(__func__, semaphore, sizeof(int));
  return SHMEMLAB_SYSTEM(sem_getvalue)(semaphore, value);
}

SHMEMLAB_EXPORT int sem_post(sem_t* semaphore) noexcept {
  publish(events::Unlocked{semaphore});
  const int result = SHMEMLAB_SYSTEM(sem_post)(semaphore);
  if (running_task == nullptr || result != 0) return result;
  if (is_shared(semaphore)) libc::recheck_system_waits();
  after_signal(__func__, wake(semaphore, 1));
  return result;
}
