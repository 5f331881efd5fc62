// An event is the piece of stream work that last recorded it.

#include "sim/hip/events.hpp"

#include <bit>

#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/pools.hpp"
#include "sim/hip/shared_event.hpp"
#include "sim/hooks/polling.hpp"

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
  std::shared_ptr<SharedEvent> shared;
  SharedEvent::Record own_record = 0;  ///< Which of the shared records `record` is.
};

using Events = HandleTable<EventHandle, Event>;

Events& events() { return PerProcess<Events>::current(); }
Event& event_of(hipEvent_t handle) { return live_value(events(), handle); }

void create(const Call& call, hipEvent_t* handle, unsigned flags) {
  constexpr unsigned fences =
      hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
  constexpr unsigned known =
      hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | fences;
  const bool timed = (flags & hipEventDisableTiming) == 0;
  require(handle != nullptr && (flags & ~known) == 0 && std::popcount(flags & fences) <= 1);
  require(!timed || (flags & hipEventInterprocess) == 0);
  Event event{current_device(), timed};
  if ((flags & hipEventInterprocess) != 0) event.shared = std::make_shared<SharedEvent>(call);
  *handle = new_handle<hipEvent_t>(events(), event);
}

void give_event_handle(hipIpcEventHandle_t& handle, hipEvent_t event) {
  require(is_event(event));
  const std::shared_ptr<SharedEvent>& shared = event_of(event).shared;
  require(shared != nullptr, hipErrorInvalidConfiguration);
  handle = handle_with<hipIpcEventHandle_t>(shared->ticket());
}

void open_event(const Call& call, hipEvent_t& event, const hipIpcEventHandle_t& handle) {
  const auto shared = std::make_shared<SharedEvent>(call, ticket_in(handle));
  event = new_handle<hipEvent_t>(
      events(), Event{.device = current_device(), .timed = false, .shared = shared});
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

/// What a wait for an event is for. An event that has not been recorded gives nothing.
struct Awaited {
  Backlog backlog;
  std::shared_ptr<SharedEvent> shared;  ///< Only if another process has made the latest record.
  SharedEvent::Record record = 0;
};

Awaited awaited_of(const Event& event) {
  const SharedEvent::Record latest = event.shared ? event.shared->latest() : 0;
  if (latest != event.own_record) return {{}, event.shared, latest};
  return {event.record ? Backlog{{event.record}} : Backlog{}};
}

void wait_on_host(const Call& call, hipEvent_t handle) {
  check_not_captured(event_of(handle).captured);
  check_capture_modes();
  const Awaited awaited = awaited_of(event_of(handle));
  if (awaited.shared) awaited.shared->await(call, awaited.record);
  synchronize(call, awaited.backlog);
  trim_pools();
}

hipError_t ask_on_host(const Call& call, hipEvent_t handle) {
  check_not_captured(event_of(handle).captured);
  const Awaited awaited = awaited_of(event_of(handle));
  if (awaited.shared && !awaited.shared->has_ended(awaited.record)) {
    idle_call(call.name);
    return hipErrorNotReady;
  }
  if (awaited.shared) awaited.shared->await(call, awaited.record);
  return query(call, awaited.backlog);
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
  if (event.shared) {
    event.own_record = event.shared->begin_record();
    action = [shared = event.shared, record = event.own_record] { shared->end_record(record); };
  }
  event.captured = {};
  event.stream = stream.weak_from_this();
  return event.record = append(call, stream, Delay::none, std::move(action), std::move(after));
}

SharedWork append_wait(const Call& call, hipEvent_t handle, Stream& stream,
                       std::vector<SharedWork> after) {
  const auto [backlog, shared, record] = awaited_of(event_of(handle));
  after.insert(after.end(), backlog.pending.begin(), backlog.pending.end());
  std::function<void()> action;
  if (shared) action = [call, shared = shared, record = record] { shared->await(call, record); };
  return append(call, stream, Delay::none, std::move(action), std::move(after));
}

void destroy_events(const Call& call, int device) {
  const auto on_device = [&](const Event& event) { return event.device == device; };
  for (const EventHandle handle : events().live_handles(on_device))
    destroy(call, pointer_of<hipEvent_t>(handle));
}

SHMEMLAB_HIP(hipEventCreate, (hipEvent_t * event), create(call, event, hipEventDefault))
SHMEMLAB_HIP(hipEventCreateWithFlags, (hipEvent_t * event, unsigned flags),
             create(call, event, flags))
SHMEMLAB_HIP(hipEventDestroy, (hipEvent_t event), destroy(call, event))
SHMEMLAB_HIP_AND_SPT(hipEventRecord, (hipEvent_t event, hipStream_t stream),
                     record(call, event, stream, hipEventRecordDefault))
SHMEMLAB_HIP_AND_SPT(hipEventRecordWithFlags,
                     (hipEvent_t event, hipStream_t stream, unsigned flags),
                     record(call, event, stream, flags))
SHMEMLAB_HIP(hipEventQuery, (hipEvent_t event), ask_on_host(call, event))
SHMEMLAB_HIP(hipEventSynchronize, (hipEvent_t event), wait_on_host(call, event))
SHMEMLAB_HIP(hipEventElapsedTime, (float* milliseconds, hipEvent_t start, hipEvent_t stop),
             give_elapsed(call, milliseconds, start, stop))
SHMEMLAB_HIP_AND_SPT(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
                     wait_in_stream(call, stream, event, flags))
SHMEMLAB_HIP(hipIpcGetEventHandle, (hipIpcEventHandle_t * handle, hipEvent_t event),
             give_event_handle(given(handle), event))
SHMEMLAB_HIP(hipIpcOpenEventHandle, (hipEvent_t * event, hipIpcEventHandle_t handle),
             open_event(call, given(event), handle))

}  // namespace shmemlab::sim::hip
