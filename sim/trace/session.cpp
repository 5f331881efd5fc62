// Keeps the run's live calls, and passes each to the capture and to the replayer.

#include "sim/trace/session.hpp"

#include "sim/gpu/grid.hpp"
#include "sim/hip/streams.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/trace/capture.hpp"
#include "sim/trace/replayers.hpp"
#include "src/symbols/symbols.hpp"

extern "C" shmemlab::sim::abi::CheckHooks shmemlab_check_hooks;

namespace shmemlab::sim::tracing {
namespace {

using trace::Kind;

constinit Capture* capture = nullptr;

class LiveCalls {
 public:
  CallId take() {
    if (spare_.empty()) {
      all_.push_back(&store_.add());
      return CallId{static_cast<std::uint32_t>(all_.size())};
    }
    const CallId id = spare_.back();
    spare_.pop_back();
    if (!spare_.empty()) prefetch_record((*this)[spare_.back()]);
    return id;
  }
  LiveCall& operator[](CallId id) { return *all_[static_cast<std::uint32_t>(id) - 1]; }
  void give_back_if_over(CallId id) {
    LiveCall& live = (*this)[id];
    if (!live.ended || live.in_flight) return;
    live.replay_state.reset();
    spare_.push_back(id);
  }

 private:
  RecordStore<LiveCall> store_;
  std::vector<LiveCall*> all_;
  std::vector<CallId> spare_;
};

constinit LiveCalls* live_calls = nullptr;

trace::Actor actor_of(const Task& task) {
  using Role = trace::Actor::Role;
  const int pe = task.process->rank;
  if (const gpu::Wave* wave = task.wave) {
    const unsigned first = task.callers > wave->wave_size ? 0 : wave->thread_at(0);
    return {pe, Role::kernel, wave->call.is_for_all_lanes ? first : wave->thread(),
            wave->group->number};
  }
  if (!hip::is_stream(task)) return {pe, Role::thread, task.number};
  return {pe, Role::stream, hip::stream_number(task)};
}

void on_shared_access(const void* /*address*/, std::uint32_t /*bytes*/, std::uint32_t /*sharing*/,
                      std::uint32_t /*flags*/, const void* /*base*/, const void* /*place*/) {
  note_outside_sync();
}

void follow_in_flight(const events::Issued& op) {
  LiveCall* live = direct_call();
  if (live == nullptr) return;
  live->in_flight = true;
  op.tags.traced = static_cast<std::uint32_t>(running_task->traced_call);
}

void on_put(const events::PutIssued& put) { follow_in_flight(put); }

void on_get(const events::GetIssued& get) {
  if (get.completion == Completion::nbi) follow_in_flight(get);
}

void on_atomic(const events::AtomicIssued& op) {
  if (op.posted) follow_in_flight(op);
}

void on_delivered(const events::Delivered& delivered) {
  const CallId id{delivered.tags.traced};
  LiveCall& live = (*live_calls)[id];
  prefetch_record(live);
  live.in_flight = false;
  capture->deliver(live, delivered.old, delivered.dest);
  live_calls->give_back_if_over(id);
}

void on_values_read(const events::ValuesRead& read) {
  if (LiveCall* live = direct_call()) capture->take_effect(*live, read.old);
}

void on_report(const events::ReportPrinted& report) { capture->note(report.finding); }

void on_job_ended(const events::JobEnded& ended) { capture->close(ended.status); }

}  // namespace

LiveCall* present_call() {
  const CallId id = running_task->traced_call;
  return id == CallId::none ? nullptr : &(*live_calls)[id];
}

LiveCall* direct_call() {
  LiveCall* live = present_call();
  if (live == nullptr) return nullptr;
  const Kind kind = live->request.kind;
  return (kind >= Kind::put && kind <= Kind::atomic) || kind == Kind::wait ? live : nullptr;
}

trace::Variable variable_holding(Symmetric at) {
  const Image::StaticSegment& data = this_job().image.segment(at.segment);
  if (data.symbol != nullptr)
    return {variable_name(data.symbol), trace::spot_of({at.segment, 0}), data.bytes};
  return trace::variable_around(data.base + at.offset, at, data.bytes);
}

void start() {
  start_replayer();
  if (const auto path = settings::trace.text()) capture = new Capture(std::string(*path));
  if (capture == nullptr && replayer == nullptr) return;
  if (replayer != nullptr) this_job().replay = replayer;
  if (capture != nullptr)
    subscribe(on_put, on_get, on_atomic, on_delivered, on_values_read, on_report, on_job_ended);
  live_calls = new LiveCalls;
  const bool keeps_payloads = capture != nullptr && settings::trace_payloads.value() != 0;
  for (Process& process : this_job().processes) {
    process.pe.traced = true;
    process.pe.keeps_payloads = keeps_payloads;
  }
  if (shmemlab_check_hooks.shared == nullptr) shmemlab_check_hooks.shared = on_shared_access;
}

void review(Scheduler::Outcome outcome) {
  if (replayer != nullptr) replayer->review(outcome);
}

}  // namespace shmemlab::sim::tracing

namespace shmemlab::backend {

using namespace sim;
using namespace sim::tracing;

trace::Admission begin_call(const Call& call, trace::Entry& entry) {
  Task& task = *running_task;
  Process& process = *task.process;
  entry.request.set(trace::Flags::heard, std::exchange(process.synced_outside, false));
  const CallId id = live_calls->take();
  LiveCall& live = (*live_calls)[id];
  live.request = entry.request;
  live.actor = actor_of(task);
  live.world = process.world.get();
  live.me = process.pe.job.me;
  live.task = &task;
  live.outer = std::exchange(task.traced_call, id);
  live.ended = live.in_flight = live.from_trace = false;
  trace::Admission admission{static_cast<std::uint64_t>(id)};
  if (replayer != nullptr) admission.imposed = replayer->begin(live, call, entry);
  if (capture != nullptr) capture->begin(live, call, entry);
  return admission;
}

void end_call(std::uint64_t token, const trace::Result& result) {
  const auto id = static_cast<CallId>(token);
  LiveCall& live = (*live_calls)[id];
  live.task->traced_call = live.outer;
  if (capture != nullptr) capture->end(live, result);
  if (replayer != nullptr) replayer->end(live, result);
  live.ended = true;
  live_calls->give_back_if_over(id);
}

const void* readable(const void* address, std::size_t /*bytes*/, std::vector<std::byte>& /*copy*/) {
  return address;
}

}  // namespace shmemlab::backend
