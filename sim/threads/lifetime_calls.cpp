// The pthread calls that start, name and end threads.

#include <pthread.h>

#include <cerrno>

#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

int join_by(const char* call, pthread_t handle, void** result, clockid_t clock,
            const timespec* time) {
  const std::optional<Time> deadline = deadline_of(clock, time);
  return deadline ? join(call, handle, result, *deadline) : EINVAL;
}

}  // namespace

// An executable reaches the calls that a sanitizer would take by these names; see
// sim/startup/program.c. The usual names follow.

SHMEMLAB_EXPORT int shmemlab_pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                            void* (*start)(void*), void* argument) noexcept {
  if (running_task == nullptr) {
    return SHMEMLAB_SYSTEM(pthread_create)(handle, attributes, start, argument);
  }
  return create({"pthread_create", __builtin_return_address(0)}, handle, attributes,
                [=] { return call_program(start, argument); });
}

SHMEMLAB_EXPORT int shmemlab_pthread_join(pthread_t handle, void** result) {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_join)(handle, result);
  return join("pthread_join", handle, result, never);
}

SHMEMLAB_EXPORT int shmemlab_pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_tryjoin_np)(handle, result);
  return try_join("pthread_tryjoin_np", handle, result);
}

SHMEMLAB_EXPORT int shmemlab_pthread_timedjoin_np(pthread_t handle, void** result,
                                                  const timespec* time) {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_timedjoin_np)(handle, result, time);
  return join_by("pthread_timedjoin_np", handle, result, CLOCK_REALTIME, time);
}

SHMEMLAB_EXPORT int shmemlab_pthread_detach(pthread_t handle) noexcept {
  return is_emulated(handle) ? detach(handle) : SHMEMLAB_SYSTEM(pthread_detach)(handle);
}

SHMEMLAB_EXPORT [[noreturn]] void shmemlab_pthread_exit(void* result) {
  if (running_task != nullptr) exit_thread(result);
  SHMEMLAB_SYSTEM(pthread_exit)(result);
  __builtin_trap();
}

#define USUAL_NAME(name) SHMEMLAB_EXPORT [[gnu::alias("shmemlab_" #name)]] decltype(name) name
USUAL_NAME(pthread_create);
USUAL_NAME(pthread_join);
USUAL_NAME(pthread_tryjoin_np);
USUAL_NAME(pthread_timedjoin_np);
USUAL_NAME(pthread_detach);
USUAL_NAME(pthread_exit);

SHMEMLAB_EXPORT int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock,
                                         const timespec* time) {
  if (!is_emulated(handle)) {
    return SHMEMLAB_SYSTEM(pthread_clockjoin_np)(handle, result, clock, time);
  }
  return join_by(__func__, handle, result, clock, time);
}

SHMEMLAB_EXPORT pthread_t pthread_self() noexcept {
  if (running_task != nullptr) return this_thread().handle();
  const pthread_t own = SHMEMLAB_SYSTEM(pthread_self)();
  return own == forked_handle.in_system ? forked_handle.kept : own;
}
