// An event is the piece of stream work that last recorded it.

#include "sim/hip/events.hpp"

#include <bit>

#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hip/devices.hpp"

namespace shmemlab::sim::hip {
namespace {

/// The least time between two timed records in a stream, since programs divide by the time that has
/// elapsed.
constexpr Time shortest_interval = std::chrono::microseconds(1);

enum class EventHandle : std::uint64_t { invalid };

struct Event {
  int device = 0;
  bool timed = true;
  SharedWork record;
};

using Events = HandleTable<EventHandle, Event>;

Events& events() { return PerProcess<Events>::current(); }
Event& event_of(hipEvent_t handle) { return live_value(events(), handle); }

void create(hipEvent_t* handle, unsigned flags) {
  constexpr unsigned fences =
      hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
  constexpr unsigned known =
      hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | fences;
  const bool timed = (flags & hipEventDisableTiming) == 0;
  require(handle != nullptr && (flags & ~known) == 0 && std::popcount(flags & fences) <= 1);
  require(!timed || (flags & hipEventInterprocess) == 0);
  *handle =
      pointer_of<hipEvent_t>(events().insert(events().free_slot(), {current_device(), timed}));
}

void destroy(const Call& call, hipEvent_t handle) {
  event_of(handle) = {};
  events().erase(call, handle_of<EventHandle>(handle));
}

void space_out(const char* call, Stream& stream) {
  const Time due = stream.last_record + shortest_interval;
  const auto what = [] { return std::string("about to go on"); };
  while (scheduler().now() < due) scheduler().block({call, what}, due);
  stream.last_record = scheduler().now();
}

void record(const Call& call, hipEvent_t handle, hipStream_t stream, unsigned flags) {
  require(flags <= hipEventRecordExternal);
  record_event(call, handle, *stream_of(call, stream));
}

/// An event that has not been recorded has nothing to wait for.
Backlog backlog_of(hipEvent_t handle) {
  const SharedWork& work = event_of(handle).record;
  return work ? Backlog{{work}} : Backlog{};
}

hipError_t give_elapsed(const Call& call, float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  require(milliseconds != nullptr);
  Backlog both;
  for (hipEvent_t handle : {start, stop}) {
    const Event& event = event_of(handle);
    require(event.timed && event.record, hipErrorInvalidHandle);
    both.pending.push_back(event.record);
  }
  require(event_of(start).device == event_of(stop).device, hipErrorInvalidResourceHandle);
  const hipError_t status = query(call, both);
  const std::chrono::duration<float, std::milli> elapsed =
      both.pending[1]->ended - both.pending[0]->ended;
  if (status == hipSuccess) *milliseconds = elapsed.count();
  return status;
}

void wait_in_stream(const Call& call, hipStream_t stream, hipEvent_t handle, unsigned flags) {
  require(flags <= hipEventWaitExternal);
  const SharedWork work = event_of(handle).record;
  submit(call, *stream_of(call, stream), Delay::none, nullptr, work);
}

}  // namespace

void check_event(hipEvent_t handle) { event_of(handle); }

void record_event(const Call& call, hipEvent_t handle, Stream& stream) {
  const Event& event = event_of(handle);
  require(event.device == stream.device, hipErrorInvalidHandle);
  std::function<void()> action;
  if (event.timed) action = [name = call.name, &stream] { space_out(name, stream); };
  SharedWork work = submit(call, stream, Delay::none, std::move(action));
  // Another thread may have moved the table meanwhile.
  event_of(handle).record = std::move(work);
}

void destroy_events(const Call& call, int device) {
  const auto on_device = [&](const Event& event) { return event.device == device; };
  for (const EventHandle handle : events().live_handles(on_device))
    destroy(call, pointer_of<hipEvent_t>(handle));
}

SHMEMLAB_HIP(hipEventCreate, (hipEvent_t * event), create(event, hipEventDefault))
SHMEMLAB_HIP(hipEventCreateWithFlags, (hipEvent_t * event, unsigned flags), create(event, flags))
SHMEMLAB_HIP(hipEventDestroy, (hipEvent_t event), destroy(call, event))
SHMEMLAB_HIP_AND_SPT(hipEventRecord, (hipEvent_t event, hipStream_t stream),
                     record(call, event, stream, hipEventRecordDefault))
SHMEMLAB_HIP_AND_SPT(hipEventRecordWithFlags,
                     (hipEvent_t event, hipStream_t stream, unsigned flags),
                     record(call, event, stream, flags))
SHMEMLAB_HIP(hipEventQuery, (hipEvent_t event), query(call, backlog_of(event)))
SHMEMLAB_HIP(hipEventSynchronize, (hipEvent_t event), synchronize(call, backlog_of(event)))
SHMEMLAB_HIP(hipEventElapsedTime, (float* milliseconds, hipEvent_t start, hipEvent_t stop),
             give_elapsed(call, milliseconds, start, stop))
SHMEMLAB_HIP_AND_SPT(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
                     wait_in_stream(call, stream, event, flags))

}  // namespace shmemlab::sim::hip
