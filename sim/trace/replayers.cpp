#include "sim/trace/replayers.hpp"

#include "sim/launch/recorded_options.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/findings.hpp"
#include "sim/system/interpose.hpp"
#include "sim/trace/prediction.hpp"
#include "sim/trace/seed_replay.hpp"
#include "sim/trace/standalone_replay.hpp"
#include "sim/trace/steered_replay.hpp"

namespace shmemlab::sim::tracing {
namespace {

// They are never destroyed.
constinit const trace::Input* replayed = nullptr;
constinit StandaloneReplay* standalone_replay = nullptr;
constinit Prediction* prediction = nullptr;

}  // namespace

void start_replayer() {
  const auto path = settings::replay.text();
  if (!path) return;
  EmulatedJob& job = this_job();
  replayed = new trace::Input(std::string(*path), trace::chosen_salvage());
  if (replayed->description().pes != job.options.pes)
    throw UsageError(fmt::format("'{}' is of {} PEs", *path, replayed->description().pes));
  for (const Finding& warning : replayed->warnings()) report(warning);
  switch (chosen_replay_mode()) {
    case ReplayMode::seed: replayer = new SeedReplay(job, *replayed); break;
    case ReplayMode::order: replayer = new SteeredReplay(job, *replayed); break;
    case ReplayMode::calls:
      replayer = standalone_replay = new StandaloneReplay(job, *replayed);
      break;
    case ReplayMode::traffic:
      if (!job.scheduler.time().follows_each_task())
        throw UsageError("--machine must name a machine that has a timing");
      prediction = new Prediction(job, *replayed);
  }
}

}  // namespace shmemlab::sim::tracing

/// See src/replay/replayer.c.
SHMEMLAB_EXPORT int shmemlab_replay() {
  using namespace shmemlab::sim::tracing;
  shmemlab::sim::Task* self = shmemlab::sim::running_task;
  if (standalone_replay != nullptr) standalone_replay->serve(*self);
  if (prediction == nullptr)
    shmemlab::backend::reject_usage("only `shmemlab replay` can start this");
  prediction->serve(*self);
  return 0;
}
