// An event is the piece of stream work that last recorded it.

#include "sim/hip/events.hpp"

#include <bit>

#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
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
  std::weak_ptr<Stream> stream;  ///< Of that record.
  CapturePoint captured;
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
  *handle = new_handle<hipEvent_t>(events(), Event{current_device(), timed});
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

void record(const Call& call, hipEvent_t handle, hipStream_t target, unsigned flags) {
  require(flags <= hipEventRecordExternal);
  check_event(handle);
  const std::shared_ptr<Stream> stream = stream_of(call, target);
  if (flags == hipEventRecordExternal && stream->capture != nullptr)
    return enqueue(call, *stream, op::Record{handle});
  record_event(call, handle, *stream);
}

/// An event that has not been recorded has nothing to wait for.
Backlog backlog_of(hipEvent_t handle) {
  const Event& event = event_of(handle);
  check_not_captured(event.captured);
  return event.record ? Backlog{{event.record}} : Backlog{};
}

void wait_on_host(const Call& call, hipEvent_t handle) {
  const Backlog backlog = backlog_of(handle);
  check_capture_modes();
  synchronize(call, backlog);
}

hipError_t give_elapsed(const Call& call, float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  require(milliseconds != nullptr);
  Backlog both;
  for (hipEvent_t handle : {start, stop}) {
    const Event& event = event_of(handle);
    check_not_captured(event.captured);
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

void wait_in_stream(const Call& call, hipStream_t target, hipEvent_t handle, unsigned flags) {
  require(flags <= hipEventWaitExternal);
  const Event& event = event_of(handle);
  const std::shared_ptr<Stream> stream = stream_of(call, target);
  if (flags == hipEventWaitExternal && stream->capture != nullptr)
    return enqueue(call, *stream, op::Wait{handle});
  if (!event.captured.capture.expired()) return join_capture(*stream, event.captured);
  const std::shared_ptr<Stream> source = event.stream.lock();
  require(!source || source->capture == nullptr, hipErrorStreamCaptureIsolation);
  append_wait(call, handle, *stream, {});
  hand_over(call, *stream, false);
}

}  // namespace

bool is_event(hipEvent_t handle) {
  const auto* entry = events().find(handle_of<EventHandle>(handle));
  return entry != nullptr && entry->live;
}

void check_event(hipEvent_t handle) { event_of(handle); }

void record_event(const Call& call, hipEvent_t handle, Stream& stream) {
  Event& event = event_of(handle);
  if (stream.capture != nullptr) {
    event.captured = capture_point(stream);
    return;
  }
  require(event.device == stream.device, hipErrorInvalidHandle);
  append_record(call, handle, stream, {});
  hand_over(call, stream, false);
}

SharedWork append_record(const Call& call, hipEvent_t handle, Stream& stream,
                         std::vector<SharedWork> after) {
  Event& event = event_of(handle);
  std::function<void()> action;
  if (event.timed) action = [name = call.name, &stream] { space_out(name, stream); };
  event.captured = {};
  event.stream = stream.weak_from_this();
  return event.record = append(call, stream, Delay::none, std::move(action), std::move(after));
}

SharedWork append_wait(const Call& call, hipEvent_t handle, Stream& stream,
                       std::vector<SharedWork> after) {
  if (const SharedWork& work = event_of(handle).record) after.push_back(work);
  return append(call, stream, Delay::none, nullptr, std::move(after));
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
SHMEMLAB_HIP(hipEventSynchronize, (hipEvent_t event), wait_on_host(call, event))
SHMEMLAB_HIP(hipEventElapsedTime, (float* milliseconds, hipEvent_t start, hipEvent_t stop),
             give_elapsed(call, milliseconds, start, stop))
SHMEMLAB_HIP_AND_SPT(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
                     wait_in_stream(call, stream, event, flags))

}  // namespace shmemlab::sim::hip
