#include "sim/threads/thread.hpp"

#include <sys/single_threaded.h>

#include <cerrno>
#include <climits>

#include "sim/hooks/host_process.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/threads/threads.hpp"
#include "sim/threads/wait_queue.hpp"
#include "src/backend/misuse.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::threads {
namespace {

struct Registry {
  std::map<Id, Thread> by_id;
  std::vector<Thread*> by_slot;
  Id last_id = first_id - 1;
};

constinit Registry* registry = nullptr;

/// Counts the program's threads in one PE. The emulator may have others there, such as a timer's.
struct ThreadCount {
  std::size_t alive = 1;
  HappensBeforeToken ended;
};

Thread& register_thread(Task& task) {
  if (registry == nullptr) registry = new Registry;
  Id& id = registry->last_id;
  do {
    id = id == INT_MAX ? first_id : id + 1;
  } while (registry->by_id.contains(id));
  Thread& thread = registry->by_id[id];
  thread.id = id;
  thread.process = task.process;
  thread.number = task.number;
  thread.task = &task;
  thread.is_programs = task.number == 0;
  if (registry->by_slot.size() <= task.slot) registry->by_slot.resize(task.slot + 1);
  return *(registry->by_slot[task.slot] = &thread);
}

Thread* find_by_id(Id id) {
  if (registry == nullptr) return nullptr;
  const auto found = registry->by_id.find(id);
  return found == registry->by_id.end() ? nullptr : &found->second;
}

void forget(const Thread& thread) { registry->by_id.erase(Id{thread.id}); }

std::size_t stack_size_of(const pthread_attr_t* attributes) {
  std::size_t bytes = 0;
  pthread_attr_getstacksize(attributes, &bytes);
  return bytes;
}

// Programs ask for large stacks to be safe, so this is no error. An overflow has its own report.
void check_stack_size(const Call& call, const pthread_attr_t* attributes) {
  pthread_attr_t untouched;
  pthread_attr_init(&untouched);
  const std::size_t usual = stack_size_of(&untouched);
  pthread_attr_destroy(&untouched);
  const std::size_t wanted = stack_size_of(attributes);
  if (wanted == usual || wanted <= this_job().options.stack_bytes) return;
  warn(call, "it asks for a stack of {}, and gets {} ({})", format_size(wanted),
       format_size(this_job().options.stack_bytes), settings::stack_size.name);
}

int check_joinable(const Thread* thread) {
  if (thread == nullptr) return ESRCH;
  if (thread->task == running_task) return EDEADLK;
  return thread->detached || thread->has_joiner ? EINVAL : 0;
}

std::string describe_join(const Thread& thread) {
  return fmt::format("waiting for {} to end{}", describe_thread(thread.id),
                     thread.cancel_requested && !thread.exiting
                         ? "; it was cancelled, but has reached no cancellation point"
                         : "");
}

int collect(const Thread& thread, void** result) {
  if (result != nullptr) *result = thread.result;
  thread.ended.acquire();
  forget(thread);
  return 0;
}

}  // namespace

Thread* registered_thread(const Task& task) {
  if (registry == nullptr || task.slot >= registry->by_slot.size()) return nullptr;
  Thread* thread = registry->by_slot[task.slot];
  const bool is_its =
      thread != nullptr && thread->process == task.process && thread->number == task.number;
  return is_its ? thread : nullptr;
}

Thread& this_thread() {
  Thread* thread = registered_thread(*running_task);
  return thread != nullptr ? *thread : register_thread(*running_task);
}

Thread* find_thread(pthread_t handle) {
  Thread* thread = find_by_id(static_cast<Id>(handle / 2));
  const bool ours = thread != nullptr && thread->process == &this_process();
  return ours && thread->handle() == handle ? thread : nullptr;
}

