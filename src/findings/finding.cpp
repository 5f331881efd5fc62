#include "src/findings/finding.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shmemlab {
namespace {

struct KindWords {
  const char* name;
  std::string_view label;
};

/// In the order of Finding::Kind.
constexpr std::array<KindWords, 9> kind_words{{{"race", "race"},
                                               {"deadlock", "deadlock"},
                                               {"time-out", "time-out"},
                                               {"misuse", "misuse"},
                                               {"warning", "warning"},
                                               {"error", "error"},
                                               {"failure", ""},
                                               {"failed-check", "test"},
                                               {"body-started", "test"}}};

}  // namespace

std::string with_script(const std::string& place, const std::string& script_place) {
  return place == script_place ? place : fmt::format("{} from {}", place, script_place);
}

std::string RaceDetails::Access::place() const {
  if (script_frames == 0 || call == nullptr) return frame().place;
  return with_script(frame().place, frames[frames.size() - script_frames].place);
}

Finding finding_of(const RaceDetails& race, std::string repeat_command) {
  constexpr std::size_t most_frames = 5;
  const auto& [first, second] = race.accesses;
  std::string message =
      fmt::format("on {}, between {} and {}\n", race.memory, first.place(), second.place());
  std::vector<Finding::Access> accesses;
  for (const RaceDetails::Access& access : race.accesses) {
    const std::string& place = access.frame().place;
    accesses.push_back({fmt::format("{}: {} at {}", access.actor, access.action, place), access.pe,
                        access.in_kernel, access.trace_step,
                        access.call != nullptr ? access.call : "", place});
    message += fmt::format("  {}\n", accesses.back().description);
    const std::size_t first_script = access.frames.size() - access.script_frames;
    for (std::size_t i = 0; i < access.frames.size(); ++i) {
      const std::size_t from = i < first_script ? access.own_frame : first_script;
      if (i == access.own_frame || i >= from + most_frames) continue;
      message +=
          fmt::format("    {} {} at {}\n", i < access.own_frame ? "by way of" : "called from",
                      access.frames[i].function, access.frames[i].place);
    }
  }
  for (const std::string& note : race.notes) message += fmt::format("  {}.\n", note);
  message += fmt::format("  Missing: {}.\n  Fix: {}.\n", race.missing, race.fix);
  if (!race.other_sites.empty()) message += "  The same cause leaves these unordered:\n";
  for (const auto& [earlier, later] : race.other_sites) {
    message += fmt::format("    {} at {}, and {} at {}\n", earlier.action, earlier.place(),
                           later.action, later.place());
  }
  return {Finding::Kind::race, std::move(message), std::move(repeat_command), std::move(accesses)};
}

const char* name_of(Finding::Kind kind) {
  return kind_words.at(static_cast<std::size_t>(kind)).name;
}

std::optional<Finding::Kind> find_finding_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_words, name, &KindWords::name);
  if (found == kind_words.end()) return std::nullopt;
  return static_cast<Finding::Kind>(found - kind_words.begin());
}

std::string_view label_of(Finding::Kind kind) {
  return kind_words.at(static_cast<std::size_t>(kind)).label;
}

std::string_view category_of(const Finding& finding) {
  return name_of(finding.kind <= Finding::Kind::warning ? finding.kind : Finding::Kind::failure);
}

std::string title_of(const Finding& finding) {
  const std::string_view label = label_of(finding.kind);
  return fmt::format("{}{}{}", label, label.empty() ? "" : ": ", finding.headline());
}

std::string body_of(const Finding& finding) {
  std::string body =
      finding.message.substr(std::min(finding.headline().size() + 1, finding.message.size()));
  if (!finding.repeat_command.empty())
    body += fmt::format("{}{}\n", repeat_heading, finding.repeat_command);
  return body;
}

std::string text_of(const Finding& finding) {
  return fmt::format("{}{}\n{}", report_prefix, title_of(finding), body_of(finding));
}

}  // namespace shmemlab
