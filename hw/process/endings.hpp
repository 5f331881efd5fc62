// The ways in which a job ends early. Each says which PE and why, once for each node. They take the
// whole job apart, so hw/job defines them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/findings/finding.hpp"

namespace shmemlab::hw {

class Node;

/// The status of a job that the system let down.
inline constexpr int failure_exit_status = 1;

/// Writes to standard error in one piece.
void print_message(std::string_view text);
/// Prints it, and puts it in the trace.
void report(const Finding& finding);
/// "PE 3", by the job's numbers, or else the launcher's.
std::string own_name();
/// An error of this PE.
Finding error_of(std::string_view cause);

/// Reports the finding unless another PE of the node has one, lets all PEs flush their output, and
/// ends them.
[[noreturn]] void end_job(int status, const std::optional<Finding>& finding);
/// As end_job(), for a failure of MPI, the GPU or the system.
[[noreturn]] void fail(std::string_view cause);
/// `node` is null while the job is being made.
[[noreturn]] void report_death(const Node* node, int pe);
/// Ends the job, unless the launcher does so within a few seconds.
[[noreturn]] void end_after_grace(int status);

/// Of a process that is about to be aborted: the program's streams, and the trace.
void flush_output();

/// Has the process's exit end the library and MPI, or else the job.
void watch_exit();
/// Has a fatal signal name this PE.
void watch_signals();

}  // namespace shmemlab::hw