std::string describe_thread(Id id) {
  if (id == this_thread().id) return "this thread itself";
  const Thread* thread = find_by_id(id);
  if (thread == nullptr) return "a thread that has ended";
  std::string words =
      thread->number == 0 ? "the main thread" : fmt::format("thread {}", thread->number);
  if (thread->process != &this_process()) words += fmt::format(" of PE {}", thread->process->rank);
  return thread->task == nullptr || thread->process->exited ? words + " (now ended)" : words;
}

std::string name_object(const void* object) {
  const std::string place = describe_address(this_process(), object);
  return place.starts_with('`') ? place : "at " + place;
}

Thread& start_thread(std::function<void*()> body) {
  Thread& thread = register_thread(spawn_thread([body = std::move(body)] {
    void* result = body();
    this_thread().result = result;
    end_thread();
  }));
  thread.properties = this_thread().properties;
  thread.is_programs = true;
  ++PerProcess<ThreadCount>::current().alive;
  // While this is set, the C++ library leaves out some of its wake-ups.
  __libc_single_threaded = 0;
  return thread;
}

void end_thread() {
  Thread& self = this_thread();
  self.exiting = true;
  run_thread_local_destructors();
  run_key_destructors();
  self.openmp.reset();
  ThreadCount& thread_count = PerProcess<ThreadCount>::current();
  if (--thread_count.alive == 0) {
    thread_count.ended.acquire();
    std::exit(0);
  }
  self.ended.release();
  thread_count.ended.release();
  publish(events::ThreadEnded{});

  registry->by_slot[running_task->slot] = nullptr;
  self.task = nullptr;
  wake(&self);
  if (self.detached) forget(self);
  scheduler().finish(running_task->number != 0);
}

void run_thread_local_destructors() {
  Thread* self = registered_thread(*running_task);
  // A destructor may construct another thread-local.
  while (self != nullptr && !self->thread_locals.empty()) {
    const Thread::Destructor newest = self->thread_locals.back();
    self->thread_locals.pop_back();
    newest.destroy(newest.object);
  }
}

int create(const Call& call, pthread_t* handle, const pthread_attr_t* attributes,
           std::function<void*()> body) {
  pthread_t& created = output(call, handle, "the thread's handle");
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) {
    pthread_attr_getdetachstate(attributes, &detach_state);
    check_stack_size(call, attributes);
  }
  try {
    Thread& thread = start_thread(std::move(body));
    thread.detached = detach_state == PTHREAD_CREATE_DETACHED;
    created = thread.handle();
  } catch (const UsageError& error) {
    warn(call, "it fails, because {}", error.what());
    return EAGAIN;
  }
  scheduler().step();
  return 0;
}

int join(const char* call, pthread_t handle, void** result, Time deadline) {
  Thread* thread = find_thread(handle);
  if (const int error = check_joinable(thread)) return error;
  if (thread->task != nullptr) {
    const auto what = [&] { return describe_join(*thread); };
    thread->has_joiner = true;
    const WakeReason reason =
        wait_at(thread, {call, what}, {.deadline = deadline, .cancellable = true});
    thread->has_joiner = false;
    if (reason == WakeReason::cancelled) cancellation_point();
    if (reason == WakeReason::timed_out) return ETIMEDOUT;
  }
  return collect(*thread, result);
}

int try_join(const char* call, pthread_t handle, void** result) {
  const Thread* thread = find_thread(handle);
  if (const int error = check_joinable(thread)) return error;
  if (thread->task == nullptr) return collect(*thread, result);
  const auto what = [id = thread->id] {
    return fmt::format("waiting for {} to end", describe_thread(id));
  };
  after_failed_try(thread, {call, what});
  return EBUSY;
}

int detach(pthread_t handle) {
  Thread* thread = find_thread(handle);
  if (thread == nullptr) return ESRCH;
  if (thread->detached || thread->has_joiner) return EINVAL;
  thread->detached = true;
  if (thread->task == nullptr) forget(*thread);
  return 0;
}

}  // namespace shmemlab::sim::threads
