// Semaphores, named ones too. The C library keeps their values; only the waiting is ours.

#include <fmt/core.h>
#include <semaphore.h>

#include <cerrno>

#include "sim/hooks/polling.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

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
  count_read(call, nullptr, 0);
  cancellation_point();
  const auto what = [&] { return describe_wait(semaphore); };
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
  count_read(__func__, nullptr, 0);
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
  if (running_task != nullptr && result == 0) after_signal(__func__, wake(semaphore, 1));
  return result;
}
