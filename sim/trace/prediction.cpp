#include "sim/trace/prediction.hpp"

#include "sim/report/findings.hpp"
#include "sim/timing/cluster.hpp"

namespace shmemlab::sim::tracing {
namespace {

/// A PE that is further ahead of the others than this waits for them.
constexpr std::size_t most_steps_planned = 4 * replay::events_a_batch;

}  // namespace

Prediction::Prediction(EmulatedJob& job, const trace::Input& input)
    : job_(job),
      input_(input),
      plan_(input, std::nullopt),
      keeps_pauses_(input.description().timed()) {}

std::optional<replay::Step> Prediction::next_step(Task& self) try {
  for (;;) {
    const bool has_room = plan_.steps_left() < most_steps_planned;
    if (has_room) {
      for (Task* task : std::exchange(waiting_, {})) job_.scheduler.wake(*task);
    }
    std::optional<replay::Step> step = plan_.take(self.process->rank);
    if (step || plan_.is_complete()) return step;
    if (has_room) {
      const OutsideEmulation outside;
      plan_.extend();
    } else {
      const auto what = [] { return std::string("waiting for the other PEs to catch up"); };
      waiting_.push_back(&self);
      job_.scheduler.block({"no call", what});
    }
  }
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

void Prediction::serve(Task& self) {
  ReplayThread replay_thread{{self.process->rank}};
  self.replay_thread = &replay_thread;
  {
    replay::Traffic traffic(plan_, layout_);
    replay::Traffic::meet();
    start_ = std::min(start_, job_.scheduler.now());
    while (const std::optional<replay::Step> step = next_step(self)) {
      if (keeps_pauses_)
        job_.scheduler.time().charge(self,
                                     [&](const timing::Cluster&) { return Time(step->pause); });
      replay_thread.site = replay::call_of(plan_.survey.catalog(), step->event).site;
      traffic.play(step->event, false);
    }
    end_ = std::max(end_, whole(job_.scheduler.time().own_time(self)));
  }
  self.replay_thread = nullptr;
  if (++finished_ < input_.description().pes) return;
  report(
      {.message = fmt::format(
           "on {}, {} would take {}{}\n", job_.options.cluster->name, replay::describe_load(plan_),
           replay::describe_duration(std::chrono::duration<double>(end_ - start_).count()),
           keeps_pauses_ ? ", with the recorded time between calls" : "")});
}

}  // namespace shmemlab::sim::tracing
