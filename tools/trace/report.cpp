// `shmemlab trace report`: fills in page/report.html.

#include <functional>

#include "tools/trace/classify.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/markup.hpp"
#include "tools/trace/page.hpp"
#include "tools/trace/text.hpp"
#include "tools/trace/timeline.hpp"

namespace shmemlab::trace::inspect {
namespace {

void describe_run(Json& json, const Summary& summary, Clock clock) {
  const Description& run = summary.trace.description();
  json["pes"].add(run.pes);
  json["clock"].add(static_cast<int>(clock));
  json["length"].add(
      std::vector{reading_of(Clock::time, summary.length()), summary.length().order});
  json["unfinished"].add(!summary.unfinished.empty());
  json["filtered"].add(summary.trace.filter.is_set());
  json["categories"].add(std::vector(category_names.begin(), category_names.end()));
  if (run.emulated()) {
    json["replay"].add(
        std::vector{command_text({"shmemlab", "run", "--replay", summary.trace.path()}),
                    command_text(run.command)});
  }
  json["sites"].array([&] {
    for (std::size_t number = 0; number < summary.sites.size(); ++number) {
      const Site& site = summary.catalog().sites[number];
      json.object([&] {
        json["call"].add(printable(site.call));
        json["place"].add(printable(site.place));
        json["category"].add(static_cast<int>(category_of(summary.sites[number].kind)));
      });
    }
  });
  json["group"].add(summary.traffic.group());
  json["traffic"].array([&] {
    for (const auto& [from, to, calls, bytes] : summary.traffic.pairs()) {
      for (const auto number : std::array<std::uint64_t, 4>{from, to, calls, bytes})
        json.add(number);
    }
  });
}

void add_span(Json& json, Span span) { json.add(std::vector{span.time, span.steps}); }

/// A row is its cells, then its category, site and event; page/tables.js shows it.
void describe_row(Json& json, const Table::Row& row) {
  for (const Table::Cell& cell : row.cells) {
    if (const auto* text = std::get_if<std::string>(&cell)) json.add(printable(*text));
    if (const auto* number = std::get_if<std::uint64_t>(&cell)) json.add(*number);
    if (const auto* span = std::get_if<Span>(&cell)) add_span(json, *span);
  }
  if (row.kind) json.add(category_name_of(*row.kind));
  if (row.site) json.add(*row.site);
  if (row.event != 0) json.add(row.event);
}

void describe_table(Json& json, const Table& table) {
  constexpr std::array<std::string_view, 6> units{"text", "label", "count",
                                                  "size", "span",  "steps"};
  json["columns"].array([&] {
    for (const auto& [heading, unit] : table.columns)
      json.add(std::vector{heading, units.at(static_cast<std::size_t>(unit))});
  });
  json["rows"].array([&] {
    for (const Table::Row& row : table.rows) json.array([&] { describe_row(json, row); });
  });
}

void describe_tables(Json& json, const Summary& summary) {
  const auto add = [&](std::string_view name, const Table& table) {
    json[name].object([&] { describe_table(json, table); });
  };
  json["tables"].object([&] {
    add("unfinished", unfinished_table(summary, SIZE_MAX));
    add("waiting", waiting_table(summary, SIZE_MAX));
    add("sending", sending_table(summary, SIZE_MAX));
    add("pes", pe_table(summary, SIZE_MAX));
    add("kinds", kind_table(summary));
    add("sizes", size_table(summary));
  });
}

void describe_teams(Json& json, const Summary& summary) {
  const Catalog& catalog = summary.catalog();
  json["teams"].array([&] {
    for (std::size_t number = 1; number < catalog.teams.size(); ++number) {
      const TeamEntry& team = catalog.teams[number];
      const Tally& tally = summary.teams[number];
      json.object([&] {
        json["name"].add(printable(team.name));
        json["parent"].add(team.parent);
        json["members"].add(members_text(team.members));
        json["triplet"].add(
            std::vector{team.members.start, team.members.stride, team.members.size});
        json["site"].add(team.split_at);
        json["calls"].add(tally.calls);
        json["bytes"].add(tally.bytes);
        add_span(json["spent"], tally.spent);
      });
    }
  });
}

void describe_accesses(Json& json, const Summary& summary) {
  constexpr std::array<std::string_view, 4> relations{"none", "after", "inside", "same"};
  json["accesses"].array([&] {
    for (const RaceLocator::Location& location : summary.races.locations()) {
      const Finding::Access& access = *location.access;
      json.object([&] {
        json["finding"].add(location.finding);
        json["text"].add(printable(access.description));
        json["pe"].add(access.pe);
        if (access.in_kernel) {
          const Track track =
              track_of({access.pe, Actor::Role::kernel, 0, access.in_kernel->block});
          json["owner"].add(track.name());
        }
        json["moment"].add(
            std::vector{reading_of(Clock::time, location.moment), location.moment.order});
        json["relation"].add(relations.at(static_cast<std::size_t>(location.relation)));
        if (location.event == 0) return;
        json["event"].add(location.event);
        json["site"].add(location.site);
        json["ordinal"].add(std::vector{location.ordinal, summary.races.calls_like(location)});
      });
    }
  });
}

std::string sampling_markup(const Timeline& timeline) {
  if (!timeline.sampled) return "";
  return fmt::format(
      "<p class='note'>The trace is too long for the timeline, which has only samples of events {} "
      "to {} (hatched). Make a report with <code>--from</code> and <code>--to</code> to see a part "
      "in full. The tables count every call.</p>",
      count_text(timeline.sampled->front().event), count_text(timeline.sampled->back().event));
}

void write_page(tools::Sink& sink, const Summary& summary, Clock clock) {
  std::optional<Timeline> timeline;
  // Each returns what takes the place of its name, or writes that itself. The page has `calls`
  // before the two that need its timeline.
  const std::map<std::string_view, std::function<std::string()>> parts{
      {"style", [] { return std::string(page::style); }},
      {"script", [] { return std::string(page::script); }},
      {"release", [] { return SHMEMLAB_VERSION; }},
      {"file", [&] { return html(summary.trace.path()); }},
      {"command", [&] { return html(command_text(summary.trace.description().command)); }},
      {"facts", [&] { return facts_markup(summary); }},
      {"findings", [&] { return findings_markup(summary); }},
      {"calls",
       [&] {
         timeline.emplace(summary, sink);
         return "";
       }},
      {"sampling", [&] { return sampling_markup(*timeline); }},
      {"run", [&] {
         Json json(sink.text);
         json.object([&] {
           describe_run(json, summary, clock);
           describe_tables(json, summary);
           describe_teams(json, summary);
           describe_accesses(json, summary);
           timeline->describe(json);
         });
         return "";
       }}};
  std::string_view rest = page::frame;
  for (std::size_t start = 0; (start = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t end = rest.find("}}", start);
    sink.text += rest.substr(0, start);
    const std::string part = parts.at(rest.substr(start + 2, end - start - 2))();
    sink.text += part;
    rest.remove_prefix(end + 2);
  }
  sink.text += rest;
}

/// Whether the user has typed such as `> ring.html`.
bool output_is_a_page() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/1", ignored).extension() == ".html";
}

}  // namespace

int report(const Options& options) {
  const OpenTrace trace(options.file, options);
  const Clock clock = clock_option(options.clock, trace.description());
  const std::string output =
      options.output.value_or(output_is_a_page() ? "-" : options.file + ".html");
  tools::Sink sink(output, OutputKind::page);
  write_page(sink, Summary(trace), clock);
  sink.finish();
  if (!options.output && output != "-") fmt::print("{}\n", printable(output));
  return 0;
}

}  // namespace shmemlab::trace::inspect
