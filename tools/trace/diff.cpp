// `shmemlab trace diff`.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/common/sink.hpp"
#include "tools/trace/classify.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/comparison.hpp"
#include "tools/trace/option_values.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

Ignored ignored_option(const std::vector<std::string>& lists) {
  constexpr std::array<std::string_view, 5> names{"payloads", "results", "source", "order",
                                                  "timing"};
  constexpr std::array flags{&Ignored::payloads, &Ignored::results, &Ignored::source,
                             &Ignored::order, &Ignored::timing};
  Ignored ignored;
  for (const std::string& item : items_of(lists))
    ignored.*flags.at(choice_option("--ignore", item, names)) = true;
  return ignored;
}

/// One trace's side of a difference.
struct Excerpt {
  std::deque<std::string> before;  ///< The caller's last calls.
  std::string line;
  std::vector<Field> fields;  ///< The fields that may differ.
};

std::vector<Field> moments_of(Clock clock, const Event& event) {
  const auto text = [&](const std::optional<Moment>& moment) {
    if (!moment) return std::string("never");
    const std::string reading = count_text(reading_of(clock, *moment));
    return clock == Clock::time ? reading + " ns" : "step " + reading;
  };
  return {{"begins", text(event.begun)},
          {"returns", text(event.ended)},
          {"is delivered", text(event.delivered)}};
}

std::vector<Field> fields_at_stake(const TraceComparison& comparison, Difference::Of what,
                                   const Catalog& catalog, const Event& event) {
  switch (what) {
    case Difference::Of::arguments: return comparison.arguments(catalog, event);
    case Difference::Of::result: {
      std::vector<Field> fields = comparison.results(catalog, event);
      fields.insert(fields.begin(), {"returns", event.ended ? "yes" : "never"});
      return fields;
    }
    case Difference::Of::source: return {{"line", catalog.sites[event.site].place}};
    case Difference::Of::order: return moments_of(Clock::order, event);
    case Difference::Of::timing: return moments_of(Clock::time, event);
    default: return {};
  }
}

Excerpt excerpt_of(const OpenTrace& trace, const TraceComparison& comparison,
                   const Difference& difference, std::uint64_t number) {
  constexpr std::size_t context = 2;
  const bool is_of_caller = difference.what <= Difference::Of::source;
  Pass pass(trace, "looking up the difference in");
  const auto line_of = [&](const Event& event) {
    return fmt::format("{:>7}  {}{}", event.number, printable(describe(pass.catalog(), event)),
                       event.ended ? "" : ", never returned");
  };
  Excerpt excerpt{.line = fmt::format("{:>7}  {} makes no more calls", "",
                                      is_of_caller ? name_of(difference.actor) : "the run")};
  std::deque<Event> before;
  while (const Event* event = pass.next()) {
    if (event->number == number) {
      excerpt.line = line_of(*event);
      excerpt.fields = fields_at_stake(comparison, difference.what, pass.catalog(), *event);
      break;
    }
    if (is_of_caller && (event->actor != difference.actor || !comparison.counts(*event))) continue;
    before.push_back(*event);
    if (before.size() > context) before.pop_front();
  }
  for (const Event& event : before) excerpt.before.push_back(line_of(event));
  return excerpt;
}

std::string headline_of(const Difference& difference) {
  const std::string caller = name_of(difference.actor);
  switch (difference.what) {
    case Difference::Of::call:
      if (difference.events[0] == 0 || difference.events[1] == 0)
        return fmt::format("{} makes a call in one run only", caller);
      return fmt::format("{} makes another call", caller);
    case Difference::Of::arguments: return fmt::format("{} passes other arguments", caller);
    case Difference::Of::result: return fmt::format("{} gets another result", caller);
    case Difference::Of::source: return "in source lines; the calls are the same";
    case Difference::Of::order: return "in order; each caller does and gets the same";
    default: return "in timing; the calls and their order are the same";
  }
}

class DiffText {
 public:
  DiffText(std::string& text, const OpenTrace& a, const OpenTrace& b)
      : text_(text), traces_{&a, &b} {}

  /// Each says what differs, if anything does, and returns whether it did.
  bool tell_of_size();
  bool tell_of_ending();
  bool tell_of(const TraceComparison& comparison, const std::optional<Difference>& difference);
  /// What was different from the start, and so may be the cause.
  void tell_of_setup();

