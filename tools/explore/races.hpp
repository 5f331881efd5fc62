// Which steps of a run could have come in the other order.
#pragma once

#include <span>
#include <vector>

#include "sim/launch/exchange.hpp"

namespace shmemlab::tools {

/// A step conflicts with a later one, and nothing else orders the two.
struct Race {
  std::size_t earlier = 0;
  /// The actors that can run first, in place of the earlier step, on a path to the later one.
  std::vector<sim::explore::ActorId> initials;
};

/// The races whose later step has an index of at least `from`.
std::vector<Race> find_races(std::span<const sim::explore::Step> steps, std::size_t from);

}  // namespace shmemlab::tools
