// What the threads of a work-group do together.
#pragma once

#include "sim/gpu/thread.hpp"

namespace shmemlab::sim::gpu {

/// `same_place` says that the whole group must come to this very barrier. Returns true in one of
/// the threads. The counts of `predicate` are in the group's `last_count`.
bool barrier(Thread& self, const Call& call, bool predicate, bool same_place);
inline void arrive_at_barrier(Thread& self, bool predicate) {
  self.group->barrier.count(predicate);
  self.left_early = 0;
  self.wave->at_barrier |= self.bit();
}
inline constexpr auto describe_barrier_wait = [] {
  return std::string("waiting for the rest of its block");
};
/// Releases the group's barrier if all live threads are at it. A thread's end may bring that about
/// too.
void complete_barrier_if_full(Group& group);

/// Runs all threads of a group on this stack, each from one barrier to the next; see
/// abi::GpuThread::saved. `self` is the first, and stands for each in turn.
void run_in_steps(Thread& self);
/// The barrier of a thread that run_in_steps() runs.
void end_step(Thread& self, const Call& call, bool predicate, bool same_place);

/// Reports the calls of its group that a thread has not made before it `event`, such as "ended".
void check_no_call_missed(const Thread& self, std::string_view event);

}  // namespace shmemlab::sim::gpu
