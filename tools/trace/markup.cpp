#include "tools/trace/markup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

/// `number` is its index in the trace's findings, by which the script finds it.
std::string finding_markup(const Finding& finding, std::optional<std::size_t> number, bool open) {
  const std::string_view category = category_of(finding);
  const bool is_label = category == label_of(finding.kind);
  return fmt::format(
      "<details class='finding {0}'{1}{2}><summary><b>{0}</b> {3}</summary><pre>{4}</pre>"
      "</details>\n",
      category, number ? fmt::format(" id='finding-{}'", *number) : "", open ? " open" : "",
      is_label ? html(finding.headline()) : html(title_of(finding)), html(body_of(finding)));
}

}  // namespace

std::string facts_markup(const Summary& summary) {
  std::string markup;
  for (const auto& [name, value] : facts_of(summary))
    markup += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", name, html(value));
  return markup;
}

std::string findings_markup(const Summary& summary) {
  constexpr std::size_t most_open = 3;
  const std::vector<Finding>& findings = summary.trace.notes().findings;
  std::string markup;
  for (const Finding& warning : summary.trace.warnings())
    markup += finding_markup(warning, std::nullopt, false);
  // After a defect, the other reports only sum up the run.
  const bool has_defect = std::ranges::any_of(findings, &Finding::is_defect);
  std::string warnings;
  for (std::size_t index = 0, opened = 0; index < findings.size(); ++index) {
    if (findings[index].kind == Finding::Kind::warning) {
      warnings += finding_markup(findings[index], index, false);
    } else {
      const bool is_open = findings[index].is_defect() == has_defect && opened++ < most_open;
      markup += finding_markup(findings[index], index, is_open);
    }
  }
  markup += warnings;
  if (!summary.unfinished.empty())
    markup += "<div id='unfinished'><h3>Calls that never returned</h3></div>\n";
  if (!markup.empty()) return markup;
  return fmt::format("<p class='clean'>The run reported nothing, and every {}call returned.</p>",
                     summary.trace.filter.is_set() ? "selected " : "");
}

}  // namespace shmemlab::trace::inspect
