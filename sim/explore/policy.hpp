// The strategies of `--schedule`: how the ScheduleController ranks its actors.
#pragma once

#include <memory>

#include "sim/explore/actor.hpp"

namespace shmemlab::sim::explore {

/// Above every rank that a policy gives.
inline constexpr Rank first_demoted_rank = Rank{1} << 62U;

class Policy {
 public:
  virtual ~Policy() = default;

  /// The actor's rank from its next step on, or zero to keep the one that it has.
  virtual Rank rank_for(const Actor& actor) = 0;
  /// One of [0, count).
  virtual std::size_t choose(const Actor& actor, std::size_t count) = 0;
  /// `enabled` is not empty.
  virtual Actor& select(Actors& enabled) { return *enabled.begin(); }
  virtual void begin(const Step& /*step*/) {}
  virtual void end(const Step& /*step*/) {}
};

std::unique_ptr<Policy> policy_for(const Schedule& schedule, std::uint64_t seed);
/// The policy of the exhaustive search. It follows the walk's route, goes on by steps that are not
/// in the sleep set, and records every step.
std::unique_ptr<Policy> walking_policy(Walk& walk, Tally& tally);

}  // namespace shmemlab::sim::explore
