// Traces, as the job starts and ends them. A run may record one, replay one, or both. Recording
// never changes the schedule.
#pragma once

#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim::tracing {

/// Before the first PE runs, in any run. Throws UsageError.
void start();
/// After the scheduler has stopped, in any run. It ends the job if a replay has its own verdict.
void review(Scheduler::Outcome outcome);

}  // namespace shmemlab::sim::tracing
