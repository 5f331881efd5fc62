#include "tools/trace/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "src/trace/words.hpp"
#include "tools/trace/classify.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

using Unit = Table::Unit;

constexpr Table::Column calls_column{"Calls", Unit::count};
constexpr Table::Column data_column{"Data", Unit::size};
constexpr Table::Column time_column{"Time", Unit::span};

/// Gives the table a row for each of the `most` entries that rank highest. `rank` returns a pair of
/// counts, or nothing for an entry that has no row.
template <class Entries, class Rank, class MakeRow>
Table ranked(Table table, const Entries& entries, std::size_t most, const Rank& rank,
             const MakeRow& row_of) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t index = 0; index < entries.size(); ++index) {
    if (rank(entries[index])) order.push_back(index);
  }
  const auto shown = std::span(order).first(at_most(order.size(), most));
  std::partial_sort(shown.data(), shown.data() + shown.size(), order.data() + order.size(),
                    [&](std::uint32_t a, std::uint32_t b) {
                      return std::pair(*rank(entries[a]), b) > std::pair(*rank(entries[b]), a);
                    });
  table.rows_left_out = order.size() - shown.size();
  for (const std::uint32_t index : shown) table.rows.push_back(row_of(index, entries[index]));
  return table;
}

using Rank = std::optional<std::pair<std::uint64_t, std::uint64_t>>;

Rank rank_if(bool wanted, std::uint64_t first, std::uint64_t second) {
  return wanted ? Rank({first, second}) : std::nullopt;
}

Rank by_calls(const Tally& tally) { return rank_if(tally.calls != 0, tally.calls, 0); }

Table::Cell bytes_cell(std::uint64_t bytes) { return bytes != 0 ? Table::Cell(bytes) : ""; }

std::string cell_text(const Table::Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  if (const auto* span = std::get_if<Span>(&cell)) return duration_text(span->time);
  const std::uint64_t number = std::get<std::uint64_t>(cell);
  if (unit == Unit::label) return fmt::to_string(number);
  return unit == Unit::size ? size_text(number) : count_text(number);
}

std::string place_cell(const Site& site) {
  return site.place.empty() ? "(no source line)" : site.place;
}

