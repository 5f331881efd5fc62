// What the emulator tells the user about a run that went wrong.
#pragma once

#include "src/backend/misuse.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::sim {

/// Writes the finding to standard error, past the PEs' buffers, and gives it to the trace and to
/// the process that started the job.
void report(const Finding& finding);
/// As report(), for a finding that the trace has already.
void print(const Finding& finding);
/// Only gives it to that process. Returns false if none has asked for findings.
bool send_to_parent(const Finding& finding);
/// For a finding that blames the program: adds what the run reordered, and the command that repeats
/// it.
Finding with_reproduction(Finding finding);

/// Ends the job for a load or store of the running task's.
[[noreturn]] void report_access(Rule rule, std::string_view what);

/// The same, unless the user allows it. `call` is null for the program's own access.
void report_survivable_access(const char* call, const void* site, Rule rule,
                              FunctionRef<std::string()> what);

/// The finding that report_survivable_access() would end the job with, or its warning.
Finding finding_of_access(const char* call, const void* site, Rule rule, std::string_view what);

// These are for after the scheduler has stopped.
[[noreturn]] void report_deadlock();
/// `signal` is zero for `--timeout`.
[[noreturn]] void report_interruption(int signal);
/// Names the PE that failed first, if one did. `stuck` says that it left others waiting.
void report_failure(bool stuck);

}  // namespace shmemlab::sim
