// What the emulator tells the user about a run that went wrong.
#pragma once

#include <string>
#include <string_view>

#include "src/backend/misuse.hpp"

namespace shmemlab::sim {

/// Writes to standard error, past the PEs' buffers.
void print_report(std::string_view text);

/// The command that repeats the run, after a line that says so.
std::string repeat_lines();
/// The last lines of a report: what was reordered, and the command that repeats the run.
std::string closing_lines();

/// As backend::report_survivable(), for a call that `caller` made, not the running thread.
void report_survivable_by(std::string_view caller, const Call& call, Rule rule,
                          std::string_view what);

// These are for after the scheduler has stopped.
[[noreturn]] void report_deadlock();
/// `signal` is zero for `--timeout`.
[[noreturn]] void report_interruption(int signal);
/// Names the PE that failed first, if one did. `stuck` says that it left others waiting.
void report_failure(bool stuck);

}  // namespace shmemlab::sim
