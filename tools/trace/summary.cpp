#include "tools/trace/summary.hpp"

#include <algorithm>
#include <bit>

#include "tools/trace/classify.hpp"

namespace shmemlab::trace::inspect {
namespace {

void count_in(Tally& tally, std::uint64_t bytes, Span spent) {
  ++tally.calls;
  tally.bytes = saturating_add(tally.bytes, bytes);
  tally.spent.add(spent);
}

}  // namespace

Summary::Summary(const OpenTrace& its_trace)
    : trace(its_trace),
      pes(static_cast<std::size_t>(trace.description().pes)),
      races(trace.notes().findings),
      pass_(trace, "reading") {
  std::deque<TalliedCall> endless;
  while (const Event* event = pass_.next()) {
    const TalliedCall call{.number = event->number,
                           .bytes = bytes_moved(*event),
                           .begun = event->begun,
                           .site = event->site,
                           .team = event->meets_team() ? event->team : 0,
                           .pe = event->actor.pe,
                           .kind = event->kind(),
                           .waits = is_waiting(*event)};
    event->ended ? add(call, *event->ended) : endless.push_back(call);
    if (event->is_one_sided()) add_transfer(*event, call.bytes);
    races.add(catalog(), *event);
  }
  for (const TalliedCall& call : endless) {
    add(call, length());
    Unfinished& group = unfinished[call.site];
    if (group.calls++ == 0) group.first_event = call.number;
    group.pes.push_back(call.pe);
  }
  for (auto& [site, group] : unfinished) {
    std::ranges::sort(group.pes);
    group.pes.erase(std::unique(group.pes.begin(), group.pes.end()), group.pes.end());
  }
  teams.resize(catalog().teams.size());
}

void Summary::add(const TalliedCall& call, Moment end) {
  if (call.site >= sites.size()) sites.resize(call.site + 1);
  if (call.team >= teams.size()) teams.resize(call.team + 1);
  const Span spent = span_between(call.begun, end);
  SiteTally& site = sites[call.site];
  PeTally& pe = pes[static_cast<std::size_t>(call.pe)];
  ++calls;
  ++pe.calls;
  if (call.waits) pe.waited.add(spent);
  count_in(kinds[static_cast<std::size_t>(call.kind)], call.bytes, spent);
  count_in(site, call.bytes, spent);
  if (call.team != 0) count_in(teams[call.team], call.bytes, spent);
  site.kind = call.kind;
  site.waits = site.waits || call.waits;
  if (site.calls == 1 || spent > site.longest) {
    site.longest = spent;
    site.longest_event = call.number;
  }
}

void Summary::add_transfer(const Event& event, std::uint64_t bytes) {
  const auto [from, to] = direction_of(event);
  traffic.add(from, to, bytes);
  for (std::uint64_t* total :
       {&pes[static_cast<std::size_t>(from)].sent, &pes[static_cast<std::size_t>(to)].received})
    *total = saturating_add(*total, bytes);
  if (event.kind() != Kind::atomic)
    count_in(sizes.at(std::bit_width(std::max(bytes, 1UL) - 1)), bytes, {});
}

}  // namespace shmemlab::trace::inspect
