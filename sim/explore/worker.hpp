// The emulator's side of `shmemlab explore` and of `--schedule`.
#pragma once

namespace shmemlab::sim::explore {

/// If `shmemlab explore` has started this process, it returns only in the forked runs.
void serve_if_asked();

/// Gives the job its guide, if its options ask for one.
void control_schedule();

/// The run is about to blame the program. Returns true if `shmemlab explore` will say how to repeat
/// the run.
bool note_failure();

/// After a job that has passed. If `shmemlab explore` has started it, the process ends here: the
/// system libraries' destructors would cost a quarter of a short run.
void end_early();

/// The program opens a file for writing, so runs side by side could disturb each other.
void note_written_file(const char* path);

}  // namespace shmemlab::sim::explore
