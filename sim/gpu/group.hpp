// What the threads of a work-group do together.
#pragma once

#include "sim/gpu/thread.hpp"

namespace shmemlab::sim::gpu {

/// Returns true in one of the threads. The counts are in the group's `last_count`.
bool barrier(Thread& self, const Call& call, bool predicate, bool same_place);
/// After a thread has ended, which may be what a barrier waited for.
void complete_barrier_if_full(Group& group);

/// Reports the calls of its group that a thread has not made before it `event`, such as "ended".
void check_no_call_missed(const Thread& self, std::string_view event);

}  // namespace shmemlab::sim::gpu
