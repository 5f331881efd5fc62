// A member of a collective acquires the clocks of the members on whose calls its result depends,
// and no others.

#include <numeric>

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

void Detector::on(const event::Arrival& arrival) {
  using Flow = event::Arrival::Flow;
  const auto rank = static_cast<std::size_t>(arrival.rank);
  const auto size = static_cast<std::size_t>(arrival.size);
  CollectiveQueue& queue = collectives_[arrival.team];
  queue.calls.resize(size);
  const std::size_t position = queue.calls[rank]++ - queue.closed;
  if (position == queue.open.size()) queue.open.push_back(std::make_shared<PendingCollective>());

  PendingCollective& collective = *queue.open[position];
  ActorState& actor = actors_[arrival.actor];
  const Clock& clock = timeline_.publish(actor);
  participants_[arrival.actor] = {queue.open[position], arrival, clock.serial()};
  if (arrival.blocks && arrival.flow == Flow::everyone && arrival.size == policy_.pes)
    actor.awaited = &collective.arrived;
  actor.awaited_context = arrival.completed_context;
  if (arrival.flow == Flow::lower_ranks) {
    collective.by_rank.resize(size);
    collective.by_rank[rank] = clock;
  }
  if (arrival.flow != Flow::nobody &&
      (arrival.flow != Flow::root || arrival.rank == arrival.root)) {
    if (arrival.flow != Flow::lower_ranks) collective.result.join(clock);
    std::vector<EarlyWriters>& early = collective.early_writers;
    if (arrival.contribution != 0) {
      if (early.empty() || early.back().base.serial() != actor.base.serial())
        early.push_back({actor.base});
      early.back().members.emplace_back(clock, actor.id.slot.pe);
    }
  }
  if (!arrival.holes.empty()) collective.holes.emplace_back(rank, arrival.holes);
  if (arrival.spread == event::Arrival::Spread::side_by_side) {
    collective.sizes.resize(size);
    collective.sizes[rank] = arrival.contribution;
  }
  collective.contributions += arrival.contribution;
  if (++collective.arrived < arrival.size) return;
  if (actor.awaited != nullptr && !arrival.has_buffers) drop_atomics_at_barrier();
  queue.open.pop_front();
  ++queue.closed;
  if (queue.open.empty()) collectives_.erase(arrival.team);
}

Holes Detector::holes_received(Actor id) {
  const auto& [collective, arrival, serial] = participants_[id];
  Holes received;
  if (collective->holes.empty()) return received;
  std::vector<std::size_t> starts = collective->sizes;
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
  const bool by_blocks = arrival.spread >= event::Arrival::Spread::block_each;
  const std::size_t block = arrival.spread == event::Arrival::Spread::uneven_blocks
                                ? event::Arrival::block_distance
                                : arrival.contribution;
  const std::size_t first = by_blocks ? static_cast<std::size_t>(arrival.rank) * block : 0;
  const std::size_t end = by_blocks ? first + block : SIZE_MAX;
  for (const auto& [rank, holes] : collective->holes) {
    const std::size_t start = by_blocks ? rank * block : starts.empty() ? 0 : starts[rank];
    for (const auto [offset, bytes] : holes) {
      const std::size_t from = std::max(offset, first);
      const std::size_t to = std::min(offset + bytes, end);
      if (from < to) received.push_back({start + from - first, to - from});
    }
  }
  return received;
}

void Detector::on(const event::Departure& departure) {
  using Early = event::Departure::Early;
  ActorState& actor = actors_[departure.actor];
  const Participant participant = std::move(participants_[departure.actor]);
  PendingCollective& collective = *participant.collective;
  actor.awaited = nullptr;
  Span dest = departure.dest;
  if (departure.concatenates) dest.block_bytes = collective.contributions;
  if (dest.block_bytes != 0) {
    replay_atomics(dest);
    const AccessKind kind{.role = Role::collective, .writes = true};
    History::CurrentAccess current{
        actor, history_.shared_record(actor, departure.site, kind, publishes_nothing)};
    if (departure.early != Early::nothing && policy_.delivery == Delivery::any) {
      current.early_writers = collective.early_writers;
      current.early_writes_hit_reads = departure.early == Early::results || policy_.strict;
    }
    history_.check(current, dest);
  }
  // Later accesses of a work-group's call may rely on the collective's order, which no wave's clock
  // has yet, so they are not deferred.
  actor.deferred = nullptr;
  if (participant.arrival.flow == event::Arrival::Flow::everyone &&
      participant.clock_serial == actor.view.known.serial()) {
    actor.view.known = collective.result;
  } else {
    actor.view.known.join(collective.result);
  }
  if (participant.arrival.flow == event::Arrival::Flow::everyone && !actor.id.lane.in_kernel())
    actor.base = collective.result;
  if (collective.by_rank.empty()) return;
  const auto rank = static_cast<std::size_t>(participant.arrival.rank);
  for (std::size_t& next = collective.scanned; next <= rank; ++next)
    collective.by_rank[next].join(collective.by_rank[next - 1]);
  actor.view.known.join(collective.by_rank[rank]);
}

}  // namespace shmemlab::sim::check
