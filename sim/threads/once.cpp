// One-time initialisation: pthread_once, and the guards of C++ static variables.

#include <cxxabi.h>
#include <fmt/core.h>
#include <pthread.h>

#include <mutex>

#include "sim/system/interpose.hpp"
#include "sim/threads/mutex.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"

namespace shmemlab::sim::threads {
namespace {

/// The C library's value. While it is being initialised, a flag holds the id of the thread.
constexpr int once_done = 2;

/// The ABI fixes only the first byte. The C++ library leaves the second word alone.
struct [[gnu::may_alias]] Guard {
  bool done;
  Id initializer;
};
static_assert(sizeof(Guard) == sizeof(__cxxabiv1::__guard));

Guard& state_of(__cxxabiv1::__guard* guard) { return *reinterpret_cast<Guard*>(guard); }

// The guards of the emulator's and the system's own statics come here too, so no other thread may
// run unless the caller has to wait.
void wait_for_initializer(const char* call, const Id& initializer, const char* of_what) {
  const auto what = [&] {
    return fmt::format("waiting for {} to finish {}", describe_thread(initializer), of_what);
  };
  // std::call_once passes its function in thread-locals of the C++ library, which all threads
  // share.
  void* const callable = std::__once_callable;
  void (*const trampoline)() = std::__once_call;
  while (initializer >= first_id) wait_at(&initializer, {call, what});
  std::__once_callable = callable;
  std::__once_call = trampoline;
}

void end_initialization(Id& initializer, int value) {
  publish(events::Unlocked{&initializer});
  initializer = value;
  if (running_task != nullptr) wake(&initializer);
}

/// Lets another thread try if an exception or a cancellation leaves the initialiser.
struct Attempt {
  Id& flag;
  int outcome = 0;
  ~Attempt() { end_initialization(flag, outcome); }
};

}  // namespace

int run_once(const char* call, pthread_once_t& flag, void (*initialize)()) {
  if (flag >= first_id) wait_for_initializer(call, flag, "the one-time initialisation");
  publish(events::Locked{&flag});
  if (flag == once_done) return 0;
  flag = this_thread().id;
  Attempt attempt{flag};
  call_program(initialize);
  attempt.outcome = once_done;
  return 0;
}

}  // namespace shmemlab::sim::threads

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

SHMEMLAB_EXPORT int pthread_once(pthread_once_t* flag, void (*initialize)()) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_once)(flag, initialize);
  return run_once(__func__, *flag, initialize);
}

using __cxxabiv1::__cxa_guard_abort;
using __cxxabiv1::__cxa_guard_acquire;
using __cxxabiv1::__cxa_guard_release;

namespace __cxxabiv1 {

SHMEMLAB_EXPORT int __cxa_guard_acquire(__guard* guard) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__cxa_guard_acquire)(guard);
  Guard& state = state_of(guard);
  wait_for_initializer(__func__, state.initializer, "constructing a static variable");
  publish(events::Locked{&state.initializer});
  if (state.done) return 0;
  state.initializer = this_thread().id;
  return 1;
}

SHMEMLAB_EXPORT void __cxa_guard_release(__guard* guard) noexcept {
  Guard& state = state_of(guard);
  if (state.initializer == 0) return SHMEMLAB_SYSTEM(__cxa_guard_release)(guard);
  // Later callers check `done` with an atomic load of their own, which acquires this.
  publish(events::Unlocked{&state.done});
  state.done = true;
  end_initialization(state.initializer, 0);
}

SHMEMLAB_EXPORT void __cxa_guard_abort(__guard* guard) noexcept {
  Guard& state = state_of(guard);
  if (state.initializer == 0) return SHMEMLAB_SYSTEM(__cxa_guard_abort)(guard);
  end_initialization(state.initializer, 0);
}

}  // namespace __cxxabiv1
