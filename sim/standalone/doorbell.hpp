#pragma once

#include <atomic>
#include <cstdint>

#include "sim/timing/time.hpp"

namespace shmemlab::sim::standalone {

/// The steady clock, since the first call.
Time real_time();

/// Wakes one system thread. A ring before the wait is not lost.
class Doorbell {
 public:
  /// The waiter may destroy the doorbell before this has returned.
  void ring();
  [[nodiscard]] bool has_rung() const { return state_.load(std::memory_order_acquire) == rung; }
  void clear() { state_.exchange(quiet); }
  /// Returns when it has rung, or at the deadline. `eager` first looks for a while, without
  /// sleeping.
  void wait(Time deadline, bool eager);

 private:
  enum State : std::uint8_t { quiet, slept_on, rung };
  std::atomic<std::uint32_t> state_{quiet};
};

}  // namespace shmemlab::sim::standalone
