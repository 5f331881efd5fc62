// `shmemlab trace stats`.

#include <algorithm>

#include "tools/common/sink.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/json.hpp"
#include "tools/trace/option_values.hpp"
#include "tools/trace/tables.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

void print_stats(std::string& text, const Summary& summary, std::size_t most) {
  auto facts = facts_of(summary);
  facts.emplace(facts.begin(), "Program", command_text(summary.trace.description().command));
  std::size_t width = 0;
  for (const auto& [name, value] : facts) width = std::max(width, name.size());
  for (const auto& [name, value] : facts)
    text += fmt::format("{:<{}}  {}\n", name, width, printable(value));
  print_table(text, kind_table(summary));
  for (const auto table : {waiting_table, sending_table, pair_table, pe_table, team_table})
    print_table(text, table(summary, most));
  print_table(text, size_table(summary));
  print_table(text, unfinished_table(summary, most));

  const std::vector<Finding>& findings = summary.trace.notes().findings;
  if (!findings.empty()) text += "\nThe run's reports\n";
  for (const Finding& finding : std::span(findings).first(at_most(findings.size(), most)))
    text += fmt::format("  {}{}\n", report_prefix, printable(title_of(finding)));
  if (findings.size() > most)
    text += fmt::format("  and {} more\n", count_text(findings.size() - most));
}

class JsonStats {
 public:
  JsonStats(tools::Sink& sink, const Summary& summary) : sink_(sink), summary_(summary) {}

  void write() {
    json_.object([&] {
      add_run();
      add_calls();
      add_traffic();
      add_teams();
      add_findings();
    });
    sink_.text += '\n';
  }

 private:
  /// An array with an object for each entry that is wanted.
  template <class Entries, class Wanted, class Fill>
  void add_list(std::string_view name, const Entries& entries, const Wanted& wanted,
                const Fill& fill) {
    json_[name].array([&] {
      std::uint32_t index = 0;
      for (const auto& entry : entries) {
        if (wanted(entry)) json_.object([&] { fill(index, entry); });
        ++index;
        sink_.drain();
      }
    });
  }
  static constexpr auto always = [](const auto&) { return true; };
  static constexpr auto if_called = [](const Tally& tally) { return tally.calls != 0; };

  void add_tally(const Tally& tally) {
    json_["calls"].add(tally.calls);
    json_["bytes"].add(tally.bytes);
    json_["time_ns"].add(tally.spent.time);
    json_["steps"].add(tally.spent.steps);
  }

  void add_run() {
    const Input& trace = summary_.trace;
    const Description& run = trace.description();
    json_["release"].add(run.release);
    json_["backend"].add(run.backend);
    json_["command"].add(run.command);
    json_["settings"].add(run.settings);
    json_["pes"].add(run.pes);
    json_["status"].add(trace.notes().status);
    json_["whole"].add(trace.whole());
    json_["file_bytes"].add(trace.file_bytes());
    json_["calls"].add(summary_.calls);
    json_["lost_calls"].add(trace.notes().lost_calls);
    json_["time_ns"].add(summary_.length().time);
    json_["steps"].add(summary_.length().order);
  }

  void add_calls() {
    add_list("by_kind", summary_.kinds, if_called, [&](std::uint32_t kind, const Tally& tally) {
      json_["kind"].add(name_of(static_cast<Kind>(kind)));
      add_tally(tally);
    });
    add_list("by_site", summary_.sites, if_called, [&](std::uint32_t site, const SiteTally& tally) {
      json_["kind"].add(name_of(tally.kind));
      json_.add_members(summary_.catalog().sites[site]);
      json_["waits"].add(tally.waits);
      add_tally(tally);
      json_["longest_ns"].add(tally.longest.time);
      json_["longest_event"].add(tally.longest_event);
    });
    add_list("by_pe", summary_.pes, always, [&](std::uint32_t pe, const PeTally& tally) {
      json_["pe"].add(pe);
      json_["calls"].add(tally.calls);
      json_["sent_bytes"].add(tally.sent);
      json_["received_bytes"].add(tally.received);
      json_["waiting_ns"].add(tally.waited.time);
    });
  }

  void add_traffic() {
    add_list("by_size", summary_.sizes, if_called, [&](std::uint32_t power, const Tally& tally) {
      json_["up_to"].add(std::uint64_t{1} << power);
      json_["calls"].add(tally.calls);
      json_["bytes"].add(tally.bytes);
    });
    const std::uint32_t group = summary_.traffic.group();
    json_["traffic_group"].add(group);
    add_list("traffic", summary_.traffic.pairs(), always, [&](auto, const Traffic::Pair& pair) {
      json_["from"].add(pair.from * group);
      json_["to"].add(pair.to * group);
      json_["calls"].add(pair.calls);
      json_["bytes"].add(pair.bytes);
    });
  }

  void add_teams() {
    const auto& teams = summary_.catalog().teams;
    const auto is_team = [](const TeamEntry& team) { return team.members.size != 0; };
    add_list("teams", teams, is_team, [&](std::uint32_t number, const TeamEntry& team) {
      json_["name"].add(team.name);
      json_["parent"].add(team.parent != 0 ? std::optional(teams[team.parent].name) : std::nullopt);
      json_["start"].add(team.members.start);
      json_["stride"].add(team.members.stride);
      json_["size"].add(team.members.size);
      add_tally(summary_.teams[number]);
    });
  }

  void add_findings() {
    add_list("unfinished", summary_.unfinished, always, [&](auto, const auto& entry) {
      json_.add_members(summary_.catalog().sites[entry.first]);
      json_["calls"].add(entry.second.calls);
      json_["pes"].add(entry.second.pes);
      json_["first_event"].add(entry.second.first_event);
    });
    add_list("reports", summary_.trace.notes().findings, always, [&](auto, const Finding& finding) {
      json_["kind"].add(category_of(finding));
      json_["text"].add(text_of(finding));
    });
  }

  tools::Sink& sink_;
  const Summary& summary_;
  Json json_{sink_.text};
};

}  // namespace

int stats(const Options& options) {
  const std::size_t most = top_option(options.top);
  const OpenTrace trace(options.file, options);
  tools::Sink sink(options.output.value_or("-"), OutputKind::statistics);
  const Summary summary(trace);
  if (options.json) {
    JsonStats(sink, summary).write();
  } else {
    print_stats(sink.text, summary, most);
  }
  sink.finish();
  return 0;
}

}  // namespace shmemlab::trace::inspect
