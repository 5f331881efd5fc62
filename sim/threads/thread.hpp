// A thread's identity and life: what pthreads, C11 threads and OpenMP have in common.
#pragma once

#include <pthread.h>

#include <clocale>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/process.hpp"
#include "sim/threads/threads.hpp"
#include "src/backend/call.hpp"

namespace shmemlab::sim::threads {

/// A thread's id: unique in the job, and small enough for a lock's word. The first is above the
/// process ids of both the system and the PEs.
using Id = int;
inline constexpr Id first_id = 1 << 24;

/// What a thread can set and read back. A new thread inherits its creator's.
struct Properties {
  std::uint64_t blocked_signals = 0;  ///< Bit 0 is for signal 1.
  std::string name;
  std::vector<unsigned char> affinity;
  int policy = SCHED_OTHER;
  int priority = 0;
};

struct Thread {
  struct Destructor {
    void (*destroy)(void*);
    void* object;
  };

  Id id = 0;
  const Process* process = nullptr;
  std::uint32_t number = 0;
  Task* task = nullptr;  ///< Null once it has ended.
  void* result = nullptr;
  HappensBeforeToken ended;
  bool detached = false;
  bool has_joiner = false;
  bool is_programs = false;  ///< Otherwise it is the emulator's, as a timer's thread is.

  bool cancel_requested = false;
  bool cancel_enabled = true;
  bool cancel_asynchronous = false;
  bool at_cancellation_point = false;
  bool exiting = false;
  __pthread_unwind_buf_t* cleanup = nullptr;  ///< The innermost pthread_cleanup_push of C code.

  std::map<pthread_key_t, void*> values;
  std::vector<Destructor> thread_locals;
  Properties properties;
  locale_t locale = LC_GLOBAL_LOCALE;
  std::shared_ptr<void> openmp;  ///< The OpenMP runtime's state, released when the thread ends.

  [[nodiscard]] bool must_cancel() const { return cancel_requested && cancel_enabled && !exiting; }
  /// The handle is odd, and so never an address, which the handle of a system thread is.
  [[nodiscard]] pthread_t handle() const { return (static_cast<pthread_t>(id) * 2) + 1; }
};

Thread& this_thread();
/// Null if the task has made no call that needs a record.
Thread* registered_thread(const Task& task);

/// In a forked child: the handle that the forking thread has kept, and the system's for it.
struct ForkedHandle {
  pthread_t kept = 0;
  pthread_t in_system = 0;
};
inline constinit ForkedHandle forked_handle;

/// Whether the handle is of an emulated thread. If not, it is left as the system knows it.
inline bool is_emulated(pthread_t& handle) {
  if (handle == forked_handle.kept) handle = forked_handle.in_system;
  return running_task != nullptr && handle % 2 == 1;
}
/// Null unless it is a thread of the running PE that is alive or can be joined.
Thread* find_thread(pthread_t handle);
/// Names a thread from the running one's point of view: "thread 2", or "this thread itself".
std::string describe_thread(Id id);
/// Words that can follow "the mutex", such as "`lock`".
std::string name_object(const void* object);

/// The new thread does not run before the caller's next step. Throws UsageError at a limit.
Thread& start_thread(std::function<void*()> body);
/// Runs the thread's destructors and ends it, without unwinding.
[[noreturn]] void end_thread();
/// Unwinds the thread's stack, through its cleanup handlers, and ends it.
[[noreturn]] void exit_thread(void* result);
void run_key_destructors();

/// C programs often cast a function of another type to a thread's, which works on every ABI.
template <class Result, class... Arguments>
__attribute__((no_sanitize("undefined"))) Result call_program(Result (*function)(Arguments...),
                                                              Arguments... arguments) {
  return function(arguments...);
}

// These return an error number, as their pthread namesakes do.
int create(const Call& call, pthread_t* handle, const pthread_attr_t* attributes,
           std::function<void*()> body);
int join(const char* call, pthread_t handle, void** result, Time deadline);
int try_join(const char* call, pthread_t handle, void** result);
int detach(pthread_t handle);

}  // namespace shmemlab::sim::threads
