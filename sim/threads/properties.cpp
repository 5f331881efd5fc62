// The pthread calls that read or set something about a thread.

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"

using namespace shmemlab;
using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

constexpr std::size_t name_bytes = 16;

template <class Action>
int with_thread(pthread_t handle, const Action& action) {
  Thread* thread = find_thread(handle);
  return thread == nullptr || thread->task == nullptr ? ESRCH : action(*thread);
}

int set_priority(Thread& thread, int policy, int priority) {
  const int lowest = sched_get_priority_min(policy);
  if (lowest < 0 || priority < lowest || priority > sched_get_priority_max(policy)) return EINVAL;
  thread.properties.policy = policy;
  thread.properties.priority = priority;
  return 0;
}

}  // namespace

SHMEMLAB_EXPORT int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_setname_np)(handle, name);
  if (std::strlen(name) >= name_bytes) return ERANGE;
  return with_thread(handle, [&](Thread& thread) {
    thread.properties.name = name;
    return 0;
  });
}

SHMEMLAB_EXPORT int pthread_getname_np(pthread_t handle, char* name, std::size_t bytes) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_getname_np)(handle, name, bytes);
  if (bytes < name_bytes) return ERANGE;
  return with_thread(handle, [&](const Thread& thread) {
    const std::string& given = thread.properties.name;
    const std::string_view text = given.empty() ? program_invocation_short_name : given.c_str();
    name[text.copy(name, name_bytes - 1)] = '\0';
    return 0;
  });
}

SHMEMLAB_EXPORT int pthread_setaffinity_np(pthread_t handle, std::size_t bytes,
                                           const cpu_set_t* processors) noexcept {
  if (!is_emulated(handle)) {
    return SHMEMLAB_SYSTEM(pthread_setaffinity_np)(handle, bytes, processors);
  }
  if (CPU_COUNT_S(bytes, processors) == 0) return EINVAL;
  return with_thread(handle, [&](Thread& thread) {
    const auto* mask = reinterpret_cast<const unsigned char*>(processors);
    thread.properties.affinity.assign(mask, mask + bytes);
    return 0;
  });
}

SHMEMLAB_EXPORT int pthread_getaffinity_np(pthread_t handle, std::size_t bytes,
                                           cpu_set_t* processors) noexcept {
  if (!is_emulated(handle)) {
    return SHMEMLAB_SYSTEM(pthread_getaffinity_np)(handle, bytes, processors);
  }
  return with_thread(handle, [&](const Thread& thread) {
    const std::vector<unsigned char>& mask = thread.properties.affinity;
    if (mask.empty())
      return SHMEMLAB_SYSTEM(sched_getaffinity)(0, bytes, processors) == 0 ? 0 : errno;
    std::memset(processors, 0, bytes);
    std::memcpy(processors, mask.data(), std::min(bytes, mask.size()));
    return 0;
  });
}

SHMEMLAB_EXPORT int pthread_setschedparam(pthread_t handle, int policy,
                                          const sched_param* parameters) noexcept {
  if (!is_emulated(handle)) {
    return SHMEMLAB_SYSTEM(pthread_setschedparam)(handle, policy, parameters);
  }
  return with_thread(handle, [&](Thread& thread) {
    return set_priority(thread, policy, parameters->sched_priority);
  });
}

SHMEMLAB_EXPORT int pthread_setschedprio(pthread_t handle, int priority) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_setschedprio)(handle, priority);
  return with_thread(handle, [&](Thread& thread) {
    return set_priority(thread, thread.properties.policy, priority);
  });
}

SHMEMLAB_EXPORT int pthread_getschedparam(pthread_t handle, int* policy,
                                          sched_param* parameters) noexcept {
  if (!is_emulated(handle)) {
    return SHMEMLAB_SYSTEM(pthread_getschedparam)(handle, policy, parameters);
  }
  return with_thread(handle, [&](const Thread& thread) {
    *policy = thread.properties.policy;
    parameters->sched_priority = thread.properties.priority;
    return 0;
  });
}

SHMEMLAB_EXPORT int pthread_getattr_np(pthread_t handle, pthread_attr_t* attributes) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_getattr_np)(handle, attributes);
  return with_thread(handle, [&](const Thread& thread) {
    const Stack& stack = thread.task->fiber.stack();
    pthread_attr_init(attributes);
    if (thread.detached) pthread_attr_setdetachstate(attributes, PTHREAD_CREATE_DETACHED);
    return pthread_attr_setstack(attributes, stack.bottom, stack.bytes);
  });
}

SHMEMLAB_EXPORT int pthread_getcpuclockid(pthread_t handle, clockid_t* clock) noexcept {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_getcpuclockid)(handle, clock);
  return with_thread(handle, [&](const Thread& /*thread*/) {
    *clock = CLOCK_THREAD_CPUTIME_ID;
    return 0;
  });
}
