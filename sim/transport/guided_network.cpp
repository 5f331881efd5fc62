// What the network does differently under a guide; see sim/runtime/guide.hpp.

#include <algorithm>

#include "sim/runtime/hooks.hpp"
#include "sim/transport/network.hpp"

namespace shmemlab::sim {
namespace {

std::uint64_t quiet_of(const backend::Endpoint& endpoint) {
  return Guide::quiet_mark | hash_of(address_of(&endpoint), endpoint.owner->rank);
}

void await_landings(backend::Endpoint& endpoint, const char* call, FunctionRef<bool()> landed) {
  const auto what = [] { return std::string("waiting for its operations to land"); };
  while (!landed()) {
    endpoint.waiters.push_back({running_task, &landed});
    scheduler().block({call, what});
  }
}

}  // namespace

bool Network::lets_calls_wait() const { return chooser_.guide != nullptr && !scheduler().frozen(); }

void Network::await_completion(Endpoint& endpoint, std::optional<WorldPe> target,
                               const Call& call) const {
  Guide& guide = *chooser_.guide;
  // Other threads may go on sending.
  const auto is_awaited = [&, last = sent_](const Channel* channel) {
    return (!target || channel->lane.target == *target) &&
           std::ranges::any_of(channel->ops,
                               [&](const PendingOp& op) { return op.serial <= last; });
  };
  const auto landed = [&] { return std::ranges::none_of(endpoint.channels, is_awaited); };
  const std::uint64_t suspensions = scheduler().suspensions();
  if (landed()) count_read(call.name, nullptr, 0);
  await_landings(endpoint, call.name, landed);
  if (scheduler().suspensions() == suspensions) return;
  guide.resume_in(call.name);
  if (!target && !endpoint.owner->exposed) guide.depart(quiet_of(endpoint));
}

void Network::await_fenced(Endpoint& endpoint, const Channel& channel) {
  const WorldPe target = channel.lane.target;
  std::uint64_t last = 0;
  for (const PendingOp& op : channel.ops) {
    if (op.epoch != epoch_of(channel)) last = op.serial;
  }
  await_landings(endpoint, "a call after a fence", [&] {
    const Channel* rest = find(endpoint, {target});
    return rest == nullptr || rest->ops.front().serial > last;
  });
}

void Network::wake_waiters(Endpoint& endpoint) {
  std::erase_if(endpoint.waiters, [](const Endpoint::Waiter& waiter) {
    const bool goes_on = (*waiter.may_go_on)();
    if (goes_on) scheduler().wake(*waiter.task);
    return goes_on;
  });
}

bool Network::deliver_step(PendingOp& op) {
  const Transfer& transfer = op.transfer;
  const std::size_t pieces = transfer.torn() ? 0 : transfer.pieces_left();
  // Whole, or else the first or the last piece ahead. One piece can go ahead of its signal.
  std::size_t ways = pieces > 1 || (pieces == 1 && transfer.has_atomic()) ? 2 : 1;
  if (pieces > 1 && delivery_ == Delivery::any) ++ways;
  const std::size_t way = chooser_.pick(ways);
  chooser_.guide->arrive(quiet_of(*op.channel->endpoint), nullptr);
  note_overtaking(op);
  deliver(op, way == 0 ? std::nullopt : std::optional(way == 1 ? 0 : pieces - 1));
  return way != 0;
}

}  // namespace shmemlab::sim
