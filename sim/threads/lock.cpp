#include "sim/threads/lock.hpp"

#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/threads/wait_queue.hpp"

namespace shmemlab::sim::threads {

// Taking a lock counts as a read, since loops poll under locks. So switches fall between critical
// sections, where they cost no one a wait.
bool Lock::acquire(const char* call, Time deadline) {
  count_use(call);
  const auto what = [&] { return describe_wait(); };
  while (!is_free()) {
    const WaitOptions options{.deadline = deadline, .waking_is_progress = false};
    if (wait_at(&holder_, {call, what}, options) == WakeReason::timed_out) return false;
  }
  take();
  return true;
}

bool Lock::try_acquire(const char* call) {
  count_use(call);
  if (is_free()) {
    take();
    return true;
  }
  const auto what = [&] { return describe_wait(); };
  after_failed_try(&holder_, {call, what});
  return false;
}

bool Lock::release_quietly() {
  publish(events::Unlocked{&holder_});
  holder_ = 0;
  return wake(&holder_, 1) != 0;
}

void Lock::release() {
  if (release_quietly()) maybe_yield_to_waiter();
}

std::string Lock::describe_wait() const {
  std::string words = fmt::format("waiting for {}", kind_);
  if (object_ != nullptr) words += " " + name_object(object_);
  if (is_free()) return words;
  return fmt::format("{}, which {} holds", words, describe_thread(holder_));
}

void maybe_yield_to_waiter() {
  if (this_job().chooser.one_in(2)) scheduler().yield();
}

}  // namespace shmemlab::sim::threads
