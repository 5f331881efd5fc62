#include "tools/trace/filter.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "src/trace/words.hpp"
#include "tools/trace/option_values.hpp"
#include "tools/trace/text.hpp"

namespace shmemlab::trace::inspect {
namespace {

std::vector<bool> pe_option(std::string_view option, const std::vector<std::string>& lists,
                            int pes) {
  std::vector<bool> chosen(lists.empty() ? 0 : static_cast<std::size_t>(pes));
  for (const std::string& item : items_of(lists)) {
    const std::size_t dash = item.find('-');
    const auto first = parse_count(item.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_count(item.substr(dash + 1));
    if (!first || !last || *first > *last)
      throw UsageError(fmt::format("{} takes PEs such as 0,4-7, not '{}'", option, item));
    if (*last >= chosen.size()) {
      throw UsageError(
          fmt::format("{} names PE {}, and the trace has PEs 0 to {}", option, *last, pes - 1));
    }
    for (std::uint64_t pe = *first; pe <= *last; ++pe) chosen[pe] = true;
  }
  return chosen;
}

std::bitset<kind_count> kind_option(const std::vector<std::string>& lists) {
  std::vector<std::string_view> names;
  std::bitset<kind_count> collectives;
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    names.push_back(name_of(static_cast<Kind>(kind)));
    collectives[kind] = static_cast<Kind>(kind) >= Kind::sync;
  }
  names.emplace_back("collective");
  std::bitset<kind_count> chosen;
  for (const std::string& item : items_of(lists)) {
    const std::size_t kind = choice_option("--kind", item, names);
    chosen |= kind == kind_count ? collectives : std::bitset<kind_count>().set(kind);
  }
  return lists.empty() ? ~chosen : chosen;
}

bool fits_pattern(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

/// Folders at the start of the place, and its line, may be left out of the pattern.
bool fits_place(const std::string& pattern, const std::string& place) {
  const std::string name = SourceLine(pattern).line ? place : std::string(SourceLine(place).file);
  return fits_pattern(pattern, name) || fits_pattern("*/" + pattern, name);
}

bool fits_any(const std::vector<std::string>& patterns, const std::string& name,
              bool (*fits)(const std::string&, const std::string&) = fits_pattern) {
  return patterns.empty() ||
         std::ranges::any_of(patterns, [&](const std::string& each) { return fits(each, name); });
}

}  // namespace

Filter::Filter(const FilterOptions& options, int pes)
    : options_(options),
      is_set_(options != FilterOptions{}),
      first_(options.from ? count_option("--from", *options.from) : 0),
      last_(options.to ? count_option("--to", *options.to) : UINT64_MAX),
      kinds_(kind_option(options.kinds)),
      pes_(pe_option("--pe", options.pes, pes)),
      peers_(pe_option("--peer", options.peers, pes)) {
  if (first_ > last_) throw UsageError(fmt::format("--from {} is after --to {}", first_, last_));
}

bool Filter::passes_site(const Catalog& catalog, std::uint32_t site) {
  while (sites_.size() <= site) {
    const Site& next = catalog.sites[sites_.size()];
    sites_.push_back(fits_any(options_.calls, next.call) &&
                     fits_any(options_.places, next.place, fits_place));
  }
  return sites_[site];
}

bool Filter::passes_object(const Catalog& catalog, Place place) {
  while (objects_.size() <= place.object)
    objects_.push_back(fits_any(options_.objects, catalog.objects[objects_.size()].name));
  return place && objects_[place.object];
}

bool Filter::passes(const Catalog& catalog, const Event& event) {
  if (!is_set_) return true;
  const bool has_peer = event.is_one_sided() || event.kind() == Kind::pointer;
  return event.number >= first_ && event.number <= last_ &&
         kinds_[static_cast<std::size_t>(event.kind())] && (!options_.unfinished || !event.ended) &&
         (pes_.empty() || pes_[static_cast<std::size_t>(event.actor.pe)]) &&
         (peers_.empty() || (has_peer && peers_[static_cast<std::size_t>(event.request.peer)])) &&
         passes_site(catalog, event.site) &&
         fits_any(options_.teams, catalog.teams[event.team].name) &&
         (options_.objects.empty() || passes_object(catalog, event.dest) ||
          passes_object(catalog, event.source) || passes_object(catalog, event.signal));
}

}  // namespace shmemlab::trace::inspect
