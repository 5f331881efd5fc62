// Values that belong to one thread: pthread keys, and the destructors of C++ thread-locals.

#include <cxxabi.h>
#include <pthread.h>

#include <cerrno>
#include <climits>
#include <map>

#include "sim/image/modules.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"

extern "C" int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* module);

namespace shmemlab::sim::threads {
namespace {

/// Lower keys are the system's: a sanitizer makes one before the job, and reads it at any time.
constexpr pthread_key_t first_key = PTHREAD_KEYS_MAX;

/// Keys hold for the whole job, since the C++ library makes its own once, in whichever PE comes
/// first. They are never reused, so a deleted key's values need no search.
struct Keys {
  struct Key {
    void (*destroy)(void*);
    const Process* creator;
  };
  std::map<pthread_key_t, Key> live;
  pthread_key_t next = first_key;
  std::map<pthread_key_t, pthread_key_t> in_child;  ///< In a forked child: the system's for each.
};

struct KeyCount {
  int live = 0;
};

Keys& keys() {
  static constinit Keys* all = nullptr;
  if (all == nullptr) all = new Keys;
  return *all;
}

/// Returns whether any destructor ran.
bool destroy_values(Thread& thread) {
  bool ran = false;
  for (auto entry = thread.values.begin(); entry != thread.values.end();) {
    const pthread_key_t key = entry->first;
    const auto found = keys().live.find(key);
    if (entry->second != nullptr && found != keys().live.end() &&
        found->second.destroy != nullptr) {
      call_program(found->second.destroy, std::exchange(entry->second, nullptr));
      ran = true;
    }
    // The destructor may have deleted its own key, and the entry with it.
    entry = thread.values.upper_bound(key);
  }
  return ran;
}

[[gnu::noinline]] void* value_of(pthread_key_t key) {
  const auto& values = this_thread().values;
  const auto found = values.find(key);
  return found == values.end() ? nullptr : found->second;
}

[[gnu::noinline]] int set_value(pthread_key_t key, void* value) {
  if (!keys().live.contains(key)) return EINVAL;
  this_thread().values[key] = value;
  return 0;
}

[[gnu::noinline]] int create_key(pthread_key_t* key, void (*destroy)(void*)) {
  int& live = PerProcess<KeyCount>::current().live;
  if (live == PTHREAD_KEYS_MAX || keys().next == INT_MAX) return EAGAIN;
  ++live;
  *key = keys().next++;
  keys().live[*key] = {destroy, running_task->process};
  return 0;
}

[[gnu::no_sanitize_address]] pthread_key_t key_in_system(pthread_key_t key) {
  return key < first_key || !keys().in_child.contains(key) ? key : keys().in_child.at(key);
}

/// The C and C++ libraries have one copy of their thread-locals for the whole job.
int at_thread_exit(const void* caller, void (*destroy)(void*), void* object, void* module) {
  if (running_task == nullptr || !is_program_code(caller)) {
    return SHMEMLAB_SYSTEM(__cxa_thread_atexit_impl)(destroy, object, module);
  }
  this_thread().thread_locals.push_back({destroy, object});
  return 0;
}

}  // namespace

void hand_thread_to_child() {
  const Thread& self = this_thread();
  forked_handle = {self.handle(), SHMEMLAB_SYSTEM(pthread_self)()};
  for (const auto& [key, about] : keys().live) {
    if (about.creator != self.process && !self.values.contains(key)) continue;
    pthread_key_t& own = keys().in_child[key];
    if (SHMEMLAB_SYSTEM(pthread_key_create)(&own, about.destroy) != 0) own = key;
    SHMEMLAB_SYSTEM(pthread_setspecific)(own, value_of(key));
  }
}

void run_key_destructors() {
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    if (!destroy_values(this_thread())) return;
  }
}

}  // namespace shmemlab::sim::threads

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

// AddressSanitizer calls the next three functions to find its own thread, so they must not be
// instrumented.

SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] int pthread_key_create(
    pthread_key_t* key, void (*destroy)(void*)) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_key_create)(key, destroy);
  return create_key(key, destroy);
}

SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] void* pthread_getspecific(pthread_key_t key) noexcept {
  if (key < first_key || running_task == nullptr)
    return SHMEMLAB_SYSTEM(pthread_getspecific)(key_in_system(key));
  return value_of(key);
}

SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] int pthread_setspecific(pthread_key_t key,
                                                                     const void* value) noexcept {
  if (key < first_key || running_task == nullptr) {
    return SHMEMLAB_SYSTEM(pthread_setspecific)(key_in_system(key), value);
  }
  return set_value(key, const_cast<void*>(value));
}

SHMEMLAB_EXPORT int pthread_key_delete(pthread_key_t key) noexcept {
  if (key < first_key || running_task == nullptr)
    return SHMEMLAB_SYSTEM(pthread_key_delete)(key_in_system(key));
  const auto found = keys().live.find(key);
  if (found == keys().live.end()) return EINVAL;
  --PerProcess<KeyCount>::of(*found->second.creator).live;
  keys().live.erase(found);
  this_thread().values.erase(key);
  return 0;
}

SHMEMLAB_EXPORT int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* module) {
  return at_thread_exit(__builtin_return_address(0), destroy, object, module);
}

namespace __cxxabiv1 {

SHMEMLAB_EXPORT int __cxa_thread_atexit(void (*destroy)(void*), void* object,
                                        void* module) noexcept {
  return at_thread_exit(__builtin_return_address(0), destroy, object, module);
}

}  // namespace __cxxabiv1
