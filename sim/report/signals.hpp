// Crashes, interruptions and the time-out.
#pragma once

namespace shmemlab::sim {

/// Also starts the timer of `--timeout`.
void install_signal_handlers();
/// Stops the monitor too.
/// Whether a time-out, a signal or a limit has asked for the end of the job.
bool is_stopping();
void stop_timer();
/// Under `check` the other PEs go on for a while after a crash. However they end, this reports it.
void end_if_crashed();
}  // namespace shmemlab::sim
