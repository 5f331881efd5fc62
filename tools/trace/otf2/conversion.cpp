#include <fmt/core.h>

#include "src/settings/settings.hpp"
#include "tools/trace/otf2/archive.hpp"
#include "tools/trace/otf2/conversion.hpp"
#include "tools/trace/otf2/definitions.hpp"
#include "tools/trace/otf2/locations.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

/// Each location takes two files.
constexpr std::size_t most_locations = 128 * kib;

SpooledCall spooled(const Event& event, Clock clock) {
  const Request& request = event.request;
  SpooledCall call{.number = event.number,
                   .begun = reading_of(clock, event.begun),
                   .lock = static_cast<std::uint64_t>(request.dest),
                   .site = event.site,
                   .peer = static_cast<std::int32_t>(request.peer),
                   .kind = event.kind(),
                   .op = request.op,
                   .nbi = event.has(Flags::nbi),
                   .succeeded = event.ended && event.outcome.result == 0};
  if (event.ended) call.ended = reading_of(clock, *event.ended);
  if (event.delivered) call.delivered = reading_of(clock, *event.delivered);
  if (event.is_collective()) {
    call.sent = request.operand;
    call.received = event.outcome.result;
  } else if (event.is_one_sided()) {
    call.sent = event.kind() != Kind::get ? event.bytes() : 0;
    call.received = event.kind() == Kind::get || event.has(Flags::fetches) ? event.bytes() : 0;
  }
  return call;
}

class Conversion {
 public:
  Conversion(const OpenTrace& trace, Clock clock, const std::string& output)
      : clock_(clock),
        contents_{.pes = trace.description().pes},
        archive_(output, contents_.pes),
        spool_(archive_.scratch_file()),
        pass_(trace, "reading") {
    OTF2_Archive_SetDescription(archive_.get(),
                                printable(command_text(trace.description().command)).c_str());
    archive_.check();
  }

  void run() {
    for (int pe = 0; pe < contents_.pes; ++pe) add_location({pe});
    while (const Event* event = pass_.next()) add(*event);
    contents_.length = reading_of(clock_, pass_.latest());
    write_locations();
    write_definitions(archive_.get(), pass_.catalog(), contents_);
    archive_.finish();
  }

 private:
  std::size_t add_location(const Track& track);
  void add(const Event& event);
  void write_locations();

  Clock clock_;
  ArchiveContents contents_;
  Archive archive_;
  Spool spool_;
  Pass pass_;
  Tracks tracks_;
  std::vector<std::size_t> track_locations_;
  std::unordered_map<std::uint32_t, std::uint32_t> team_windows_{{0, 0}};
  std::uint64_t calls_ = 0;
};

std::size_t Conversion::add_location(const Track& track) {
  if (contents_.locations.size() == most_locations) {
    throw UsageError(
        fmt::format("an OTF2 archive takes up to {} PEs and lanes, and this trace has more",
                    count_text(most_locations)));
  }
  contents_.locations.push_back({track});
  return contents_.locations.size() - 1;
}

void Conversion::add(const Event& event) {
  const std::uint32_t number = tracks_.place(event);
  const Track& track = tracks_.all[number];
  if (number == track_locations_.size()) {
    track_locations_.push_back(track == Track{track.pe} ? static_cast<std::size_t>(track.pe)
                                                        : add_location(track));
  }
  SpooledCall call = spooled(event, clock_);
  if (track.is_overflow()) call.ended = call.begun;
  if (event.meets_team()) {
    const auto [entry, is_new] = team_windows_.try_emplace(event.team, contents_.teams.size());
    if (is_new) contents_.teams.push_back(event.team);
    call.window = entry->second;
  }
  if (event.site >= contents_.kinds.size()) contents_.kinds.resize(event.site + 1);
  contents_.kinds[event.site] = event.kind();
  spool_.add(track_locations_[number], call);
  ++calls_;
}

void Conversion::write_locations() {
  constexpr std::uint64_t calls_between_checks = 4096;
  tools::Meter meter("writing the archive");
  std::uint64_t written = 0;
  const auto check_and_show_progress = [&] {
    archive_.check();
    tools::StagingFolder::throw_if_interrupted();
    if (meter.is_due()) meter.show(static_cast<double>(written) / static_cast<double>(calls_ + 1));
  };
  OTF2_Archive_OpenEvtFiles(archive_.get());
  for (std::size_t location = 0; location < contents_.locations.size(); ++location) {
    LocationWriter writer(archive_.get(), location, contents_.length);
    spool_.for_each(location, [&](const SpooledCall& call) {
      writer.add(call);
      if (++written % calls_between_checks == 0) check_and_show_progress();
    });
    contents_.locations[location].records = writer.close();
    check_and_show_progress();
  }
  OTF2_Archive_CloseEvtFiles(archive_.get());
}

}  // namespace

void export_otf2(const OpenTrace& trace, Clock clock, const std::string& output) {
  Conversion(trace, clock, output).run();
}

}  // namespace shmemlab::trace::inspect
