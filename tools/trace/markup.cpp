#include "tools/trace/markup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/trace/classify.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

std::string left_out_markup(std::size_t count, std::string_view element = "p") {
  if (count == 0) return "";
  return fmt::format("<{0} class='note'>and {1} more</{0}>\n", element, count_text(count));
}

std::string finding_markup(const Finding& finding, bool open) {
  const std::string_view category = category_of(finding);
  const bool is_label = category == label_of(finding.kind);
  return fmt::format(
      "<details class='finding {0}'{1}><summary><b>{0}</b> {2}</summary><pre>{3}</pre></details>\n",
      category, open ? " open" : "", is_label ? html(finding.headline()) : html(title_of(finding)),
      html(body_of(finding)));
}

/// A path's folders are faint, and give way to its last part.
std::string cell_markup(std::string_view text) {
  const std::size_t name = text.rfind('/') + 1;
  if (name == 0) return html(text);
  return fmt::format("<small title='{}'><bdi>{}</bdi></small>{}", html(text),
                     html(text.substr(0, name)), html(text.substr(name)));
}

/// A strip as wide as the world, with the members filled in.
std::string strip_markup(Triplet members, int pes) {
  const int stride = members.size == 1 ? 1 : std::abs(members.stride);
  const int first = std::min(members.start, members.member(members.size - 1));
  return fmt::format(
      "<svg viewBox='0 0 {} 1' preserveAspectRatio='none' aria-hidden='true'>"
      "<path d='M{} .5h{}' stroke-dasharray='1 {}'/></svg>",
      pes, first, (stride * (members.size - 1)) + 1, stride - 1);
}

class TeamTree {
 public:
  explicit TeamTree(const Summary& summary) : summary_(summary), teams_(summary.catalog().teams) {
    for (std::uint32_t team = 1; team < teams_.size(); ++team)
      children_[teams_[team].parent].push_back(team);
  }

  std::string markup_below(std::uint32_t parent) {
    constexpr std::size_t most_siblings = 128;
    const std::vector<std::uint32_t>& children = children_[parent];
    if (children.empty()) return "";
    std::string markup = "<ul>";
    std::size_t shown = 0;
    for (; shown < at_most(children.size(), most_siblings) && room_ != 0; ++shown) {
      --room_;
      markup += "<li>" + markup_of(children[shown]);
      markup += markup_below(children[shown]) + "</li>\n";
    }
    return markup + left_out_markup(children.size() - shown, "li") + "</ul>";
  }

 private:
  [[nodiscard]] std::string markup_of(std::uint32_t number) const {
    const TeamEntry& team = teams_[number];
    const Tally& tally = summary_.teams[number];
    std::string about = members_text(team.members);
    if (tally.calls != 0) about += " · " + count_text(tally.calls, "call");
    if (tally.bytes != 0) about += " · " + size_text(tally.bytes);
    if (team.split_at) {
      const std::string& place = summary_.catalog().sites[*team.split_at].place;
      if (!place.empty()) about += " · " + place.substr(place.rfind('/') + 1);
    }
    return fmt::format("<div class='team'><b>{0}</b><span title='{1}'>{1}</span>{2}</div>",
                       html(team.name), html(about),
                       strip_markup(team.members, summary_.trace.description().pes));
  }

  const Summary& summary_;
  const std::deque<TeamEntry>& teams_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> children_;
  std::size_t room_ = 1000;
};

}  // namespace

std::string facts_markup(const Summary& summary) {
  std::string markup;
  for (const auto& [name, value] : facts_of(summary))
    markup += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", name, html(value));
  return markup;
}

std::string findings_markup(const Summary& summary) {
  constexpr std::size_t most_findings = 200;
  constexpr std::size_t most_open = 3;
  const auto is_serious = [](const Finding& each) { return each.kind != Finding::Kind::warning; };
  std::vector<Finding> findings = summary.trace.notes().findings;
  std::ranges::stable_partition(findings, is_serious);
  std::string markup;
  for (const Finding& warning : summary.trace.warnings()) markup += finding_markup(warning, false);
  const std::size_t shown = at_most(findings.size(), most_findings);
  for (std::size_t index = 0; index < shown; ++index)
    markup += finding_markup(findings[index], index < most_open && is_serious(findings[index]));
  markup += left_out_markup(findings.size() - shown);
  if (const Table table = unfinished_table(summary, most_findings); !table.rows.empty())
    markup += fmt::format("<h3>{}</h3>\n{}", table.title, table_markup(table));
  if (!markup.empty()) return markup;
  return fmt::format("<p class='clean'>The run reported nothing, and every {}call returned.</p>",
                     summary.trace.filter.is_set() ? "selected " : "");
}

std::string table_markup(const Table& table) {
  if (table.rows.empty()) return "<p class='note'>None.</p>";
  const auto cells_markup = [&](const std::vector<std::string>& cells, std::string_view element) {
    std::string markup;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      markup += fmt::format("<{0}{1}>{2}</{0}>", element,
                            column < table.text_columns ? "" : " class='number'",
                            cell_markup(cells[column]));
    }
    return markup;
  };
  std::string markup =
      fmt::format("<div class='scroll'><table><thead><tr>{}<th>Share</th></tr></thead><tbody>\n",
                  cells_markup(table.headings, "th"));
  for (const Table::Row& row : table.rows) {
    std::string attributes;
    if (row.kind) {
      attributes += fmt::format(" style='--colour: var(--{})'", category_name_of(*row.kind));
    }
    if (row.site) attributes += fmt::format(" tabindex='0' data-site='{}'", *row.site);
    if (row.event != 0) attributes += fmt::format(" data-event='{}'", row.event);
    markup += fmt::format(
        "<tr{0}>{1}<td class='share' title='{2:.1f}%'><i style='width: {2:.1f}%'></i></td></tr>\n",
        attributes, cells_markup(row.cells, "td"), 100 * row.share);
  }
  return markup + "</tbody></table></div>\n" + left_out_markup(table.rows_left_out);
}

std::string team_tree_markup(const Summary& summary) {
  const std::string markup = TeamTree(summary).markup_below(0);
  return markup.empty() ? "<p class='note'>No PE came through its init.</p>" : markup;
}

}  // namespace shmemlab::trace::inspect
