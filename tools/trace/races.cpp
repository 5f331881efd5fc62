#include "tools/trace/races.hpp"

#include <algorithm>

namespace shmemlab::trace::inspect {
namespace {

using Relation = RaceLocator::Relation;

/// For an event of the access's PE that began before it. Zero if the two are unrelated.
std::pair<Relation, int> fit_of(const Finding::Access& access, const Site& site,
                                const Event& event) {
  const bool is_open = !event.ended || event.ended->order > access.trace_step;
  const bool in_kernel = event.actor.role == Actor::Role::kernel;
  if (access.in_kernel && event.kind() == Kind::kernel) return {Relation::inside, is_open ? 1 : 0};
  if (in_kernel != access.in_kernel.has_value()) return {};
  if (in_kernel && event.actor.block != access.in_kernel->block) return {};
  if (!is_open) return {Relation::after, event.kind() == Kind::kernel ? 0 : 1};
  if (site.call != access.call) return {};
  // Several threads may be inside the same function.
  const bool same_thread = in_kernel && event.actor.thread == access.in_kernel->thread;
  return {Relation::same, 2 + (site.place == access.place ? 2 : 0) + (same_thread ? 1 : 0)};
}

}  // namespace

RaceLocator::RaceLocator(const std::vector<Finding>& findings) {
  constexpr std::size_t most_locations = 1000;  // Each is compared with each event.
  for (std::size_t index = 0; index < findings.size() && locations_.size() < most_locations;
       ++index) {
    for (const Finding::Access& access : findings[index].accesses)
      locations_.push_back({index, &access, {.order = access.trace_step}});
  }
}

void RaceLocator::add(const Catalog& catalog, const Event& event) {
  std::uint64_t ordinal = 0;
  for (Location& location : locations_) {
    Moment& now = location.moment;
    for (const std::optional<Moment>& moment :
         {std::optional(event.begun), event.ended, event.delivered}) {
      if (moment && moment->order <= now.order) now.time = std::max(now.time, moment->time);
    }
    if (location.access->pe != event.actor.pe) continue;
    if (ordinal == 0) ordinal = ++calls_[{event.actor, event.site}];
    if (event.begun.order > now.order) continue;
    const auto [relation, fit] = fit_of(*location.access, catalog.sites[event.site], event);
    if (fit == 0 || fit < location.fit) continue;
    location = {location.finding, location.access, now,     relation, event.number,
                event.actor,      event.site,      ordinal, fit};
  }
}

std::uint64_t RaceLocator::calls_like(const Location& location) const {
  return calls_.at({location.caller, location.site});
}

bool RaceLocator::refers_to(std::uint64_t event) const {
  return std::ranges::find(locations_, event, &Location::event) != locations_.end();
}

}  // namespace shmemlab::trace::inspect
