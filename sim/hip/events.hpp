#pragma once

#include "sim/hip/streams.hpp"

namespace shmemlab::sim::hip {

/// Fails for a bad handle.
void check_event(hipEvent_t handle);
void record_event(const Call& call, hipEvent_t handle, Stream& stream);
void destroy_events(const Call& call, int device);

}  // namespace shmemlab::sim::hip
