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
std::size_t cost_of(const PendingOp& op) {
  return sizeof op - sizeof op.times + op.transfer.copied_bytes();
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

void Network::send(Endpoint& endpoint, ChannelKey lane, const Call& call,
                   FunctionRef<void(Transfer&)> describe, Times times) {
  if (delivery_ == Delivery::eager || times.at_once) {
    Transfer transfer;
    describe(transfer);
    while (!transfer.done()) transfer.deliver_rest();
    return;
  }
  PendingOp& op = ops_.take();
  op.call = call;
  op.serial = ++sent_;
  op.times = times;
  describe(op.transfer);
  const std::size_t cost = cost_of(op);
  while (!by_age_.empty() && bytes_ + cost > max_bytes_) deliver(by_age_.front());
  bytes_ += cost;
  ++pending_;
  by_age_.push_back(op);
  if (chooser_.guide != nullptr) chooser_.guide->launch(op);
  enqueue(op, endpoint, {lane.target, lane.fenced || delivery_ == Delivery::ordered});
}

void Network::fence(Endpoint& endpoint, WorldPe target) {
  if (Channel* channel = find(endpoint, {target})) ++channel->own_epochs;
}

void Network::make_way(Endpoint& endpoint, ChannelKey lane, const Call& call) {
  if (endpoint.channels.empty()) return;
  if (lane.fenced || delivery_ == Delivery::ordered) land_fenced(endpoint, lane.target);
  if (const Channel* channel = find(endpoint, {lane.target})) {
    last_reordering = {Reordering::Kind::overtook, endpoint.owner, call, channel->ops.back().call};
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
    if (channel == nullptr || channel->ops.front().epoch == epoch_of(*channel)) return;
    if (lets_calls_wait()) return await_fenced(endpoint, *channel);
    deliver(any_of(channel->free_to_land, chooser_));
  }
}

void Network::drain(Endpoint& endpoint, std::optional<WorldPe> target,
                    FunctionRef<void()> between) {
  while (!endpoint.channels.empty()) {
    const Channel* channel =
        target ? find(endpoint, {*target}) : &any_of(endpoint.channels, chooser_);
    if (channel == nullptr) channel = find(endpoint, {*target, false});
    if (channel == nullptr) return;
    PendingOp& op = any_of(channel->free_to_land, chooser_);
    const Reordering seen{Reordering::Kind::overtook, endpoint.owner, op.call,
                          channel->ops.front().call};
    const bool overtakes = &op != &channel->ops.front();
    const bool overwritten =
        overtakes && op.transfer.writes_same_place_as(channel->ops.front().transfer);
    const bool woke = deliver(op);
    // Nobody else runs during a quiet, so most of its reorderings cannot show.
    if (overwritten || (overtakes && (woke || !last_reordering))) last_reordering = seen;
    if (woke) between();
  }
}

void Network::advance() {
  if (scheduler().timed()) return land_next_due();
  PendingOp& op = any_of(any_of(channels_, chooser_).free_to_land, chooser_);
  note_overtaking(op);
  const std::size_t pieces = op.transfer.pieces_left();
  if (chooser_.one_in(2)) {
    deliver(op);
  } else {
    deliver(op, pieces == 0 || delivery_ == Delivery::ordered ? 0 : chooser_.pick(pieces));
  }
}

Channel* Network::find(Endpoint& endpoint, ChannelKey lane) {
  const auto found = endpoint.by_lane.find(lane);
  return found == endpoint.by_lane.end() ? nullptr : &*found;
}

std::uint64_t Network::epoch_of(const Channel& channel) {
  return channel.lane.fenced ? channel.endpoint->epoch + channel.own_epochs : 0;
}

void Network::enqueue(PendingOp& op, Endpoint& endpoint, ChannelKey lane) {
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
  op.channel = channel;
  op.epoch = epoch_of(*channel);
  if (delivery_ == Delivery::ordered) ++channel->own_epochs;
  channel->ops.push_back(op);
  if (op.epoch == channel->ops.front().epoch) free_to_land(*channel, op);
  if (scheduler().timed()) schedule(op);
}

void Network::free_to_land(Channel& channel, PendingOp& op) const {
  add(channel.free_to_land, op, &PendingOp::free_position);
  if (chooser_.guide != nullptr) chooser_.guide->offer(op);
}

void Network::dequeue(PendingOp& op) {
  Channel& channel = *op.channel;
  op.in_channel.unlink();
  remove(channel.free_to_land, op, &PendingOp::free_position);
  if (chooser_.guide != nullptr) chooser_.guide->withdraw(op);
  if (channel.ops.empty()) {
    Endpoint& endpoint = *channel.endpoint;
    endpoint.by_lane.erase(endpoint.by_lane.iterator_to(channel));
    remove(endpoint.channels, channel, &Channel::endpoint_position);
    remove(channels_, channel, &Channel::network_position);
    spare_channels_.give_back(channel);
  } else if (channel.free_to_land.empty()) {
    for (PendingOp& next : channel.ops) {
      if (next.epoch != channel.ops.front().epoch) break;
      free_to_land(channel, next);
    }
  }
}

bool Network::deliver(PendingOp& op, std::optional<std::size_t> piece) {
  Transfer& transfer = op.transfer;
  const bool in_order = delivery_ == Delivery::ordered;
  landing_ = &op;
  bool woke = piece ? transfer.deliver_piece(*piece) : transfer.deliver_rest();
  if (in_order && transfer.only_returning()) woke |= transfer.deliver_rest();
  landing_ = nullptr;

  Endpoint& endpoint = *op.channel->endpoint;
  const ChannelKey lane = op.channel->lane;
  if (transfer.done()) {
    dequeue(op);
    op.in_age_order.unlink();
    bytes_ -= cost_of(op);
    --pending_;
    if (chooser_.guide != nullptr) chooser_.guide->retire(op);
    transfer = {};
    ops_.give_back(op);
  } else if (transfer.only_returning() && lane.fenced) {
    dequeue(op);
    op.times.due = op.times.done;
    enqueue(op, endpoint, {lane.target, false});
  } else if (!in_order && transfer.torn() && !last_reordering) {
    last_reordering = {Reordering::Kind::torn, endpoint.owner, op.call};
  }
  if (!endpoint.waiters.empty()) wake_waiters(endpoint);
  return woke;
}

void Network::note_overtaking(const PendingOp& op) {
  const Channel& channel = *op.channel;
  const PendingOp* earlier = &channel.ops.front();
  if (!channel.lane.fenced && earlier == &op) {
    const Channel* puts = find(*channel.endpoint, {channel.lane.target});
    if (puts != nullptr) earlier = &puts->ops.front();
    if (earlier->serial > op.serial) return;
  }
  if (earlier == &op) return;
  last_reordering = {Reordering::Kind::overtook, channel.endpoint->owner, op.call, earlier->call};
}

}  // namespace shmemlab::sim
