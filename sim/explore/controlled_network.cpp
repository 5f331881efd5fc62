#include "sim/explore/controlled_network.hpp"

#include <algorithm>

namespace shmemlab::sim::explore {
namespace {

/// A quiet counts as a barrier, at which the endpoint's operations arrive.
std::uint64_t quiet_of(const backend::Endpoint& endpoint) {
  return quiet_mark | hash_of(address_of(&endpoint), endpoint.owner->rank);
}

}  // namespace

void ControlledNetwork::await(Endpoint& endpoint, const char* call, FunctionRef<bool()> delivered) {
  const auto what = [] { return std::string("waiting for its operations to land"); };
  while (!delivered()) {
    endpoint.waiters.push_back({running_task, &delivered});
    scheduler_.block({call, what});
  }
}

void ControlledNetwork::complete(const Caller& caller, std::optional<WorldPe> target,
                                 FunctionRef<void()> found_idle) {
  if (scheduler_.frozen()) return SeededNetwork::complete(caller, target, found_idle);
  Endpoint& endpoint = caller.endpoint;
  // Other threads may go on sending.
  const auto is_awaited = [&, last = sent_](const Channel* channel) {
    return (!target || channel->key.target == *target) &&
           std::ranges::any_of(channel->ops,
                               [&](const PendingOp& op) { return op.serial <= last; });
  };
  const auto delivered = [&] { return std::ranges::none_of(endpoint.channels, is_awaited); };
  const std::uint64_t suspensions = scheduler_.suspensions();
  if (delivered()) found_idle();
  await(endpoint, caller.call.name, delivered);
  if (scheduler_.suspensions() == suspensions) return;
  controller_.resume_in(caller.call.name);
  if (!target && !endpoint.owner->exposed) controller_.on(events::BarrierLeft{quiet_of(endpoint)});
}

void ControlledNetwork::deliver_fenced(Endpoint& endpoint, WorldPe target) {
  if (scheduler_.frozen()) return Network::deliver_fenced(endpoint, target);
  const Channel* channel = find(endpoint, {target});
  if (channel == nullptr || !channel->has_fenced_ops()) return;
  std::uint64_t last = 0;
  for (const PendingOp& op : channel->ops) {
    if (op.epoch != channel->epoch()) last = op.serial;
  }
  await(endpoint, "a call after a fence", [&] {
    const Channel* rest = find(endpoint, {target});
    return rest == nullptr || rest->ops.front().serial > last;
  });
}

bool ControlledNetwork::deliver_step(PendingOp& op) {
  const Transfer& transfer = op.transfer;
  const std::size_t pieces = transfer.torn() ? 0 : transfer.pieces_left();
  // Whole, or else the first or the last piece ahead. One piece can go ahead of its signal.
  std::size_t ways = pieces > 1 || (pieces == 1 && transfer.has_atomic()) ? 2 : 1;
  if (pieces > 1 && delivery_ == Delivery::any) ++ways;
  const std::size_t way = chooser_.pick(ways);
  controller_.on(events::BarrierJoined{quiet_of(*op.channel->endpoint), nullptr});
  note_overtaking(op);
  deliver(op, way == 0 ? std::nullopt : std::optional(way == 1 ? 0 : pieces - 1));
  return way != 0;
}

}  // namespace shmemlab::sim::explore
