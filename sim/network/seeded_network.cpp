#include "sim/network/seeded_network.hpp"

namespace shmemlab::sim {

void SeededNetwork::advance() {
  PendingOp& op = any_of(any_of(channels_).deliverable);
  note_overtaking(op);
  const std::size_t pieces = op.transfer.pieces_left();
  if (chooser_.one_in(2)) {
    deliver(op);
  } else {
    deliver(op, pieces == 0 || delivery_ == Delivery::ordered ? 0 : chooser_.pick(pieces));
  }
}

void SeededNetwork::complete(const Caller& caller, std::optional<WorldPe> target,
                             FunctionRef<void()> found_idle) {
  Endpoint& endpoint = caller.endpoint;
  if (endpoint.channels.empty()) return found_idle();
  // A thread that one delivery wakes may see that the next has not happened yet.
  int yields_left = 4;
  drain(endpoint, target, [&] {
    if (!endpoint.channels.empty() && yields_left-- > 0) scheduler_.yield();
  });
  scheduler_.step(caller.task);
}

void SeededNetwork::order_plain_stores(Task& /*self*/, Endpoint& endpoint) {
  const Process& owner = *endpoint.owner;
  if (!owner.holds_pointers) return deliver_fenced(endpoint, owner.pe.job.me);
  std::vector<WorldPe> targets;
  for (const Channel* channel : endpoint.channels) targets.push_back(channel->key.target);
  for (const WorldPe target : targets) deliver_fenced(endpoint, target);
}

}  // namespace shmemlab::sim
