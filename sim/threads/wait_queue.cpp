#include "sim/threads/wait_queue.hpp"

#include <map>
#include <utility>
#include <vector>

#include "sim/clocks/clocks.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/threads/shared_mappings.hpp"
#include "sim/threads/thread.hpp"

namespace shmemlab::sim::threads {
namespace {

struct Waiter {
  Task* task = nullptr;
  std::size_t position = 0;
  bool woken = false;
};

/// An address in swapped memory is another object in each PE. Any other is one object for the whole
/// job, such as one that is reached through shmem_ptr. A mapped file has a number below the PEs'.
using Key = std::pair<std::uintptr_t, int>;

Key key_of(const void* object) {
  if (const std::optional<PlaceInFile> place = place_in_mapped_file(object))
    return {place->offset, no_pe - 1 - place->file};
  return {address_of(object),
          this_job().image.swapped().covers(object) ? this_process().rank : no_pe};
}

struct Queues {
  std::map<Key, std::vector<Waiter*>> waiters;
  /// For waits that must not count as progress when they end. No memory change is ever announced to
  /// it.
  Watchers nothing;
};

Queues& queues() {
  static constinit Queues* all = nullptr;
  if (all == nullptr) all = new Queues;
  return *all;
}

Waiter& take(std::vector<Waiter*>& queue, std::size_t position) {
  Waiter& waiter = *queue[position];
  queue[position] = queue.back();
  queue[position]->position = position;
  queue.pop_back();
  return waiter;
}

/// Returns false at the deadline, or for a cancellation.
bool suspend(const Wait& wait, const WaitOptions& options) {
  if (options.cancellable) return block_unless_cancelled(wait, options.deadline);
  if (options.waking_is_progress || options.deadline != never) {
    return scheduler().block(wait, options.deadline);
  }
  scheduler().watch({queues().nothing}, wait, false);
  return true;
}

}  // namespace

WakeReason wait_at(const void* object, const Wait& wait, const WaitOptions& options) {
  const auto queue = queues().waiters.try_emplace(key_of(object)).first;
  Waiter waiter{running_task, queue->second.size()};
  queue->second.push_back(&waiter);
  while (!waiter.woken && suspend(wait, options)) continue;

  // A wake-up counts even at the deadline or after a cancellation, since no other waiter got it.
  if (waiter.woken) return WakeReason::woken;
  take(queue->second, waiter.position);
  if (queue->second.empty()) queues().waiters.erase(queue);
  return options.cancellable && this_thread().must_cancel() ? WakeReason::cancelled
                                                            : WakeReason::timed_out;
}

std::size_t wake(const void* object, std::size_t most) {
  auto& all = queues().waiters;
  if (all.empty()) return 0;
  const auto found = all.find(key_of(object));
  if (found == all.end()) return 0;
  std::vector<Waiter*>& queue = found->second;
  std::size_t woken = 0;
  while (woken < most && !queue.empty()) {
    Waiter& waiter = take(queue, this_job().chooser.pick(queue.size()));
    if (waiter.task->state == Task::State::finished) continue;  // Its PE has exited.
    waiter.woken = true;
    scheduler().wake(*waiter.task);
    ++woken;
  }
  if (queue.empty()) all.erase(found);
  return woken;
}

// An interpreter takes its lock round each system call, and how many it makes depends on its caches
// on disk. That must not change the schedule.
void count_use(const char* call) {
  if (this_job().is_interpreted) {
    if (this_process().threads_created == 0) return;
    // This stands for the interpreter's work between two uses, which nothing else counts.
    constexpr Time interpreted_work{250};
    scheduler().time().spend(interpreted_work);
  }
  count_read(call, nullptr, 0);
}

void after_signal(const char* call, std::size_t woken) {
  if (woken == 0) return count_use(call);
  scheduler().step();
}

void after_failed_try(const void* object, const Wait& wait) {
  scheduler().poll({.address = object, .weight = Idleness::library_call_weight},
                   {this_process().watchers}, wait);
}

std::optional<Time> deadline_of(clockid_t clock, const timespec* time) {
  constexpr long nanoseconds_a_second = 1'000'000'000;
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) return std::nullopt;
  if (time == nullptr) return never;
  if (time->tv_nsec < 0 || time->tv_nsec >= nanoseconds_a_second) return std::nullopt;
  return libc::virtual_deadline(clock, *time);
}

}  // namespace shmemlab::sim::threads
