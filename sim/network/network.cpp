#include "sim/network/network.hpp"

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

/// What an operation counts against SHMEMLAB_MAX_PENDING. Its times are left out, so that they have
/// no part in an untimed schedule.
std::size_t cost_of(const PendingOp& op) {
  return sizeof op - sizeof op.times + op.transfer.copied_bytes();
}

}  // namespace

Network::Network(Scheduler& scheduler)
    : scheduler_(scheduler),
      chooser_(scheduler.chooser()),
      delivery_(scheduler.options().delivery),
      max_bytes_(scheduler.options().max_pending_bytes) {
  scheduler.background = this;
}

Network::Endpoint& Network::open(Process& owner) {
  Endpoint& endpoint = endpoints_.take();
  endpoint.owner = &owner;
  publish(events::EndpointOpened{endpoint});
  return endpoint;
}

void Network::close(Endpoint& endpoint) {
  publish(events::EndpointClosed{endpoint});
  drain(endpoint, std::nullopt, [] {});
  endpoints_.give_back(endpoint);
}

void Network::send(Endpoint& endpoint, ChannelKey key, const Call& call,
                   FunctionRef<void(Transfer&)> describe, DeliveryTimes times) {
  if (delivers_at_once(times)) {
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
  by_age_.push_back(op);
  on_sent(op, *endpoint.owner);
  enqueue(op, endpoint, {key.target, key.fenced || delivery_ == Delivery::ordered});
}

void Network::fence(Endpoint& endpoint, std::optional<WorldPe> target) {
  if (!target) {
    ++endpoint.epoch;
  } else if (Channel* channel = find(endpoint, {*target})) {
    ++channel->own_epochs;
  }
}

void Network::make_way(Endpoint& endpoint, ChannelKey key, const Call& call) {
  if (endpoint.channels.empty()) return;
  if (key.fenced || delivery_ == Delivery::ordered) deliver_fenced(endpoint, key.target);
  if (const Channel* channel = find(endpoint, {key.target})) {
    last_reordering = {Reordering::Kind::overtook, endpoint.owner, call, channel->ops.back().call};
  }
}

void Network::deliver_fenced(Endpoint& endpoint, WorldPe target) {
  for (;;) {
    const Channel* channel = find(endpoint, {target});
    if (channel == nullptr || !channel->has_fenced_ops()) return;
    deliver(any_of(channel->deliverable));
  }
}

void Network::drain(Endpoint& endpoint, std::optional<WorldPe> target,
                    FunctionRef<void()> between) {
  while (!endpoint.channels.empty()) {
    const Channel* channel = target ? find(endpoint, {*target}) : &any_of(endpoint.channels);
    if (channel == nullptr) channel = find(endpoint, {*target, false});
    if (channel == nullptr) return;
    PendingOp& op = any_of(channel->deliverable);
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

Channel* Network::find(Endpoint& endpoint, ChannelKey key) {
  const auto found = endpoint.by_key.find(key);
  return found == endpoint.by_key.end() ? nullptr : &*found;
}

void Network::enqueue(PendingOp& op, Endpoint& endpoint, ChannelKey key) {
  Channel* channel = find(endpoint, key);
  if (channel == nullptr) {
    channel = &spare_channels_.take();
    channel->endpoint = &endpoint;
    channel->key = key;
    channel->fenced_due = channel->latest_due = {};
    endpoint.by_key.insert(*channel);
    add(endpoint.channels, *channel, &Channel::endpoint_position);
    add(channels_, *channel, &Channel::network_position);
  }
  op.channel = channel;
  op.epoch = channel->epoch();
  if (delivery_ == Delivery::ordered) ++channel->own_epochs;
  channel->ops.push_back(op);
  if (op.epoch == channel->ops.front().epoch) make_deliverable(*channel, op);
  on_enqueued(op);
}

void Network::make_deliverable(Channel& channel, PendingOp& op) {
  add(channel.deliverable, op, &PendingOp::deliverable_position);
  on_deliverable(op);
}

void Network::dequeue(PendingOp& op) {
  Channel& channel = *op.channel;
  op.in_channel.unlink();
  remove(channel.deliverable, op, &PendingOp::deliverable_position);
  on_dequeued(op);
  if (channel.ops.empty()) {
    Endpoint& endpoint = *channel.endpoint;
    endpoint.by_key.erase(endpoint.by_key.iterator_to(channel));
    remove(endpoint.channels, channel, &Channel::endpoint_position);
    remove(channels_, channel, &Channel::network_position);
    spare_channels_.give_back(channel);
  } else if (channel.deliverable.empty()) {
    for (PendingOp& next : channel.ops) {
      if (next.epoch != channel.ops.front().epoch) break;
      make_deliverable(channel, next);
    }
  }
}

bool Network::deliver(PendingOp& op, std::optional<std::size_t> piece) {
  Transfer& transfer = op.transfer;
  const bool in_order = delivery_ == Delivery::ordered;
  delivering_ = &op;
  bool woke = piece ? transfer.deliver_piece(*piece) : transfer.deliver_rest();
  if (in_order && transfer.only_returning()) woke |= transfer.deliver_rest();
  delivering_ = nullptr;

  Endpoint& endpoint = *op.channel->endpoint;
  const ChannelKey key = op.channel->key;
  if (transfer.done()) {
    dequeue(op);
    op.in_age_order.unlink();
    bytes_ -= cost_of(op);
    on_done(op);
    transfer = {};
    ops_.give_back(op);
  } else if (transfer.only_returning() && key.fenced) {
    dequeue(op);
    op.times.due = op.times.done;
    enqueue(op, endpoint, {key.target, false});
  } else if (!in_order && transfer.torn() && !last_reordering) {
    last_reordering = {Reordering::Kind::torn, endpoint.owner, op.call};
  }
  if (!endpoint.waiters.empty()) wake_waiters(endpoint);
  return woke;
}

void Network::wake_waiters(Endpoint& endpoint) {
  std::erase_if(endpoint.waiters, [&](const Endpoint::Waiter& waiter) {
    const bool goes_on = (*waiter.may_go_on)();
    if (goes_on) scheduler_.wake(*waiter.task);
    return goes_on;
  });
}

void Network::note_overtaking(const PendingOp& op) {
  const Channel& channel = *op.channel;
  const PendingOp* earlier = &channel.ops.front();
  if (!channel.key.fenced && earlier == &op) {
    const Channel* puts = find(*channel.endpoint, {channel.key.target});
    if (puts != nullptr) earlier = &puts->ops.front();
    if (earlier->serial > op.serial) return;
  }
  if (earlier == &op) return;
  last_reordering = {Reordering::Kind::overtook, channel.endpoint->owner, op.call, earlier->call};
}

}  // namespace shmemlab::sim
