// What the network does differently in a timed run: each operation lands when its machine says.

#include <algorithm>

#include "sim/transport/network.hpp"

namespace shmemlab::sim {

void Network::stay_for_room() {
  while (!by_age_.empty() && bytes_ + sizeof(PendingOp) > max_bytes_ && !scheduler().frozen()) {
    scheduler().stay_until(std::max(by_age_.front().times.due, scheduler().now() + Time(1)));
  }
}

bool Network::has_room_for_copy(std::size_t bytes) const {
  // Half is kept free of copies, so that no flag has to wait for room behind them.
  return bytes <= Transfer::small_copy_bytes || bytes_ + sizeof(PendingOp) + bytes <= copy_limit();
}

Time Network::clear_at(Endpoint& endpoint, ChannelKey lane) const {
  const Channel* channel = find(endpoint, {lane.target});
  if (channel == nullptr || (!lane.fenced && delivery_ != Delivery::ordered)) return {};
  return channel->newest_epoch == epoch_of(*channel) ? channel->fenced_due : channel->latest_due;
}

void Network::schedule(PendingOp& op) {
  Channel& channel = *op.channel;
  Times& times = op.times;
  if (std::exchange(channel.newest_epoch, op.epoch) != op.epoch)
    channel.fenced_due = channel.latest_due;
  const Time held = std::max(channel.fenced_due - times.due, Time{});
  times.due += held;
  times.done += held;
  channel.latest_due = std::max(channel.latest_due, times.due);
  channel.endpoint->all_done = std::max(channel.endpoint->all_done, times.done);
  arrivals_.push({times.due, op.serial, &op});
}

Time Network::next_due() const { return arrivals_.empty() ? never : arrivals_.top().due; }

void Network::land_next_due() {
  const Arrival arrival = arrivals_.top();
  arrivals_.pop();
  PendingOp& op = *arrival.op;
  const bool is_current =
      op.in_age_order.is_linked() && op.serial == arrival.serial && op.times.due == arrival.due;
  if (!is_current) return;
  note_overtaking(op);
  deliver(op);
}

void Network::stay_for(Endpoint& endpoint, FunctionRef<bool(const PendingOp&)> is_awaited,
                       std::optional<WorldPe> target, Time all_done) {
  const std::uint64_t last = sent_;
  const auto awaits = [&](const PendingOp& op) { return op.serial <= last && is_awaited(op); };
  const auto channels = [&] {
    if (!target) return endpoint.channels;
    std::vector<Channel*> own{find(endpoint, {*target}), find(endpoint, {*target, false})};
    std::erase(own, nullptr);
    return own;
  };
  Time done = all_done;
  for (const Channel* channel : all_done == Time{} ? channels() : std::vector<Channel*>{}) {
    for (const PendingOp& op : channel->ops) {
      if (!awaits(op)) break;
      done = std::max(done, op.times.done);
    }
  }
  scheduler().stay_until(done);
  // With coherent caches, a store is complete before the PE that polls for it has noticed.
  for (bool landed = true; std::exchange(landed, false);) {
    for (Channel* channel : channels()) {
      while (!channel->ops.empty() && awaits(channel->ops.front())) {
        scheduler().wake_no_sooner_than(channel->ops.front().times.due);
        deliver(channel->ops.front());
        landed = true;
      }
    }
  }
  scheduler().wake_no_sooner_than({});
}

void Network::stay_until_complete(Endpoint& endpoint, std::optional<WorldPe> target) {
  if (endpoint.channels.empty()) return scheduler().stay_until(target ? Time{} : endpoint.all_done);
  stay_for(
      endpoint, [](const PendingOp&) { return true; }, target, target ? Time{} : endpoint.all_done);
}

void Network::stay_until_fenced(Endpoint& endpoint, Triplet targets) {
  if (endpoint.channels.empty()) return;
  const auto is_fenced = [&](const PendingOp& op) {
    const Channel& channel = *op.channel;
    return op.epoch != epoch_of(channel) &&
           targets.rank_of(static_cast<int>(channel.lane.target)) != no_pe;
  };
  stay_for(endpoint, is_fenced,
           targets.size == 1 ? std::optional(WorldPe{targets.start}) : std::nullopt, {});
}

}  // namespace shmemlab::sim
