#include "sim/network/network.hpp"

namespace shmemlab::sim {
namespace {

// A vector whose elements know their places, so that a random one is found and removed at once.
template <class List, class T>
void add(List& all, T& element, std::size_t T::* position) {
  element.*position = all.size();
  all.push_back(&element);
}

template <class List, class T>
void remove(List& all, T& element, std::size_t T::* position) {
  all.back()->*position = element.*position;
  all[element.*position] = all.back();
  all.pop_back();
}

std::size_t cost_of(const PendingOp& op) { return pending_op_bytes + op.transfer.copied_bytes(); }

}  // namespace

void ChannelTable::link(Channel& channel) {
  channel.next_in_bucket = std::exchange(buckets_[bucket_of(channel.key)], &channel);
}

void ChannelTable::insert(Channel& channel, const ShortList<Channel>& others) {
  if (others.size() == buckets_.size()) [[unlikely]] {
    buckets_.assign(4 * buckets_.size(), nullptr);
    for (Channel* other : others) link(*other);
  }
  link(channel);
}

void ChannelTable::erase(const Channel& channel) {
  Channel** place = &buckets_[bucket_of(channel.key)];
  while (*place != &channel) place = &(*place)->next_in_bucket;
  *place = channel.next_in_bucket;
}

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
    const PendingOp& oldest = channel->ops.front();
    if (&op == &oldest) {
      if (deliver(op)) between();
      continue;
    }
    const Reordering seen{Reordering::Kind::overtook, endpoint.owner, op.call, oldest.call};
    const bool overwritten = op.transfer.writes_same_place_as(oldest.transfer);
    const bool woke = deliver(op);
    // Nobody else runs during a quiet, so most of its reorderings cannot show.
    if (overwritten || woke || !last_reordering) last_reordering = seen;
    if (woke) between();
  }
}

void Network::enqueue(PendingOp& op, Endpoint& endpoint, ChannelKey key) {
  Channel* channel = find(endpoint, key);
  if (channel == nullptr) {
    channel = &spare_channels_.take();
    channel->endpoint = &endpoint;
    channel->key = key;
    channel->fenced_due = channel->latest_due = {};
    endpoint.by_key.insert(*channel, endpoint.channels);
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
    endpoint.by_key.erase(channel);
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

bool Network::conclude_delivery(PendingOp& op, bool woke) {
  Transfer& transfer = op.transfer;
  const bool in_order = delivery_ == Delivery::ordered;
  if (in_order && transfer.only_returning()) woke |= transfer.deliver_rest();
  delivering_ = nullptr;

  Endpoint& endpoint = *op.channel->endpoint;
  const ChannelKey key = op.channel->key;
  if (transfer.done()) {
    dequeue(op);
    op.in_age_order.unlink();
    bytes_ -= cost_of(op);
    on_done(op);
    transfer.reset();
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
