// The parts of the emulated job, and its state. sim/job chooses the parts and starts it.
#pragma once

#include <csignal>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "sim/engine/happens_before.hpp"
#include "sim/image/image.hpp"
#include "sim/launch/scripts.hpp"
#include "sim/machine/replay_control.hpp"
#include "sim/network/network.hpp"
#include "src/backend/backend.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::sim {

struct Program {
  int (*main)(int, char**, char**) = nullptr;
  int argc = 0;
  char** argv = nullptr;
  ScriptedStart scripts;

  [[nodiscard]] std::span<char*> arguments() const { return {argv, argv + argc}; }
};

struct Failure {
  const Process* process = nullptr;
  int status = 0;
  Time moment{};
};

struct EmulatedJob {
  EmulatedJob(Program& user_program, Scheduler& its_scheduler, Network& its_network);

  Process& add_process();
  /// Throws UsageError at a limit.
  Task& spawn(Process& process, std::function<void()> body);
  void note_exit(Process& process, int status);
  /// The run's own failure outranks `status`, unless that is a finding's.
  [[nodiscard]] int exit_status(int status) const;
  [[nodiscard]] Process& process(int rank) { return processes[static_cast<std::size_t>(rank)]; }

  const Options& options;
  Program& program;
  std::string repeat_command;
  Chooser& chooser;
  Scheduler& scheduler;
  Network& network;
  tracing::ReplayControl no_replay;
  tracing::ReplayControl* replay = &no_replay;
  Image image;
  std::deque<Process> processes;
  Process* resident = nullptr;  ///< The PE whose state the C library and swapped memory hold.
  std::optional<Failure> first_failure;
  int ended_pes = 0;
  int clean_returns = 0;          ///< PEs that returned from `main` with no other thread left.
  std::uint64_t trace_steps = 0;  ///< The beginnings, returns and deliveries recorded so far.
  bool found_race = false;
  bool found_misuse = false;  ///< One that the run goes on after.
  [[nodiscard]] bool has_findings() const { return found_race || found_misuse; }
  bool is_interpreted = false;      ///< The program is Python.
  bool started_by_explore = false;  ///< `shmemlab explore` will say how to repeat the run.
  volatile std::sig_atomic_t interrupting_signal = 0;  ///< Zero for the time-out.
};

/// Null until the job is wired, and then never destroyed: the stacks and threads in it outlive any
/// point at which that would be safe.
inline constinit EmulatedJob* the_job = nullptr;
inline EmulatedJob& this_job() { return *the_job; }

/// Says why a call has come with no running task, and what to do.
std::string describe_call_outside_pe(std::string_view call);
/// The running task. Without one, the process ends with that text.
inline Task& calling_task(const char* call) {
  if (running_task == nullptr) backend::reject_usage(describe_call_outside_pe(call));
  return *running_task;
}

/// The PEs that share the PE's node, in the launcher's ranks.
Triplet node_of(const Process& process);

/// Gives the running PE another thread. Throws UsageError at a limit.
Task& spawn_thread(std::function<void()> body);
Task& spawn_thread(Process& process, const HappensBeforeToken& after, std::function<void()> body);
/// From now on the PE's memory can change without a delivery; see Process::exposed.
void expose(Process& process);

// The events of the job as a whole; see sim/engine/events.hpp. They need no running task.
namespace events {

/// A report that ends or sums up the run is about to be printed. There may be no running task.
struct ReportDue {};
struct ReportPrinted {
  const Finding& finding;
};
/// A report is about to blame the program.
struct RunFailed {};
/// The subscribers finish their files, and clear `outputs_complete` if one is lost.
struct JobEnded {
  int status;
  bool& outputs_complete;
};
struct FileOpened {
  const char* path;
  bool for_writing;
};

}  // namespace events
}  // namespace shmemlab::sim
