#include "sim/hip/order.hpp"

#include <algorithm>

namespace shmemlab::sim::hip {

std::uint64_t Stamp::tick_of(Agent agent) const {
  const std::uint64_t seen = seen_ && agent < seen_->size() ? (*seen_)[agent] : 0;
  return agent == agent_ ? std::max(seen, tick_) : seen;
}

void Stamp::learn(Agent agent, std::uint64_t tick) {
  if (tick <= tick_of(agent)) return;
  if (seen_.use_count() != 1)
    seen_ = seen_ ? std::make_shared<Ticks>(*seen_) : std::make_shared<Ticks>();
  if (seen_->size() <= agent) seen_->resize(agent + 1);
  (*seen_)[agent] = tick;
}

void Stamp::follow(const Stamp& earlier) {
  learn(earlier.agent_, earlier.tick_);
  if (!earlier.seen_) return;
  for (Agent agent = 0; agent < earlier.seen_->size(); ++agent)
    learn(agent, (*earlier.seen_)[agent]);
}

}  // namespace shmemlab::sim::hip
