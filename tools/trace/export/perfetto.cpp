// Each PE is a process, and each track a thread. One more thread shows what arrives at the PE.

#include "tools/trace/export/perfetto.hpp"
#include <fmt/core.h>

#include "tools/common/sink.hpp"
#include "tools/trace/json.hpp"
#include "tools/trace/text.hpp"
#include "tools/trace/tracks.hpp"

namespace shmemlab::trace::inspect {
namespace {

class PerfettoWriter {
 public:
  PerfettoWriter(const OpenTrace& trace, Clock clock, tools::Sink& sink)
      : trace_(trace),
        clock_(clock),
        sink_(sink),
        named_pes_(static_cast<std::size_t>(trace.description().pes)),
        named_arrivals_(named_pes_.size()) {}

  void write();

 private:
  // Perfetto takes a thread whose id is its process's for the main thread, so ids start above the
  // PEs'.
  struct Thread {
    int pe;
    std::uint64_t id;
  };
  [[nodiscard]] Thread thread_of_track(std::uint32_t track) const {
    return {tracks_.all[track].pe, (2 * named_pes_.size()) + track + 1};
  }
  Thread arrivals_at(int pe);

  template <class Fill>
  void add_entry(std::string_view phase, std::string_view name, Thread thread, const Fill& fill) {
    json_.object([&] {
      json_["ph"].add(phase);
      json_["name"].add(name);
      json_["pid"].add(thread.pe);
      json_["tid"].add(thread.id);
      fill();
    });
    sink_.text += '\n';
  }
  void add_microseconds(std::string_view name, std::uint64_t nanoseconds) {
    json_[name].add_number(fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000));
  }
  void name_thread(Thread thread, std::string_view name, std::uint32_t rank);
  void add_call(const Catalog& catalog, const Event& event);
  void add_arrow(const Event& event, Thread issuer, Moment arrival);
  void add_reports(Moment end);

  const OpenTrace& trace_;
  Clock clock_;
  tools::Sink& sink_;
  Json json_{sink_.text};
  Tracks tracks_;
  std::vector<bool> named_pes_;
  std::vector<bool> named_arrivals_;
};

void PerfettoWriter::write() {
  json_.object([&] {
    json_["displayTimeUnit"].add("ns");
    json_["otherData"].object([&] {
      json_["command"].add(command_text(trace_.description().command));
      json_["backend"].add(trace_.description().backend);
      json_["clock"].add(clock_ == Clock::time ? "time" : "order");
    });
    json_["traceEvents"].array([&] {
      Pass pass(trace_, "exporting");
      while (const Event* event = pass.next()) {
        add_call(pass.catalog(), *event);
        sink_.drain();
      }
      add_reports(pass.latest());
    });
  });
  sink_.text += '\n';
}

void PerfettoWriter::name_thread(Thread thread, std::string_view name, std::uint32_t rank) {
  const auto add_metadata = [&](std::string_view kind, std::string_view key, const auto& value) {
    add_entry("M", kind, thread, [&] { json_["args"].object([&] { json_[key].add(value); }); });
  };
  if (!named_pes_[static_cast<std::size_t>(thread.pe)]) {
    named_pes_[static_cast<std::size_t>(thread.pe)] = true;
    add_metadata("process_name", "name", fmt::format("PE {}", thread.pe));
    add_metadata("process_sort_index", "sort_index", thread.pe);
  }
  add_metadata("thread_name", "name", name);
  add_metadata("thread_sort_index", "sort_index", rank);
}

PerfettoWriter::Thread PerfettoWriter::arrivals_at(int pe) {
  const auto index = static_cast<std::size_t>(pe);
  const Thread thread{pe, named_pes_.size() + index + 1};
  if (!named_arrivals_[index]) name_thread(thread, "arrivals", 0);
  named_arrivals_[index] = true;
  return thread;
}

void PerfettoWriter::add_call(const Catalog& catalog, const Event& event) {
  const std::size_t known_tracks = tracks_.all.size();
  const std::uint32_t number = tracks_.place(event);
  const Track& track = tracks_.all[number];
  const Thread thread = thread_of_track(number);
  if (number == known_tracks) {
    name_thread(
        thread, track.name(),
        1 + ((static_cast<unsigned>(track.role) << 16U) | (track.owner << 8U) | track.level));
  }
  const Site& site = catalog.sites[event.site];
  const std::uint64_t begun = reading_of(clock_, event.begun);
  const std::uint64_t length = event.ended ? reading_of(clock_, *event.ended) - begun : 0;
  // Perfetto draws a slice that only begins to the end of the trace.
  const bool is_open = !event.ended && !track.is_overflow();
  add_entry(is_open ? "B" : "X", site.call, thread, [&] {
    json_["cat"].add(category_name_of(event.kind()));
    add_microseconds("ts", begun);
    if (!is_open) add_microseconds("dur", track.is_overflow() ? 0 : length);
    json_["args"].object([&] {
      json_["event"].add(event.number);
      if (!site.place.empty()) json_["at"].add(site.place);
      if (event.actor != Actor{event.actor.pe}) json_["caller"].add(name_of(event.actor));
      json_.add_members(arguments_of(catalog, event));
      json_.add_members(results_of(catalog, event));
      if (!event.ended) json_["returned"].add(false);
      if (event.ended && track.is_overflow()) json_["length"].add(length);
    });
  });
  if (const auto arrival = arrival_of(event, trace_.description()))
    add_arrow(event, thread, *arrival);
}

void PerfettoWriter::add_arrow(const Event& event, Thread issuer, Moment arrival) {
  const Thread target = arrivals_at(static_cast<int>(event.request.peer));
  const std::string_view kind = name_of(event.kind());
  const auto add_end = [&](std::string_view phase, Thread thread, Moment moment) {
    add_entry(phase, kind, thread, [&] {
      json_["cat"].add("delivery");
      json_["id"].add(event.number);
      add_microseconds("ts", reading_of(clock_, moment));
      if (phase == "f") json_["bp"].add("e");
    });
  };
  add_end("s", issuer, event.begun);
  add_entry("X", fmt::format("{} by PE {}", kind, event.actor.pe), target, [&] {
    json_["cat"].add("arrival");
    add_microseconds("ts", reading_of(clock_, arrival));
    add_microseconds("dur", 0);
    json_["args"].object([&] {
      json_["event"].add(event.number);
      json_["bytes"].add(event.bytes());
      json_["marks"].add(event.delivered ? "its delivery" : "the call's return");
    });
  });
  add_end("f", target, arrival);
}

void PerfettoWriter::add_reports(Moment end) {
  for (const Finding& finding : trace_.notes().findings) {
    add_entry("i", category_of(finding), {0, named_pes_.size()}, [&] {
      json_["s"].add("g");
      add_microseconds("ts", reading_of(clock_, end));
      json_["args"].object([&] { json_["report"].add(text_of(finding)); });
    });
  }
}

}  // namespace

void export_perfetto(const OpenTrace& trace, Clock clock, const std::string& output) {
  tools::Sink sink(output, OutputKind::perfetto);
  PerfettoWriter(trace, clock, sink).write();
  sink.finish();
}

}  // namespace shmemlab::trace::inspect
