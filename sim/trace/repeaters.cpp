#include "sim/trace/repeaters.hpp"

#include "sim/launch/recorded_options.hpp"
#include "sim/report/findings.hpp"
#include "sim/runtime/interpose.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/trace/follower.hpp"
#include "sim/trace/prediction.hpp"
#include "sim/trace/reenactment.hpp"
#include "sim/trace/steering.hpp"

namespace shmemlab::sim::tracing {
namespace {

// They are never destroyed.
constinit const trace::Input* repeated = nullptr;
constinit Reenactment* reenactment = nullptr;
constinit Prediction* prediction = nullptr;

}  // namespace

void start_repeater() {
  const auto path = settings::replay.text();
  if (!path) return;
  repeated = new trace::Input(std::string(*path), trace::chosen_salvage());
  if (repeated->description().pes != machine().options.pes)
    throw UsageError(fmt::format("'{}' is of {} PEs", *path, repeated->description().pes));
  print_report(repeated->warnings());
  switch (chosen_lead()) {
    case Lead::seed: repeater = new Follower(*repeated); break;
    case Lead::order: repeater = new Steering(*repeated); break;
    case Lead::calls: repeater = reenactment = new Reenactment(*repeated); break;
    case Lead::traffic:
      if (!scheduler().timed()) throw UsageError("--machine must name a machine that has a timing");
      prediction = new Prediction(*repeated);
  }
}

}  // namespace shmemlab::sim::tracing

/// See src/replay/replayer.c.
SHMEMLAB_EXPORT int shmemlab_replay() {
  using namespace shmemlab::sim::tracing;
  if (reenactment != nullptr) reenactment->serve();
  if (prediction == nullptr)
    shmemlab::backend::reject_usage("only `shmemlab replay` can start this");
  prediction->serve();
  return 0;
}
