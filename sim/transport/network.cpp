#include "sim/transport/network.hpp"

namespace shmemlab::sim {
namespace {

// A vector whose elements know their places, so that a random one is found and removed at once.
template <class T>
void add(std::vector<T*>& all, T& element, std::size_t T::* position) {
  element.*position = all.size();
  all.push_back(&element);
}

template <class T>
void remove(std::vector<T*>& all, T& element, std::size_t T::* position) {
  all.back()->*position = element.*position;
  all[element.*position] = all.back();
  all.pop_back();
}

template <class T>
T& any_of(const std::vector<T*>& all, Chooser& chooser) {
  return *all[chooser.pick(all.size())];
}

/// Without the times, so that they have no part in an untimed schedule.
std::size_t cost_of(const Flight& flight) {
  return sizeof flight - sizeof flight.times + flight.transfer.copied_bytes();
}

}  // namespace

Network::Network(const Options& options, Chooser& chooser)
    : chooser_(chooser), delivery_(options.delivery), max_bytes_(options.max_pending_bytes) {}

Network::Endpoint& Network::open(Process& owner) {
  Endpoint& endpoint = endpoints_.take();
  endpoint.owner = &owner;
  return endpoint;
}

void Network::close(Endpoint& endpoint) {
  drain(endpoint, std::nullopt, [] {});
  endpoints_.give_back(endpoint);
}

void Network::send(Endpoint& endpoint, Lane lane, const Call& call,
                   FunctionRef<void(Transfer&)> describe, Times times) {
  if (delivery_ == Delivery::eager || times.at_once) {
    Transfer transfer;
    describe(transfer);
    while (!transfer.done()) transfer.land_rest();
    return;
  }
  Flight& flight = flights_.take();
  flight.call = call;
  flight.serial = ++sent_;
  flight.times = times;
  describe(flight.transfer);
  const std::size_t cost = cost_of(flight);
  while (!by_age_.empty() && bytes_ + cost > max_bytes_) land(by_age_.front());
  bytes_ += cost;
  ++pending_;
  by_age_.push_back(flight);
  if (chooser_.guide != nullptr) chooser_.guide->launch(flight);
  enqueue(flight, endpoint, {lane.target, lane.fenced || delivery_ == Delivery::ordered});
}

void Network::fence(Endpoint& endpoint, WorldPe target) {
  if (Channel* channel = find(endpoint, {target})) ++channel->own_epochs;
}

void Network::make_way(Endpoint& endpoint, Lane lane, const Call& call) {
  if (endpoint.channels.empty()) return;
  if (lane.fenced || delivery_ == Delivery::ordered) land_fenced(endpoint, lane.target);
  if (const Channel* channel = find(endpoint, {lane.target})) {
    last_reordering = {Reordering::Kind::overtook, endpoint.owner, call,
                       channel->flights.back().call};
  }
}

void Network::land_fenced(Endpoint& endpoint, std::optional<WorldPe> target) {
  if (!target) {
    std::vector<WorldPe> targets;
    for (const Channel* channel : endpoint.channels) targets.push_back(channel->lane.target);
    for (const WorldPe each : targets) land_fenced(endpoint, each);
    return;
  }
  for (;;) {
    const Channel* channel = find(endpoint, {*target});
    if (channel == nullptr || channel->flights.front().epoch == epoch_of(*channel)) return;
    if (lets_calls_wait()) return await_fenced(endpoint, *channel);
    land(any_of(channel->free_to_land, chooser_));
  }
}

void Network::drain(Endpoint& endpoint, std::optional<WorldPe> target,
                    FunctionRef<void()> between) {
  while (!endpoint.channels.empty()) {
    const Channel* channel =
        target ? find(endpoint, {*target}) : &any_of(endpoint.channels, chooser_);
    if (channel == nullptr) channel = find(endpoint, {*target, false});
    if (channel == nullptr) return;
    Flight& flight = any_of(channel->free_to_land, chooser_);
    const Reordering seen{Reordering::Kind::overtook, endpoint.owner, flight.call,
                          channel->flights.front().call};
    const bool overtakes = &flight != &channel->flights.front();
    const bool overwritten =
        overtakes && flight.transfer.writes_same_place_as(channel->flights.front().transfer);
    const bool woke = land(flight);
    // Nobody else runs during a quiet, so most of its reorderings cannot show.
    if (overwritten || (overtakes && (woke || !last_reordering))) last_reordering = seen;
    if (woke) between();
  }
}

void Network::advance() {
  if (scheduler().timed()) return land_next_due();
  Flight& flight = any_of(any_of(channels_, chooser_).free_to_land, chooser_);
  note_overtaking(flight);
  const std::size_t pieces = flight.transfer.pieces_left();
  if (chooser_.one_in(2)) {
    land(flight);
  } else {
    land(flight, pieces == 0 || delivery_ == Delivery::ordered ? 0 : chooser_.pick(pieces));
  }
}

Channel* Network::find(Endpoint& endpoint, Lane lane) {
  const auto found = endpoint.by_lane.find(lane);
  return found == endpoint.by_lane.end() ? nullptr : &*found;
}

std::uint64_t Network::epoch_of(const Channel& channel) {
  return channel.lane.fenced ? channel.endpoint->epoch + channel.own_epochs : 0;
}

void Network::enqueue(Flight& flight, Endpoint& endpoint, Lane lane) {
  Channel* channel = find(endpoint, lane);
  if (channel == nullptr) {
    channel = &spare_channels_.take();
    channel->endpoint = &endpoint;
    channel->lane = lane;
    channel->fenced_due = channel->latest_due = {};
    endpoint.by_lane.insert(*channel);
    add(endpoint.channels, *channel, &Channel::endpoint_position);
    add(channels_, *channel, &Channel::network_position);
  }
  flight.channel = channel;
  flight.epoch = epoch_of(*channel);
  if (delivery_ == Delivery::ordered) ++channel->own_epochs;
  channel->flights.push_back(flight);
  if (flight.epoch == channel->flights.front().epoch) free_to_land(*channel, flight);
  if (scheduler().timed()) schedule(flight);
}

void Network::free_to_land(Channel& channel, Flight& flight) const {
  add(channel.free_to_land, flight, &Flight::free_position);
  if (chooser_.guide != nullptr) chooser_.guide->offer(flight);
}

void Network::dequeue(Flight& flight) {
  Channel& channel = *flight.channel;
  flight.in_channel.unlink();
  remove(channel.free_to_land, flight, &Flight::free_position);
  if (chooser_.guide != nullptr) chooser_.guide->withdraw(flight);
  if (channel.flights.empty()) {
    Endpoint& endpoint = *channel.endpoint;
    endpoint.by_lane.erase(endpoint.by_lane.iterator_to(channel));
    remove(endpoint.channels, channel, &Channel::endpoint_position);
    remove(channels_, channel, &Channel::network_position);
    spare_channels_.give_back(channel);
  } else if (channel.free_to_land.empty()) {
    for (Flight& next : channel.flights) {
      if (next.epoch != channel.flights.front().epoch) break;
      free_to_land(channel, next);
    }
  }
}

bool Network::land(Flight& flight, std::optional<std::size_t> piece) {
  Transfer& transfer = flight.transfer;
  const bool in_order = delivery_ == Delivery::ordered;
  landing_ = &flight;
  bool woke = piece ? transfer.land_piece(*piece) : transfer.land_rest();
  if (in_order && transfer.only_returning()) woke |= transfer.land_rest();
  landing_ = nullptr;

  Endpoint& endpoint = *flight.channel->endpoint;
  const Lane lane = flight.channel->lane;
  if (transfer.done()) {
    dequeue(flight);
    flight.in_age_order.unlink();
    bytes_ -= cost_of(flight);
    --pending_;
    if (chooser_.guide != nullptr) chooser_.guide->retire(flight);
    transfer = {};
    flights_.give_back(flight);
  } else if (transfer.only_returning() && lane.fenced) {
    dequeue(flight);
    flight.times.due = flight.times.done;
    enqueue(flight, endpoint, {lane.target, false});
  } else if (!in_order && transfer.torn() && !last_reordering) {
    last_reordering = {Reordering::Kind::torn, endpoint.owner, flight.call};
  }
  if (!endpoint.waiters.empty()) wake_waiters(endpoint);
  return woke;
}

void Network::note_overtaking(const Flight& flight) {
  const Channel& channel = *flight.channel;
  const Flight* earlier = &channel.flights.front();
  if (!channel.lane.fenced && earlier == &flight) {
    const Channel* puts = find(*channel.endpoint, {channel.lane.target});
    if (puts != nullptr) earlier = &puts->flights.front();
    if (earlier->serial > flight.serial) return;
  }
  if (earlier == &flight) return;
  last_reordering = {Reordering::Kind::overtook, channel.endpoint->owner, flight.call,
                     earlier->call};
}

}  // namespace shmemlab::sim