 private:
  /// `part` gives the text that is compared.
  template <class Part>
  bool contrast(std::string_view name, const Part& part) {
    const Both<std::string> values{part(0), part(1)};
    if (values[0] == values[1]) return false;
    text_ += fmt::format("  {}: {} in '{}', {} in '{}'\n", printable(name), printable(values[0]),
                         printable(traces_[0]->path()), printable(values[1]),
                         printable(traces_[1]->path()));
    return true;
  }
  [[nodiscard]] const Description& run(std::size_t side) const {
    return traces_[side]->description();
  }
  bool add_headline(std::string_view headline) {
    text_.insert(0, fmt::format("first difference: {}\n", headline));
    return true;
  }

  std::string& text_;
  Both<const OpenTrace*> traces_;
};

bool DiffText::tell_of_size() {
  return contrast("PEs", [&](std::size_t side) { return fmt::to_string(run(side).pes); }) &&
         add_headline("in the number of PEs");
}

bool DiffText::tell_of_ending() {
  const bool in_status = contrast("status", [&](std::size_t side) {
    const auto status = traces_[side]->notes().status;
    return status || traces_[side]->whole() ? fmt::to_string(status.value_or(0)) : "not recorded";
  });
  // A report's other lines hold the seed, and the name of the trace.
  const bool in_findings = contrast("first finding", [&](std::size_t side) {
    const auto& findings = traces_[side]->notes().findings;
    const auto first = std::ranges::find_if(findings, &Finding::is_defect);
    return first != findings.end() ? fmt::format("\"{}{}\"", report_prefix, title_of(*first))
                                   : "none";
  });
  return (in_status || in_findings) && add_headline("in how the runs end; the calls are the same");
}

bool DiffText::tell_of(const TraceComparison& comparison,
                       const std::optional<Difference>& difference) {
  if (!difference) return false;
  const Both<Excerpt> excerpts{
      excerpt_of(*traces_[0], comparison, *difference, difference->events[0]),
      excerpt_of(*traces_[1], comparison, *difference, difference->events[1])};
  std::vector<std::string_view> names;
  for (const Excerpt& excerpt : excerpts) {
    for (const Field& field : excerpt.fields) {
      if (std::ranges::find(names, field.name) == names.end()) names.push_back(field.name);
    }
  }
  for (const std::string_view name : names) {
    contrast(name, [&](std::size_t side) {
      const std::vector<Field>& fields = excerpts[side].fields;
      const auto field = std::ranges::find(fields, name, &Field::name);
      return field != fields.end() ? field->text : "none";
    });
  }
  for (std::size_t side = 0; side < 2; ++side) {
    text_ += fmt::format("\n{}\n", printable(traces_[side]->path()));
    for (const std::string& line : excerpts[side].before) text_ += fmt::format("  {}\n", line);
    text_ += fmt::format("> {}\n", excerpts[side].line);
  }
  return add_headline(headline_of(*difference));
}

void DiffText::tell_of_setup() {
  const std::size_t start = text_.size();
  contrast("backend", [&](std::size_t side) { return run(side).backend; });
  contrast("release", [&](std::size_t side) { return run(side).release; });
  contrast("command", [&](std::size_t side) { return command_text(run(side).command); });
  if (run(0).backend == run(1).backend) {
    contrast("program",
             [&](std::size_t side) { return fmt::format("#{:016x}", run(side).program_hash); });
    std::set<std::string> names;
    for (const OpenTrace* trace : traces_) {
      for (const std::string& entry : trace->description().settings)
        names.insert(entry.substr(0, entry.find('=')));
    }
    for (const std::string& name : names)
      contrast(name, [&](std::size_t side) { return run(side).setting(name).value_or("unset"); });
  }
  if (text_.size() != start) text_.insert(start, "\nThe runs were set up differently\n");
}

}  // namespace

int diff(const Options& options) {
  const Ignored ignored = ignored_option(options.ignored);
  const OpenTrace a(options.file, options);
  const OpenTrace b(options.other_file, options);
  tools::Sink sink;
  DiffText text(sink.text, a, b);
  bool differs = text.tell_of_size();
  if (!differs) {
    const TraceComparison comparison(a, b, ignored);
    differs = text.tell_of(comparison, comparison.of_behaviour) ||
              (!a.filter.is_set() && text.tell_of_ending()) ||
              text.tell_of(comparison, comparison.of_circumstance);
  }
  if (differs) text.tell_of_setup();
  sink.finish();
  return differs ? 1 : 0;
}

}  // namespace shmemlab::trace::inspect
