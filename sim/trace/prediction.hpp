// `shmemlab replay --machine`: a trace's traffic, at the pace of a described machine.
#pragma once

#include "sim/engine/task.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/timing/time.hpp"
#include "src/replay/traffic.hpp"

namespace shmemlab::sim::tracing {

class Prediction {
 public:
  /// Throws UsageError.
  Prediction(EmulatedJob& job, const trace::Input& input);

  /// The `main` of each PE.
  void serve(Task& self);

 private:
  std::optional<replay::Step> next_step(Task& self);

  EmulatedJob& job_;
  const trace::Input& input_;
  replay::Plan plan_;
  replay::Layout layout_;
  /// An untimed run of the emulator does not know how long its PEs computed.
  bool keeps_pauses_;
  std::vector<Task*> waiting_;
  Time start_ = never;
  Time end_{};
  int finished_ = 0;
};

}  // namespace shmemlab::sim::tracing
