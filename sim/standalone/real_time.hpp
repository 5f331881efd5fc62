#pragma once

#include "sim/engine/nominal_time.hpp"
#include "sim/standalone/doorbell.hpp"

namespace shmemlab::sim::standalone {

/// The time of a real process. Other threads and processes may change any memory at any moment, so
/// its tasks are never stuck: when all wait, the system thread sleeps until the doorbell rings.
class RealTime final : public NominalTime {
 public:
  explicit RealTime(Doorbell& doorbell) : doorbell_(doorbell) {}

  [[nodiscard]] Time now() const override { return real_time(); }
  Time stream_delay(bool /*may_be_none*/) override { return {}; }
  Time read_clock(Task& self, const Watch& watch, const Wait& wait) override;
  bool wait_while_idle() override;

 private:
  void sleep();

  Doorbell& doorbell_;
  Time quiet_since_{};
  Time release_delay_{};  ///< Until more work-groups are started. Zero while nobody polls.
  Time release_due_{};
};

}  // namespace shmemlab::sim::standalone