/// Such as "0-3, 8", cut short if it is long.
std::string ranges_text(const std::vector<int>& pes) {
  constexpr std::size_t most_ranges = 6;
  std::vector<std::string> ranges;
  auto first = pes.begin();
  while (first != pes.end() && ranges.size() < most_ranges) {
    auto last = std::adjacent_find(first, pes.end(), [](int a, int b) { return b != a + 1; });
    if (last == pes.end()) --last;
    ranges.push_back(first == last ? fmt::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  if (first != pes.end()) ranges.push_back(fmt::format("and {} more", pes.end() - first));
  return fmt::format("{}", fmt::join(ranges, ", "));
}

std::string ending_text(const Input& trace) {
  if (const auto status = trace.notes().status) return fmt::format("status {}", *status);
  return trace.whole() ? "status 0" : "not recorded";
}

std::string machine_name(const std::string& setting) try {
  return setting.starts_with('{') ? sim::timing::parse_machine(setting, "").name : setting;
} catch (const UsageError&) {
  return "a later release's machine";
}

}  // namespace

Table kind_table(const Summary& summary) {
  return ranked({"Calls", {{"Kind"}, calls_column, data_column, time_column}}, summary.kinds,
                kind_count, by_calls, [](std::uint32_t index, const Tally& tally) {
                  const auto kind = static_cast<Kind>(index);
                  return Table::Row{.cells = {std::string(name_of(kind)), tally.calls,
                                              bytes_cell(tally.bytes), tally.spent},
                                    .kind = kind};
                });
}

Table size_table(const Summary& summary) {
  return ranked({"Sizes of puts and gets", {{"Up to", Unit::size}, calls_column, data_column}},
                summary.sizes, summary.sizes.size(), by_calls,
                [](std::uint32_t power, const Tally& tally) {
                  return Table::Row{{std::uint64_t{1} << power, tally.calls, tally.bytes}};
                });
}

Table waiting_table(const Summary& summary, std::size_t most) {
  const bool untimed = !summary.trace.description().timed();
  Table table{"Waiting by source line",
              {{"Line"},
               {"Call"},
               calls_column,
               time_column,
               {"Mean", Unit::span},
               {"Longest", Unit::span}},
              2};
  if (untimed) table.columns.push_back({"Steps", Unit::steps});
  return ranked(
      table, summary.sites, most,
      [](const SiteTally& site) { return rank_if(site.waits, site.spent.time, site.spent.steps); },
      [&](std::uint32_t number, const SiteTally& tally) {
        const Site& site = summary.catalog().sites[number];
        const Span mean{tally.spent.time / tally.calls, tally.spent.steps / tally.calls};
        Table::Row row{
            .cells = {place_cell(site), site.call, tally.calls, tally.spent, mean, tally.longest},
            .kind = tally.kind,
            .site = number,
            .event = tally.longest_event};
        if (untimed) row.cells.emplace_back(tally.spent.steps);
        return row;
      });
}

Table sending_table(const Summary& summary, std::size_t most) {
  return ranked(
      {"Data by source line", {{"Line"}, {"Call"}, calls_column, data_column}, 2}, summary.sites,
      most, [](const SiteTally& site) { return rank_if(site.bytes != 0, site.bytes, site.calls); },
      [&](std::uint32_t number, const SiteTally& tally) {
        const Site& site = summary.catalog().sites[number];
        return Table::Row{.cells = {place_cell(site), site.call, tally.calls, tally.bytes},
                          .kind = tally.kind,
                          .site = number};
      });
}

Table pe_table(const Summary& summary, std::size_t most) {
  return ranked(
      {"PEs, by their waiting",
       {{"PE", Unit::label},
        calls_column,
        {"Sent", Unit::size},
        {"Received", Unit::size},
        {"Waiting", Unit::span}}},
      summary.pes, most,
      [](const PeTally& pe) {
        return rank_if(pe.calls != 0 || pe.sent != 0 || pe.received != 0, pe.waited.time,
                       pe.waited.steps);
      },
      [](std::uint32_t number, const PeTally& pe) {
        return Table::Row{{std::uint64_t{number}, pe.calls, pe.sent, pe.received, pe.waited}};
      });
}

Table pair_table(const Summary& summary, std::size_t most) {
  const auto group_text = [&](std::uint32_t group) {
    const std::size_t first = std::size_t{group} * summary.traffic.group();
    const std::size_t last = at_most(first + summary.traffic.group(), summary.pes.size()) - 1;
    return first == last ? fmt::to_string(first) : fmt::format("{}-{}", first, last);
  };
  return ranked(
      {"Traffic between PEs", {{"From"}, {"To"}, calls_column, data_column}, 2},
      summary.traffic.pairs(), most,
      [](const Traffic::Pair& pair) { return rank_if(true, pair.bytes, pair.calls); },
      [&](std::uint32_t /*index*/, const Traffic::Pair& pair) {
        return Table::Row{{group_text(pair.from), group_text(pair.to), pair.calls, pair.bytes}};
      });
}

Table team_table(const Summary& summary, std::size_t most) {
  return ranked({"Collective calls by team",
                 {{"Team"}, {"Members"}, calls_column, data_column, time_column},
                 2},
                summary.teams, most, by_calls, [&](std::uint32_t number, const Tally& tally) {
                  const TeamEntry& team = summary.catalog().teams[number];
                  return Table::Row{{team.name, members_text(team.members), tally.calls,
                                     bytes_cell(tally.bytes), tally.spent}};
                });
}

Table unfinished_table(const Summary& summary, std::size_t most) {
  using Entry = std::pair<std::uint32_t, Unfinished>;
  return ranked(
      {"Calls that never returned",
       {{"Line"}, {"Call"}, {"PEs"}, calls_column, {"First event", Unit::label}},
       3},
      std::vector<Entry>(summary.unfinished.begin(), summary.unfinished.end()), most,
      [](const Entry& entry) { return rank_if(true, entry.second.calls, 0); },
      [&](std::uint32_t /*index*/, const Entry& entry) {
        const auto& [number, group] = entry;
        const Site& site = summary.catalog().sites[number];
        return Table::Row{.cells = {place_cell(site), site.call, ranges_text(group.pes),
                                    group.calls, group.first_event},
                          .kind = summary.sites[number].kind,
                          .site = number,
                          .event = group.first_event};
      });
}

std::vector<std::pair<std::string, std::string>> facts_of(const Summary& summary) {
  const Description& run = summary.trace.description();
  std::string backend = run.backend;
  if (const auto machine = run.setting(settings::machine.name))
    backend += ", " + machine_name(*machine);
  if (run.emulated()) {
    backend += ", seed " +
               run.setting(settings::seed.name).value_or(fmt::to_string(settings::seed.fallback));
  }
  const char* kind_of_time = !run.timed()     ? "Virtual time, untimed"
                             : run.emulated() ? "Virtual time"
                                              : "Time";
  return {{"Backend", backend},
          {"PEs", count_text(summary.pes.size())},
          {summary.trace.filter.is_set() ? "Selected calls" : "Calls", count_text(summary.calls)},
          {kind_of_time, duration_text(reading_of(Clock::time, summary.length()))},
          {"Exit", ending_text(summary.trace)},
          {"Trace", size_text(summary.trace.file_bytes())}};
}

std::string members_text(Triplet members) {
  const auto [start, stride, size] = members;
  if (size == 1) return fmt::format("PE {}", start);
  const int last = members.member(size - 1);
  if (stride == 1) return fmt::format("PEs {}-{}", start, last);
  if (size == 2) return fmt::format("PEs {}, {}", start, last);
  return fmt::format("PEs {}, {}, {}{}", start, start + stride, size == 3 ? "" : "..., ", last);
}

void print_table(std::string& text, const Table& table) {
  if (table.rows.empty()) return;
  std::vector<std::vector<std::string>> lines(1);
  for (const Table::Column& column : table.columns) lines[0].emplace_back(column.heading);
  for (const Table::Row& row : table.rows) {
    std::vector<std::string>& cells = lines.emplace_back();
    for (const Table::Cell& cell : row.cells)
      cells.push_back(cell_text(cell, table.columns[cells.size()].unit));
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const std::vector<std::string>& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const auto letters =
          std::ranges::count_if(cells[column], [](char c) { return (c & 0xc0) != 0x80; });
      widths[column] = std::max(widths[column], static_cast<std::size_t>(letters));
    }
  }
  text += fmt::format("\n{}\n", table.title);
  for (const std::vector<std::string>& cells : lines) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      text += column < table.text_columns ? fmt::format("  {:<{}}", cells[column], widths[column])
                                          : fmt::format("  {:>{}}", cells[column], widths[column]);
    }
    text += '\n';
  }
  if (table.rows_left_out != 0)
    text += fmt::format("  and {} more\n", count_text(table.rows_left_out));
}

}  // namespace shmemlab::trace::inspect
