#pragma once

#include "sim/engine/time_model.hpp"

namespace shmemlab::sim {

/// The time of a run without a machine. Each step has one small cost, so that clocks move and
/// sleeps end, and time has no say in who runs: that is left to the scheduling policy.
class NominalTime : public TimeModel {
 public:
  Time stream_delay(bool may_be_none) override;
  void step(Task& self, bool paid) final;
  void park(Task& self, const Wait& wait, Time nominal_cost) final;
  void poll(Task& self, const Sample& sample, Idleness::Verdict verdict, const Watch& watch,
            const Wait& wait) final;
  void share_processor(Task& self, Time taken) final;
  Time read_clock(Task& self, const Watch& watch, const Wait& wait) override;
  void spend(Time cost) final;
  bool advance() final;

 private:
  void pass_idle_time() final;

  Time spent_{};  ///< Not yet shared out among the tasks that run side by side.
};

}  // namespace shmemlab::sim
