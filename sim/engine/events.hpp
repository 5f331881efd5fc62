// The emulator's stream of events. Each layer declares what can happen in it, as plain structs, and
// publishes them; the race detector, the recorder, the explorer and the log subscribe.
//
// A subscriber only listens, and never lets another task run. An event is about the running task
// unless it says otherwise. One that has no subscriber costs a load and a branch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "src/backend/call.hpp"
#include "src/support/function_ref.hpp"
#include "src/support/strided_range.hpp"

namespace shmemlab::sim {

template <class Event>
struct Subscription {
  void (*handler)(const Event&);
  Subscription* next = nullptr;

  static inline constinit Subscription* first = nullptr;

  [[gnu::noinline]] static void notify_all(const Event& event) {
    for (const Subscription* each = first; each != nullptr; each = each->next) each->handler(event);
  }
  static void add(void (*handler)(const Event&)) {
    Subscription** end = &first;
    while (*end != nullptr) end = &(*end)->next;
    *end = new Subscription{handler};
  }
};

/// Subscribes each function to the event that it takes, for the rest of the process. Subscribers
/// are called in the order in which they subscribed.
template <class... Events>
void subscribe(void (*... handlers)(const Events&)) {
  (Subscription<Events>::add(handlers), ...);
}

/// For work that is needed only to publish the event, and for fast paths that would skip it.
template <class Event>
bool is_observed() {
  return Subscription<Event>::first != nullptr;
}

template <class Event>
[[gnu::always_inline]] inline void publish(const Event& event) {
  // The copy lets the compiler keep the event out of memory unless it is wanted.
  if (is_observed<Event>()) [[unlikely]]
    Subscription<Event>::notify_all(Event(event));
}

struct Process;
struct Task;
class HappensBeforeToken;

namespace events {

// Threads.

/// `task` starts a thread, or one piece of a stream's work.
struct ThreadStarted {
  Task& task;
  const HappensBeforeToken& after;
  FunctionRef<std::string()> name;
  bool is_stream = false;
};
struct ThreadEnded {};
/// An OpenMP task or an MPI request runs on top of the thread. It could have run on any other, so
/// it does not happen after what this thread has done.
struct NestedWorkStarted {
  const HappensBeforeToken& after;
  bool is_request = false;
};
/// The nested work uses what belongs to its thread, and so happens after that thread after all.
struct TiedToThread {};
struct NestedWorkEnded {};
/// Another task, or none, is about to run.
struct TaskLeaving {};
/// The task lets a ready one of its choice run in its place.
struct YieldedToTask {};

// Synchronisation.

/// The next four are the operations of HappensBeforeToken. A subscriber gives a token its number.
struct TokenReleased {
  std::uint32_t& number;
};
struct TokenAcquired {
  std::uint32_t number;
};
struct TokenMerged {
  std::uint32_t& into;
  std::uint32_t from;
};
struct TokenDiscarded {
  std::uint32_t number;
};
/// A release into an object of the program's, such as a mutex, and an acquisition from one.
struct Unlocked {
  const void* object;
};
struct Locked {
  const void* object;
};
struct MemoryFenced {};
/// Marks how far the running task has come. A subscriber gives a new bookmark its number.
struct Bookmarked {
  std::uint32_t& number;
};
/// Asks the race detector whether the running task happens after a bookmark.
struct OrderAsked {
  std::uint32_t bookmark;
  bool& follows;
};
/// The task joins a barrier, at which the order of arrival makes no difference.
struct BarrierJoined {
  std::uint64_t barrier;
  const char* call;
};
struct BarrierLeft {
  std::uint64_t barrier;
};
/// The task joins a collective at which the order of arrival can make a difference.
struct CollectiveJoined {};

// Memory.

/// A copy or a fill that the program has asked for reads or writes its memory.
struct BufferAccessed {
  const Call& call;
  StridedRange memory;
  bool writes;
};
/// Follows any such write that is a copy. Either end may be a buffer of the emulator's own.
struct BufferCopied {
  StridedRange to;
  StridedRange from;
};
/// A wait has ended, with the value that the word holds now.
struct WaitSatisfied {
  const Call& call;
  const void* word;
  std::size_t bytes;
};
/// A block of the symmetric heap, on one PE, or of HIP's.
struct MemoryAllocated {
  const Call& call;
  const void* memory;
  std::size_t bytes;
  bool is_unwritten;  ///< The program may not count on its contents.
};
struct MemoryFreed {
  const Call& call;
  const void* memory;
  std::size_t bytes;
};
/// The memory has a new owner. There may be no running task.
struct MemoryReused {
  const void* memory;
  std::size_t bytes;
};
/// The library reads or writes a PE's memory. A null address stands for the PE's other state.
struct PeMemoryRead {
  const Process& owner;
  const void* address;
};
struct PeMemoryWritten {
  const Process& owner;
  const void* address = nullptr;
  std::size_t bytes = 0;
};

}  // namespace events
}  // namespace shmemlab::sim
