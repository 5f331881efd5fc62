#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/set.hpp>
#include <tuple>

#include "sim/launch/exchange.hpp"
#include "sim/network/network.hpp"

namespace shmemlab::sim {

/// A thread, a stream, a wave, or an operation in flight.
struct Actor : boost::intrusive::set_base_hook<> {
  explore::ActorId id;
  explore::Rank rank = 0;
  std::uint64_t steps = 0;
  std::uint64_t choices = 0;
  std::uint64_t steps_at_rank = 0;
  std::uint64_t patient_reads = 0;
  std::uint64_t creator = explore::Step::none;
  std::uint64_t enabler = explore::Step::none;
  explore::Footprint last_footprint;
  bool ranked = false;  ///< The policy has seen its next step.
  bool queued = false;  ///< It waits in the controller's list for the policy to rank it.
  bool demoted = false;
  bool was_watching = false;

  PendingOp* op = nullptr;
  bool deliverable = false;
  boost::container::small_vector<Task*, 1> ready_tasks;

  [[nodiscard]] explore::Moment next_step() const { return {id, steps}; }
  [[nodiscard]] bool is_operation() const { return id.kind == explore::ActorId::Kind::operation; }
  [[nodiscard]] bool is_enabled() const { return deliverable || !ready_tasks.empty(); }

  friend bool operator<(const Actor& a, const Actor& b) {
    return std::tie(a.rank, a.id) < std::tie(b.rank, b.id);
  }
};

namespace explore {
/// A quiet counts as a barrier, at which its operations arrive. This bit marks such barriers.
inline constexpr std::uint64_t quiet_mark = std::uint64_t{1} << 63U;
}  // namespace explore

using Actors = boost::intrusive::set<Actor>;

}  // namespace shmemlab::sim
