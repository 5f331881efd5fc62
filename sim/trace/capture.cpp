#include "sim/trace/capture.hpp"

#include <unistd.h>

#include "sim/hooks/polling.hpp"
#include "sim/launch/recorded_options.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Flags;
using trace::Kind;

std::string created(const std::string& path) {
  trace::Output::create(path, 1, trace::max_journal_bytes);
  return path;
}

std::int64_t trace_time() { return scheduler().now().count(); }

}  // namespace

Capture::Capture(const std::string& path)
    : output_(created(path)), recorder_(output_, 0, variable_holding), process_(getpid()) {
  trace::Description description =
      trace::describe_run("sim", this_job().options.pes, this_job().program.arguments());
  add_options(description, this_job().options);
  output_.add_note(note_of(description));
}

template <class Action>
void Capture::write(const Action& action) try {
  const OutsideEmulation outside;
  if (open_) action();
  ++this_job().trace_steps;
} catch (const UsageError& error) {
  open_ = false;
  backend::reject_usage(error.what());
}

bool Capture::read_word(const LiveCall& live) {
  const Remote at = live.target();
  const std::size_t bytes = live.request.bytes;
  if (live.request.blocks != 1 || bytes > trace::word_bytes || at.at.segment == Segment::none)
    return false;
  const std::uint64_t value = peek(live.world->memory(at).resident(), bytes);
  const bool known = known_words_.holds(at, bytes, value);
  known_words_.learn(at, bytes, value);
  return known;
}

// A replay makes up the data that it lacks, in the buffers that the calls name.
void Capture::forget_buffers(const LiveCall& live) {
  const trace::Request& request = live.request;
  const Shape shape = request.shape();
  const auto forget = [&](trace::Spot spot, std::size_t bytes) {
    if (spot != trace::Spot::none) known_words_.forget({live.me, symmetric_of(spot)}, bytes);
  };
  if (request.kind == Kind::put || request.kind == Kind::atomic) {
    forget(request.source, shape.source_extent());
  } else if (request.kind == Kind::get) {
    forget(request.dest, shape.dest_extent());
  } else if (request.kind > Kind::barrier || request.kind <= Kind::deallocate) {
    if (request.kind != Kind::kernel) known_words_.forget_all();
  }
}

void Capture::begin(LiveCall& live, const Call& call, const trace::Entry& entry) {
  forget_buffers(live);
  const trace::Request& request = entry.request;
  if (request.kind == Kind::test && request.quantifier != trace::Quantifier::fetch)
    live.from_trace = read_word(live);
  // A replay has a wait's first value only if the wait never ends.
  if (request.kind == Kind::wait &&
      !known_words_.holds(live.target(), request.bytes, request.expected))
    known_words_.forget(live.target(), request.blocks == 1 ? request.bytes : 0);
  write([&] {
    live.recorded_as = recorder_.begin(trace_time(), live.actor, call, request, entry.list);
  });
}

void Capture::note_update(Remote word, const Atomic& atomic, std::uint64_t old) {
  known_words_.learn(word, atomic.bytes, atomic.applied_to(old));
}

void Capture::take_effect(LiveCall& live, std::uint64_t old) {
  if (live.request.kind == Kind::atomic) return deliver(live, old, nullptr);
  live.from_trace = read_word(live);
  write([&] { recorder_.encoder.deliver(trace_time(), live.recorded_as, {}); });
}

void Capture::deliver(LiveCall& live, std::uint64_t old, const void* dest) {
  const trace::Request& request = live.request;
  const Shape shape = request.shape();
  const Remote target = live.target();
  trace::Outcome outcome{.digest = old};
  if (request.kind == Kind::atomic) {
    outcome.from_trace = known_words_.holds(target, request.bytes, old);
    note_update(target, request.atomic(), old);
    forget_buffers(live);
  } else if (request.kind == Kind::get) {
    outcome.digest = trace::digest_of(shape.dest_at(dest));
    forget_buffers(live);
  } else {
    const bool read_late = request.has(Flags::nbi) && request.source != trace::Spot::none;
    if (shape.blocks == 1 && !read_late) {
      known_words_.learn(target, shape.bytes(), request.digest);
    } else {
      known_words_.forget(target, shape.dest_extent());
    }
    if (request.has(Flags::signals))
      note_update({target.pe, symmetric_of(request.signal)}, request.atomic(), old);
  }
  write([&] { recorder_.encoder.deliver(trace_time(), live.recorded_as, outcome); });
}

void Capture::end(LiveCall& live, const trace::Result& result) {
  if (live.request.kind != Kind::put) forget_buffers(live);
  if (live.request.quantifier == trace::Quantifier::fetch) live.from_trace = read_word(live);
  trace::Outcome outcome = result.outcome;
  outcome.from_trace = live.from_trace;
  write([&] {
    recorder_.encoder.end(trace_time(), live.recorded_as, outcome, result.list, live.in_flight);
  });
}

void Capture::note(const Finding& finding) {
  constexpr std::size_t most_warnings = 1000;
  if (getpid() != process_ ||
      (finding.kind == Finding::Kind::warning && ++warnings_ > most_warnings))
    return;
  const OutsideEmulation outside;
  if (open_) output_.try_add_note(trace::note_of(finding));
}

void Capture::close(int status) {
  if (getpid() != process_) return;
  write([&] {
    open_ = false;
    output_.add_note(trace::note_of_status(status));
    recorder_.encoder.close();
  });
}

}  // namespace shmemlab::sim::tracing
