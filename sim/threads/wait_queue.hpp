// The one way in which a thread waits for another. As with a futex, the state is in the object that
// the program owns, and a queue exists only while someone waits at that object's address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>

#include "sim/engine/task.hpp"

namespace shmemlab::sim::threads {

enum class WakeReason : std::uint8_t { woken, timed_out, cancelled };

struct WaitOptions {
  Time deadline = never;
  bool cancellable = false;
  /// False for locks: threads that only poll can hand one to each other for ever.
  bool waking_is_progress = true;
};

/// No other thread runs between the caller's last look at `object` and its joining the queue.
WakeReason wait_at(const void* object, const Wait& wait, const WaitOptions& options = {});

/// Wakes up to `most` waiters, which the seed picks, and returns how many. The caller runs on.
std::size_t wake(const void* object, std::size_t most = SIZE_MAX);

/// The use of a lock or its like counts as a read, since loops poll with them.
void count_use(const char* call);

/// Lets others run after a wake(), whose result is `woken`. Waking nobody counts as polling.
void after_signal(const char* call, std::size_t woken);

/// A try at `object` has failed: the caller is probably in a loop, so others must run.
void after_failed_try(const void* object, const Wait& wait);

/// The deadline of a timed call. It is empty if the clock or the time is not valid.
std::optional<Time> deadline_of(clockid_t clock, const timespec* time);

}  // namespace shmemlab::sim::threads
