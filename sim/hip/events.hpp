#pragma once

#include "sim/hip/streams.hpp"

namespace shmemlab::sim::hip {

bool is_event(hipEvent_t handle);
/// Fails for a bad handle.
void check_event(hipEvent_t handle);
void record_event(const Call& call, hipEvent_t handle, Stream& stream);
/// As append(), for a record of the event and for a wait for its latest record.
SharedWork append_record(const Call& call, hipEvent_t handle, Stream& stream,
                         std::vector<SharedWork> after);
SharedWork append_wait(const Call& call, hipEvent_t handle, Stream& stream,
                       std::vector<SharedWork> after);
void destroy_events(const Call& call, int device);

}  // namespace shmemlab::sim::hip
