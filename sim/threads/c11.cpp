// C11's <threads.h>. Its objects are the pthread ones under other names, but the C library's
// functions reach those without passing through ours.

#include <threads.h>

#include <cerrno>
#include <cstdint>

#include "sim/system/interpose.hpp"
#include "sim/threads/mutex.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

int status_of(int error) {
  switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ETIMEDOUT: return thrd_timedout;
    case ENOMEM: return thrd_nomem;
    default: return thrd_error;
  }
}

pthread_mutex_t& posix(mtx_t* mutex) { return *reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t& posix(cnd_t* condition) { return *reinterpret_cast<pthread_cond_t*>(condition); }
void* as_pointer(int result) { return reinterpret_cast<void*>(std::intptr_t{result}); }

}  // namespace

SHMEMLAB_EXPORT int thrd_create(thrd_t* handle, thrd_start_t start, void* argument) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(thrd_create)(handle, start, argument);
  return status_of(create(SHMEMLAB_THIS_CALL(), handle, nullptr,
                          [=] { return as_pointer(call_program(start, argument)); }));
}

SHMEMLAB_EXPORT int thrd_join(thrd_t handle, int* result) {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(thrd_join)(handle, result);
  void* value = nullptr;
  const int error = join(__func__, handle, &value, never);
  if (error == 0 && result != nullptr) {
    *result = static_cast<int>(reinterpret_cast<std::intptr_t>(value));
  }
  return status_of(error);
}

SHMEMLAB_EXPORT int thrd_detach(thrd_t handle) { return status_of(pthread_detach(handle)); }
SHMEMLAB_EXPORT void thrd_exit(int result) { pthread_exit(as_pointer(result)); }
SHMEMLAB_EXPORT thrd_t thrd_current() { return pthread_self(); }
SHMEMLAB_EXPORT void thrd_yield() { sched_yield(); }

SHMEMLAB_EXPORT int thrd_sleep(const timespec* duration, timespec* unslept) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, duration, unslept);
  if (error == 0) return 0;
  return error == EINTR ? -1 : -2;
}

SHMEMLAB_EXPORT int mtx_lock(mtx_t* mutex) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(mtx_lock)(mutex);
  return status_of(lock_mutex(__func__, posix(mutex), never));
}

SHMEMLAB_EXPORT int mtx_timedlock(mtx_t* mutex, const timespec* time) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(mtx_timedlock)(mutex, time);
  return status_of(lock_mutex(__func__, posix(mutex), deadline_of(CLOCK_REALTIME, time)));
}

SHMEMLAB_EXPORT int mtx_trylock(mtx_t* mutex) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(mtx_trylock)(mutex);
  return status_of(try_lock_mutex(__func__, posix(mutex)));
}

SHMEMLAB_EXPORT int mtx_unlock(mtx_t* mutex) {
  return status_of(pthread_mutex_unlock(&posix(mutex)));
}

SHMEMLAB_EXPORT int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(cnd_wait)(condition, mutex);
  return status_of(wait_for_signal(__func__, posix(condition), posix(mutex), never));
}

SHMEMLAB_EXPORT int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(cnd_timedwait)(condition, mutex, time);
  return status_of(
      wait_for_signal(__func__, posix(condition), posix(mutex), deadline_of(CLOCK_REALTIME, time)));
}

SHMEMLAB_EXPORT int cnd_signal(cnd_t* condition) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(cnd_signal)(condition);
  return status_of(notify(__func__, posix(condition), 1));
}

SHMEMLAB_EXPORT int cnd_broadcast(cnd_t* condition) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(cnd_broadcast)(condition);
  return status_of(notify(__func__, posix(condition), SIZE_MAX));
}

SHMEMLAB_EXPORT void call_once(once_flag* flag, void (*initialize)()) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(call_once)(flag, initialize);
  run_once(__func__, flag->__data, initialize);
}

SHMEMLAB_EXPORT int tss_create(tss_t* key, tss_dtor_t destroy) {
  return status_of(pthread_key_create(key, destroy));
}

SHMEMLAB_EXPORT void tss_delete(tss_t key) { pthread_key_delete(key); }
SHMEMLAB_EXPORT void* tss_get(tss_t key) { return pthread_getspecific(key); }

SHMEMLAB_EXPORT int tss_set(tss_t key, void* value) {
  return status_of(pthread_setspecific(key, value));
}
