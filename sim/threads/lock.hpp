// Mutual exclusion, for every kind of mutex, spin lock, OpenMP lock and critical section.
#pragma once

#include <string>

#include "sim/threads/thread.hpp"

namespace shmemlab::sim::threads {

/// A view of a word that holds the id of its holder. Any lower value means that it is free.
class Lock {
 public:
  /// A report calls it `kind`, followed by the name of `object` unless that is null.
  Lock(Id& holder, const char* kind, const void* object)
      : holder_(holder), kind_(kind), object_(object) {}

  [[nodiscard]] bool is_free() const { return holder_ < first_id; }
  [[nodiscard]] bool is_mine() const { return holder_ == this_thread().id; }

  /// Returns false at the deadline.
  bool acquire(const char* call, Time deadline = never);
  bool try_acquire(const char* call);
  /// Returns whether that woke a thread. No other thread has run yet.
  bool release_quietly();
  void release();

 private:
  [[nodiscard]] std::string describe_wait() const;
  void take() {
    holder_ = this_thread().id;
    publish(events::Locked{&holder_});
  }

  Id& holder_;
  const char* kind_;
  const void* object_;
};

/// The seed decides whether a thread that was just woken gets its lock before the caller can take
/// it again.
void maybe_yield_to_waiter();

}  // namespace shmemlab::sim::threads
