#pragma once

#include "sim/runtime/scheduler.hpp"
#include "src/backend/call.hpp"

namespace shmemlab::sim {

/// Tells the guide, if there is one, of the running task's stay in a collective.
class CollectiveScope {
 public:
  static std::uint64_t new_serial() {
    static constinit std::uint64_t issued = 0;
    return ++issued;
  }

  /// `only_waits` says that nobody leaves before all have come, and that their order changes
  /// nothing.
  CollectiveScope(std::uint64_t serial, const Call& call, bool only_waits)
      : guide_(only_waits ? scheduler().guide() : nullptr), serial_(serial) {
    if (guide_ != nullptr) {
      guide_->arrive(serial, call.name);
    } else if (Guide* guide = scheduler().guide()) {
      guide->touch(Guide::Shared::collectives);
    }
  }
  ~CollectiveScope() {
    if (guide_ != nullptr) guide_->depart(serial_);
  }
  CollectiveScope(const CollectiveScope&) = delete;
  CollectiveScope& operator=(const CollectiveScope&) = delete;

 private:
  Guide* guide_;
  std::uint64_t serial_;
};

}  // namespace shmemlab::sim
