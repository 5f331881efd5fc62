#include "tools/trace/path/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "src/trace/words.hpp"
#include "tools/common/sink.hpp"
#include "tools/trace/option_values.hpp"
#include "tools/trace/pass.hpp"
#include "tools/trace/path/finder.hpp"
#include "tools/trace/tables.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::path {
namespace {

using inspect::Table;

std::string time_text(std::int64_t nanoseconds) {
  return inspect::duration_text(static_cast<std::uint64_t>(nanoseconds));
}

class Report {
 public:
  Report(const Catalog& catalog, const std::set<std::uint32_t>& kernels, const Chain& chain)
      : catalog_(catalog), kernels_(kernels), steps_(chain.steps()) {
    // What a replay does before and after the recorded calls does not count.
    const auto is_recorded = [&](const Step& step) {
      return catalog.sites[step.site].call != replays_own_call;
    };
    while (!steps_.empty() && !is_recorded(steps_.back())) steps_.pop_back();
    const auto first = std::ranges::find_if(steps_, is_recorded);
    const std::int64_t start = first == steps_.begin() ? 0 : std::prev(first)->until;
    steps_.erase(steps_.begin(), first);
    for (Step& step : steps_) step.until -= start;
  }

  [[nodiscard]] std::int64_t length() const { return start_of(steps_.size()); }

  [[nodiscard]] Table by_line(std::size_t most) const {
    struct Total {
      std::int64_t time = 0;
      const Step* step = nullptr;
      std::uint64_t count = 0;
    };
    std::map<std::pair<std::uint32_t, Step::Part>, Total> totals;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Total& total = totals[{steps_[i].site, steps_[i].part}];
      total = {total.time + steps_[i].until - start_of(i), &steps_[i],
               total.count + steps_[i].count};
    }
    std::vector<Total> ranked;
    for (const auto& [key, total] : totals) {
      if (total.time != 0) ranked.push_back(total);
    }
    std::ranges::stable_sort(ranked, std::greater{}, &Total::time);

    Table table{"By source line", {{"Spent"}, {"Steps"}, {"Time"}, {"Share"}}};
    table.rows_left_out = ranked.size() - std::min(ranked.size(), most);
    ranked.resize(ranked.size() - table.rows_left_out);
    for (const Total& total : ranked) {
      const double share = static_cast<double>(total.time) / static_cast<double>(length());
      table.rows.push_back({{what(*total.step), inspect::count_text(total.count),
                             time_text(total.time), fmt::format("{:.1f}%", 100 * share)}});
    }
    return table;
  }

  /// If the path is too long, one row stands for its middle.
  [[nodiscard]] Table in_order(std::size_t most) const {
    std::vector<Stretch> stretches = folded();
    if (const std::size_t half = most / 2; stretches.size() > (2 * half) + 1) {
      const auto first = stretches.begin() + static_cast<std::ptrdiff_t>(half);
      const auto last = stretches.end() - static_cast<std::ptrdiff_t>(half);
      *first = {first->begin, std::prev(last)->end};
      stretches.erase(first + 1, last);
    }
    Table table{"In order", {{"PE"}, {"Spent"}, {"From"}, {"Time"}}, 2};
    for (const Stretch& stretch : stretches) {
      const bool is_one = stretch.end == stretch.begin + 1;
      const std::int64_t start = start_of(stretch.begin);
      table.rows.push_back({{is_one ? who(steps_[stretch.begin]) : "", text_of(stretch),
                             time_text(start), time_text(start_of(stretch.end) - start)}});
    }
    return table;
  }

 private:
  /// The steps of one row.
  struct Stretch {
    std::size_t begin = 0;
    std::size_t end = 0;
    /// Unless it is zero, the steps repeat the `period` steps before them.
    std::size_t period = 0;
  };

  [[nodiscard]] std::int64_t start_of(std::size_t step) const {
    return step == 0 ? 0 : steps_[step - 1].until;
  }

