// The emulator's side of `shmemlab explore` and of `--schedule`.
#pragma once

#include "sim/explore/schedule_controller.hpp"

namespace shmemlab::sim::explore {

/// Returns whether `shmemlab explore` has started this process, and then only in the forked runs.
bool serve_if_asked();

/// The scheduling policy for the options' schedule. It takes over the chooser. Throws UsageError.
ScheduleController& control_schedule(const Options& options, Chooser& chooser);

/// After a job that has passed. If `shmemlab explore` has started it, the process ends here: the
/// system libraries' destructors would cost a quarter of a short run.
void end_early();

}  // namespace shmemlab::sim::explore
