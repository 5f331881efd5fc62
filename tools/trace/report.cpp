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

std::string sampling_markup(const Timeline& timeline) {
  if (!timeline.sampled) return "";
  return fmt::format(
      "<p class='note'>The trace is too long for the timeline, which has only samples of events {} "
      "to {} (hatched). Make a report with <code>--from</code> and <code>--to</code> to see a part "
      "in full. The tables count every call.</p>",
      count_text(timeline.sampled->front().event), count_text(timeline.sampled->back().event));
}

void write_page(tools::Sink& sink, const Summary& summary, Clock clock) {
  constexpr std::size_t most_rows = 200;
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
      {"teams", [&] { return team_tree_markup(summary); }},
      {"waiting", [&] { return table_markup(waiting_table(summary, most_rows)); }},
      {"sending", [&] { return table_markup(sending_table(summary, most_rows)); }},
      {"kinds", [&] { return table_markup(kind_table(summary)); }},
      {"sizes", [&] { return table_markup(size_table(summary)); }},
      {"pes", [&] { return table_markup(pe_table(summary, most_rows)); }},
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