  /// The longest run of whole repeats of the steps from `first`, on whichever PEs.
  [[nodiscard]] Stretch repeats_of(std::size_t first) const {
    constexpr std::size_t longest_period = 64;
    const auto alike = [](const Step& a, const Step& b) {
      return a.site == b.site && a.part == b.part;
    };
    Stretch best;
    for (std::size_t period = 1; period <= longest_period; ++period) {
      if (best.period != 0 && period % best.period == 0 && first + (2 * period) <= best.end)
        continue;
      std::size_t end = first + period;
      while (end < steps_.size() && alike(steps_[end], steps_[end - period])) ++end;
      end -= (end - first) % period;
      if (end - first >= 3 * period && end > best.end) best = {first + period, end, period};
    }
    return best;
  }

  [[nodiscard]] std::vector<Stretch> folded() const {
    std::vector<Stretch> stretches;
    for (std::size_t next = 0; next < steps_.size(); next = stretches.back().end) {
      const Stretch repeats = repeats_of(next);
      for (std::size_t i = next; i < std::max(repeats.begin, next + 1); ++i)
        stretches.push_back({i, i + 1});
      if (repeats.period != 0) stretches.push_back(repeats);
    }
    return stretches;
  }

  [[nodiscard]] std::string what(const Step& step) const {
    const char* part = step.part == Step::Part::call       ? "in"
                       : step.part == Step::Part::delivery ? "delivering"
                                                           : "before";
    return fmt::format("{} {}{}", part, kernels_.contains(step.site) ? "kernel " : "",
                       name_of(catalog_.sites[step.site]));
  }

  static std::string who(const Step& step) {
    return step.part == Step::Part::delivery ? fmt::format("{} to {}", step.pe, step.peer)
                                             : std::to_string(step.pe);
  }

  [[nodiscard]] std::string text_of(const Stretch& stretch) const {
    const std::size_t length = stretch.end - stretch.begin;
    if (stretch.period != 0) {
      return fmt::format("... the last {} again, {}",
                         stretch.period == 1 ? "step" : inspect::count_text(stretch.period, "step"),
                         inspect::count_text(length / stretch.period, "time"));
    }
    if (length > 1) return "... " + inspect::count_text(length, "more step");
    const Step& step = steps_[stretch.begin];
    return what(step) + (step.count > 1 ? ", " + inspect::count_text(step.count, "time") : "");
  }

  const Catalog& catalog_;
  const std::set<std::uint32_t>& kernels_;  ///< The sites of kernels.
  std::vector<Step> steps_;
};

sim::timing::Cluster machine_of(const Input& trace) {
  const Description& run = trace.description();
  if (!run.emulated() || !run.timed()) {
    throw UsageError(fmt::format(
        "'{}' is not of a run on a --machine, so it cannot say what decided the end; try "
        "shmemlab replay --machine mi300x {}",
        inspect::printable(trace.path()), inspect::command_text({trace.path()})));
  }
  return sim::timing::parse_machine(run.setting(settings::machine.name).value_or(""),
                                    "the machine of " + inspect::printable(trace.path()));
}

}  // namespace
}  // namespace shmemlab::trace::path

int shmemlab::trace::inspect::critical_path(const Options& options) {
  constexpr std::size_t steps_a_row = 4;
  const std::size_t most = top_option(options.top);
  const OpenTrace trace(options.file, options);
  const sim::timing::Cluster cluster = path::machine_of(trace);
  tools::Sink sink(options.output.value_or("-"), OutputKind::critical_path);
  const int pes = trace.description().pes;
  path::Finder finder(cluster, pes);
  Pass pass(trace, "reading");
  std::set<std::uint32_t> kernels;
  while (const Event* event = pass.next()) {
    finder.add(pass.catalog(), *event);
    if (event->kind() == Kind::kernel) kernels.insert(event->site);
  }
  const path::Report report(pass.catalog(), kernels, finder.finish());

  sink.text = fmt::format("{} on {}: the critical path takes {}\n",
                          count_text(static_cast<std::uint64_t>(pes), "PE"),
                          cluster.name.empty() ? "the machine" : printable(cluster.name),
                          path::time_text(report.length()));
  print_table(sink.text, report.by_line(most));
  print_table(sink.text, report.in_order(std::min(most, SIZE_MAX / steps_a_row) * steps_a_row));
  sink.finish();
  return 0;
}
