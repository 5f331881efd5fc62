// Checks that a run with the recorded seed makes the recorded calls, in their order.
#pragma once

#include "sim/trace/comparison.hpp"
#include "sim/trace/reading.hpp"

namespace shmemlab::sim::tracing {

class SeedReplay final : public Replayer {
 public:
  SeedReplay(EmulatedJob& job, const trace::Input& input)
      : input_(input), reader_(input), comparison_(job, input, reader_.catalog()) {}

  std::optional<trace::Result> begin(LiveCall& live, const Call& call,
                                     const trace::Entry& entry) override;
  void end(LiveCall& live, const trace::Result& result) override;
  void review(Scheduler::Outcome outcome) override;

 private:
  const trace::Input& input_;
  trace::Reader reader_;
  Comparison comparison_;
};

}  // namespace shmemlab::sim::tracing
