#pragma once

#include <cstdint>

#include "sim/engine/events.hpp"

namespace shmemlab::sim {

/// Publishes the running task's stay in a collective.
class CollectiveScope {
 public:
  static std::uint64_t new_serial() {
    static constinit std::uint64_t issued = 0;
    return ++issued;
  }

  /// `is_barrier` says that nobody leaves before all have come, and that their order changes
  /// nothing.
  CollectiveScope(std::uint64_t serial, const Call& call, bool is_barrier)
      : serial_(serial), is_barrier_(is_barrier) {
    is_barrier ? publish(events::BarrierJoined{serial, call.name})
               : publish(events::CollectiveJoined{});
  }
  ~CollectiveScope() {
    if (is_barrier_) publish(events::BarrierLeft{serial_});
  }
  CollectiveScope(const CollectiveScope&) = delete;
  CollectiveScope& operator=(const CollectiveScope&) = delete;

 private:
  std::uint64_t serial_;
  bool is_barrier_;
};

}  // namespace shmemlab::sim
