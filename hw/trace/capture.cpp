// The process's trace, and the backend's side of src/pe/recording.hpp.

#include "hw/trace/capture.hpp"

#include <unistd.h>

#include "hw/job/endings.hpp"
#include "hw/job/job.hpp"
#include "hw/job/mpi_library.hpp"
#include "hw/job/reports.hpp"
#include "src/pe/recording.hpp"
#include "src/trace/recorder.hpp"

namespace shmemlab::hw::capture {
namespace {

using namespace std::chrono_literals;

trace::Variable variable_holding(Symmetric at) {
  const Area& area = the_job->memory.area(at.segment);
  return trace::variable_around(area.base + at.offset, at, area.bytes);
}

/// It is under symbols_mutex, since a recorder reads debug information.
struct Capture {
  enum class Phase : std::uint8_t { open, closed, frozen };

  Capture(const SharedTrace& shared, int launch_rank)
      : file(shared),
        pe(launch_rank),
        output(file.path, file.identity),
        recorders{recorder_for(Side::host), recorder_for(Side::device)} {}

  trace::Recorder recorder_for(Side side) {
    return {output,
            (static_cast<std::uint32_t>(pe) * streams_a_process) + static_cast<std::uint32_t>(side),
            variable_holding};
  }
  trace::Recorder& operator[](Side side) { return recorders.at(static_cast<std::size_t>(side)); }

  SharedTrace file;
  int pe;
  pid_t process = getpid();
  trace::Output output;
  std::array<trace::Recorder, streams_a_process> recorders;
  std::atomic<Phase> phase = Phase::open;
  /// The core records the first init when the other PEs may have ended theirs. It began by then.
  std::optional<std::int64_t> opened_at = monotonic_time() - file.origin;
  bool knows_of_mpi = false;
};

using Phase = Capture::Phase;

// Never destroyed: the program may call the library while it exits.
constinit std::atomic<Capture*> the_capture = nullptr;

/// Null in a forked child too.
Capture* own_capture() {
  Capture* capture = the_capture;
  return capture != nullptr && capture->process == getpid() ? capture : nullptr;
}

template <class Action>
void write(const Action& action) try {
  Capture& capture = *the_capture;
  const std::lock_guard lock(symbols_mutex);
  if (capture.phase == Phase::open) action(capture);
} catch (const UsageError& error) {
  the_capture.load()->phase = Phase::closed;
  backend::reject_usage(error.what());
}

void finish(Phase last) try {
  Capture* capture = own_capture();
  if (capture == nullptr) return;
  // A handler of the program's may exit in the middle of a record. The journals then have the rest.
  const std::unique_lock lock(symbols_mutex, 1s);
  if (!lock.owns_lock() || capture->phase != Phase::open) return;
  capture->phase = last;
  for (trace::Recorder& recorder : capture->recorders) recorder.encoder.close();
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

trace::Description describe_launch(int pes) {
  trace::Description description = trace::describe_run(backend_name, pes, {});
  description.command = command_line();
  return description;
}

trace::Actor host_actor() {
  if (const std::optional<std::uint32_t> stream = calling_stream())
    return {.role = trace::Actor::Role::stream, .thread = *stream};
  thread_local const auto number = static_cast<std::uint32_t>(gettid() - getpid());
  return {.thread = number};
}

}  // namespace

std::uint64_t join(const Communicator& job, const Node& node) try {
  Capture* capture = the_capture;
  const Membership launch = backend::launch_position({"init"});
  const auto rank = static_cast<int>(launch.me);
  const std::optional<SharedTrace> file =
      share_trace(job, node, capture != nullptr ? &capture->file : nullptr, launch.size,
                  [&] { return note_of(describe_launch(launch.size)); });
  if (!file) return 0;
  if (capture == nullptr) the_capture = capture = new Capture(*file, rank);
  the_pe.keeps_payloads = capture->file.keeps_payloads;
  the_pe.traced = true;
  if (job.most(program_uses_mpi() ? 1 : 0) != 0 && job.rank() == 0 &&
      !std::exchange(capture->knows_of_mpi, true))
    add_note(trace::note_of_mpi_use());
  static constinit std::uint64_t joins = 0;
  return job.from_rank_zero((joins++ * static_cast<std::uint64_t>(launch.size)) +
                            static_cast<std::uint64_t>(rank));
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

std::int64_t time_of(std::int64_t monotonic) { return monotonic - the_capture.load()->file.origin; }

std::uint64_t begin(Side side, std::int64_t time, trace::Actor actor, const Call& call,
                    const trace::Request& request, trace::Words list) {
  std::optional<std::uint64_t> number;
  write([&](Capture& capture) {
    actor.pe = capture.pe;
    if (request.kind == trace::Kind::initialize)
      time = std::exchange(capture.opened_at, std::nullopt).value_or(time);
    number = capture[side].begin(time, actor, call, request, list);
  });
  while (!number && side == Side::host && the_capture.load()->phase == Phase::frozen) pause();
  return number.value_or(0);
}

void end(Side side, std::int64_t time, std::uint64_t call, const trace::Outcome& outcome,
         trace::Words list) {
  write([&](Capture& capture) { capture[side].encoder.end(time, call, outcome, list); });
}

void add_note(std::string_view note) try {
  if (Capture* capture = own_capture(); capture != nullptr && capture->phase == Phase::open)
    capture->output.add_note(note);
} catch (const UsageError& error) {
  the_capture.load()->phase = Phase::closed;
  print_message(error_line(error.what()));
}

void try_add_note(std::string_view note) noexcept {
  if (Capture* capture = own_capture(); capture != nullptr && capture->phase == Phase::open)
    capture->output.try_add_note(note);
}

void close() { finish(Phase::closed); }

void freeze() {
  const Capture* capture = own_capture();
  if (capture != nullptr && capture->phase == Phase::open && the_job != nullptr)
    the_job->kernel_trace->take();
  finish(Phase::frozen);
}

}  // namespace shmemlab::hw::capture

namespace shmemlab::backend {

using namespace hw;

// A thread may be overtaken between its stamp and its record. The stamp that the encoder then gives
// it is still earlier than the record, and so than the call's action.
trace::Admission begin_call(const Call& call, trace::Entry& entry) {
  return {capture::begin(capture::Side::host, capture::time_of(monotonic_time()),
                         capture::host_actor(), call, entry.request, entry.list)};
}

void end_call(std::uint64_t token, const trace::Result& result) {
  capture::end(capture::Side::host, capture::time_of(monotonic_time()), token, result.outcome,
               result.list);
}

const void* readable(const void* address, std::size_t bytes, std::vector<std::byte>& copy) {
  HostAccess& access = the_job->access;
  if (!access.on_gpu(address)) return address;
  copy.resize(bytes);
  access.copy(Aperture::Lane::program, copy.data(), address, {bytes});
  return copy.data();
}

}  // namespace shmemlab::backend
