// The emulated job: its parts, its start and its end.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "sim/image/image.hpp"
#include "sim/launch/options.hpp"
#include "sim/runtime/chooser.hpp"
#include "sim/runtime/process.hpp"
#include "sim/runtime/scheduler.hpp"
#include "sim/transport/network.hpp"

namespace shmemlab::sim {

namespace timing {
class Fabric;
}

struct Program {
  int (*main)(int, char**, char**) = nullptr;
  int argc = 0;
  char** argv = nullptr;
};

struct Failure {
  const Process* process = nullptr;
  int status = 0;
};

struct EmulatedJob {
  EmulatedJob(const Options& run_options, const Program& user_program);

  /// Throws UsageError at a limit.
  Task& spawn(Process& process, std::function<void()> body);
  void note_exit(Process& process, int status);
  /// The run's own failure outranks `status`, unless that is a finding's.
  [[nodiscard]] int exit_status(int status) const;
  [[nodiscard]] Process& process(int rank) { return processes[static_cast<std::size_t>(rank)]; }

  Options options;
  Program program;
  std::string repeat_command;
  Chooser chooser;
  Network network;
  Scheduler scheduler;
  timing::Fabric* fabric = nullptr;  ///< In a timed run.
  Image image;
  std::deque<Process> processes;
  Process* resident = nullptr;  ///< The PE whose state the C library and swapped memory hold.
  std::optional<Failure> first_failure;
  int ended_pes = 0;
  int clean_returns = 0;  ///< PEs that returned from `main` with no other thread left.
};

extern EmulatedJob* the_job;
inline EmulatedJob& this_job() { return *the_job; }

/// The PEs that share the PE's node, in the launcher's ranks.
Triplet node_of(const Process& process);

/// Finishes the trace and the file of races. Returns `status`, unless one of them was lost.
[[nodiscard]] int write_outputs(int status);

/// Ends the whole job at once. Output is flushed; no PE runs again.
[[noreturn]] void exit_job(int status);

}  // namespace shmemlab::sim
