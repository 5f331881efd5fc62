#include "hw/trace/capture.hpp"

#include <pthread.h>
#include <unistd.h>

#include "hw/gpu/gpu.hpp"
#include "hw/process/endings.hpp"
#include "hw/process/mpi_library.hpp"
#include "hw/process/reports.hpp"
#include "src/pe/pe.hpp"
#include "src/trace/recorder.hpp"

namespace shmemlab::hw::capture {
namespace {

using namespace std::chrono_literals;

/// It is under symbols_mutex, since a recorder reads debug information.
struct Capture {
  enum class Phase : std::uint8_t { open, closed, frozen };

  Capture(const SharedTrace& shared, const Membership& launch, FindVariable find)
      : file(shared),
        pe(static_cast<int>(launch.me)),
        processes(launch.size),
        output(file.path, file.identity),
        recorders{recorder_for(Side::host, find), recorder_for(Side::device, find)} {}

  trace::Recorder recorder_for(Side side, FindVariable find) {
    return {output,
            (static_cast<std::uint32_t>(pe) * streams_a_process) + static_cast<std::uint32_t>(side),
            find};
  }
  trace::Recorder& operator[](Side side) { return recorders.at(static_cast<std::size_t>(side)); }

  SharedTrace file;
  int pe;
  int processes;
  pid_t process = getpid();
  trace::Output output;
  std::array<trace::Recorder, streams_a_process> recorders;
  std::atomic<Phase> phase = Phase::open;
  /// The core records the first init when the other PEs may have ended theirs. It began by then.
  std::optional<std::int64_t> opened_at = monotonic_time() - file.origin;
  bool knows_of_mpi = false;
  bool suspended = false;  ///< The streams are closed, whatever the phase.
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
  if (capture.phase != Phase::open) return;
  if (std::exchange(capture.suspended, false)) {
    for (trace::Recorder& recorder : capture.recorders) recorder.encoder.reopen();
  }
  action(capture);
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
  if (std::exchange(capture->suspended, true)) return;
  for (trace::Recorder& recorder : capture->recorders) recorder.encoder.close();
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

trace::Description describe_launch(int pes) {
  trace::Description description = trace::describe_run(backend_name, pes, {});
  description.command = command_line();
  return description;
}

}  // namespace

std::uint64_t join(Pe& pe, const Communicator& job, const Node& node, FindVariable find) try {
  Capture* capture = the_capture;
  const Membership launch =
      job.uses_mpi() ? world_position() : Membership{WorldPe{job.rank()}, job.size()};
  const std::optional<SharedTrace> file =
      share_trace(job, node, capture != nullptr ? &capture->file : nullptr, launch.size,
                  [&] { return note_of(describe_launch(launch.size)); });
  if (!file) return 0;
  if (capture == nullptr) {
    the_capture = capture = new Capture(*file, launch, find);
    // A child that is forked between jobs may become a PE, and must not write this one's streams.
    static Pe& traced_pe = pe;
    pthread_atfork(nullptr, nullptr, [] {
      if (Node::current != nullptr) return;
      the_capture = nullptr;
      traced_pe.traced = false;
    });
  }
  pe.keeps_payloads = capture->file.keeps_payloads;
  pe.traced = true;
  if (job.most(program_uses_mpi() ? 1 : 0) != 0 && job.rank() == 0 &&
      !std::exchange(capture->knows_of_mpi, true))
    add_note(trace::note_of_mpi_use());
  static constinit std::uint64_t joins = 0;
  return job.from_rank(0, (joins++ * static_cast<std::uint64_t>(capture->processes)) +
                              static_cast<std::uint64_t>(capture->pe));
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
  print_message(text_of(error_of(error.what())));
}

void try_add_note(std::string_view note) noexcept {
  if (Capture* capture = own_capture(); capture != nullptr && capture->phase == Phase::open)
    capture->output.try_add_note(note);
}

void suspend() {
  add_note(trace::note_of_status(0));
  finish(Phase::open);
}

void close() { finish(Phase::closed); }

bool is_open() {
  const Capture* capture = own_capture();
  return capture != nullptr && capture->phase == Phase::open;
}

void freeze() { finish(Phase::frozen); }

}  // namespace shmemlab::hw::capture
