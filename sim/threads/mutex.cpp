// The C library initialises and destroys these objects, and we keep its fields up to date. So its
// static initialisers and attributes work, and an object can also be used outside the emulation.

#include "sim/threads/mutex.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <climits>

#include "sim/hooks/polling.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/lock.hpp"
#include "sim/threads/wait_queue.hpp"

namespace shmemlab::sim::threads {
namespace {

Lock lock_of(pthread_mutex_t& mutex) { return {mutex.__data.__owner, "the mutex", &mutex}; }

bool is_destroyed(const pthread_mutex_t& mutex) { return mutex.__data.__kind < 0; }

/// The higher bits of the kind are flags.
int type_of(const pthread_mutex_t& mutex) { return mutex.__data.__kind & 3; }

bool checks_holder(const pthread_mutex_t& mutex) {
  return type_of(mutex) == PTHREAD_MUTEX_RECURSIVE || type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK;
}

bool is_reentry(pthread_mutex_t& mutex) {
  return type_of(mutex) == PTHREAD_MUTEX_RECURSIVE && lock_of(mutex).is_mine();
}

int reenter(const char* call, pthread_mutex_t& mutex) {
  count_use(call);
  if (mutex.__data.__count == UINT_MAX) return EAGAIN;
  ++mutex.__data.__count;
  return 0;
}

int mark_held(pthread_mutex_t& mutex, unsigned depth) {
  mutex.__data.__lock = 1;
  mutex.__data.__nusers = 1;
  mutex.__data.__count = depth;
  return 0;
}

/// Returns how often it was held.
unsigned mark_free(pthread_mutex_t& mutex) {
  mutex.__data.__lock = 0;
  mutex.__data.__nusers = 0;
  return std::exchange(mutex.__data.__count, 0);
}

int check_unlock(pthread_mutex_t& mutex) {
  if (is_destroyed(mutex)) return EINVAL;
  return checks_holder(mutex) && !lock_of(mutex).is_mine() ? EPERM : 0;
}

int unlock_mutex(pthread_mutex_t& mutex) {
  if (const int error = check_unlock(mutex)) return error;
  if (is_reentry(mutex) && --mutex.__data.__count != 0) return 0;
  mark_free(mutex);
  lock_of(mutex).release();
  return 0;
}

clockid_t clock_of(const pthread_cond_t& condition) {
  constexpr unsigned monotonic_flag = 2;
  return (condition.__data.__wrefs & monotonic_flag) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

Lock lock_of(pthread_spinlock_t* spin_lock) {
  Id* word = const_cast<Id*>(spin_lock);
  return {*word, "the spin lock", word};
}

}  // namespace

int lock_mutex(const char* call, pthread_mutex_t& mutex, std::optional<Time> deadline) {
  if (is_destroyed(mutex) || !deadline) return EINVAL;
  if (is_reentry(mutex)) return reenter(call, mutex);
  if (checks_holder(mutex) && lock_of(mutex).is_mine()) return EDEADLK;
  return lock_of(mutex).acquire(call, *deadline) ? mark_held(mutex, 1) : ETIMEDOUT;
}

int try_lock_mutex(const char* call, pthread_mutex_t& mutex) {
  if (is_destroyed(mutex)) return EINVAL;
  if (is_reentry(mutex)) return reenter(call, mutex);
  return lock_of(mutex).try_acquire(call) ? mark_held(mutex, 1) : EBUSY;
}

int wait_for_signal(const char* call, pthread_cond_t& condition, pthread_mutex_t& mutex,
                    std::optional<Time> deadline) {
  if (!deadline) return EINVAL;
  if (const int error = check_unlock(mutex)) return error;
  const unsigned depth = mark_free(mutex);
  lock_of(mutex).release_quietly();
  const auto what = [&] {
    return fmt::format("waiting for a signal on the condition variable {}",
                       name_object(&condition));
  };
  const WakeReason reason =
      wait_at(&condition, {call, what}, {.deadline = *deadline, .cancellable = true});
  lock_of(mutex).acquire(call);
  mark_held(mutex, depth);
  if (reason == WakeReason::cancelled) cancellation_point();
  return reason == WakeReason::timed_out ? ETIMEDOUT : 0;
}

int notify(const char* call, pthread_cond_t& condition, std::size_t most) {
  after_signal(call, wake(&condition, most));
  return 0;
}

}  // namespace shmemlab::sim::threads

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

SHMEMLAB_EXPORT int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_mutex_lock)(mutex);
  return lock_mutex(__func__, *mutex, never);
}

SHMEMLAB_EXPORT int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_mutex_trylock)(mutex);
  return try_lock_mutex(__func__, *mutex);
}

SHMEMLAB_EXPORT int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_mutex_timedlock)(mutex, time);
  return lock_mutex(__func__, *mutex, deadline_of(CLOCK_REALTIME, time));
}

SHMEMLAB_EXPORT int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                            const timespec* time) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_mutex_clocklock)(mutex, clock, time);
  return lock_mutex(__func__, *mutex, deadline_of(clock, time));
}

SHMEMLAB_EXPORT int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_mutex_unlock)(mutex);
  return unlock_mutex(*mutex);
}

#define SYSTEM_CONDITION(name) SHMEMLAB_SYSTEM_VERSION(name, "GLIBC_2.3.2")

SHMEMLAB_EXPORT int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  if (running_task == nullptr) return SYSTEM_CONDITION(pthread_cond_wait)(condition, mutex);
  return wait_for_signal(__func__, *condition, *mutex, never);
}

SHMEMLAB_EXPORT int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                           const timespec* time) {
  if (running_task == nullptr) {
    return SYSTEM_CONDITION(pthread_cond_timedwait)(condition, mutex, time);
  }
  return wait_for_signal(__func__, *condition, *mutex, deadline_of(clock_of(*condition), time));
}

SHMEMLAB_EXPORT int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                           clockid_t clock, const timespec* time) {
  if (running_task == nullptr) {
    return SHMEMLAB_SYSTEM(pthread_cond_clockwait)(condition, mutex, clock, time);
  }
  return wait_for_signal(__func__, *condition, *mutex, deadline_of(clock, time));
}

SHMEMLAB_EXPORT int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  if (running_task == nullptr) return SYSTEM_CONDITION(pthread_cond_signal)(condition);
  return notify(__func__, *condition, 1);
}

SHMEMLAB_EXPORT int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  if (running_task == nullptr) return SYSTEM_CONDITION(pthread_cond_broadcast)(condition);
  return notify(__func__, *condition, SIZE_MAX);
}

SHMEMLAB_EXPORT int pthread_spin_lock(pthread_spinlock_t* spin_lock) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_spin_lock)(spin_lock);
  lock_of(spin_lock).acquire(__func__);
  return 0;
}

SHMEMLAB_EXPORT int pthread_spin_trylock(pthread_spinlock_t* spin_lock) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_spin_trylock)(spin_lock);
  return lock_of(spin_lock).try_acquire(__func__) ? 0 : EBUSY;
}

SHMEMLAB_EXPORT int pthread_spin_unlock(pthread_spinlock_t* spin_lock) noexcept {
  const bool woke = running_task != nullptr && lock_of(spin_lock).release_quietly();
  // This stores the system's own value for "free", which is not zero everywhere.
  const int error = SHMEMLAB_SYSTEM(pthread_spin_unlock)(spin_lock);
  if (woke) maybe_yield_to_waiter();
  return error;
}
