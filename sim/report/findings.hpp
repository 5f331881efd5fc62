// What the emulator tells the user about a run that went wrong.
#pragma once

#include <string>
#include <string_view>

namespace shmemlab::sim {

/// Writes to standard error, past the PEs' buffers.
void print_report(std::string_view text);

/// The last lines of a report: what was reordered, and the command that repeats the run.
std::string closing_lines();

// These are for after the scheduler has stopped.
[[noreturn]] void report_deadlock();
/// `signal` is zero for `--timeout`.
[[noreturn]] void report_interruption(int signal);
/// Names the PE that failed first, if one did. `stuck` says that it left others waiting.
void report_failure(bool stuck);

}  // namespace shmemlab::sim
