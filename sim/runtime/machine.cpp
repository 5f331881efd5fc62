#include "sim/runtime/machine.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "sim/explore/worker.hpp"
#include "sim/gpu/thread.hpp"
#include "sim/libc/libc.hpp"
#include "sim/observe/checking.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/monitor.hpp"
#include "sim/report/signals.hpp"
#include "sim/runtime/memory_use.hpp"
#include "sim/runtime/sanitizer.hpp"
#include "sim/startup/module.h"
#include "sim/timing/fabric.hpp"
#include "sim/trace/hooks.hpp"
#include "src/settings/launcher.hpp"
#include "src/settings/output_file.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {

EmulatedJob* the_job = nullptr;

namespace {

void enter(Task& task) {
  EmulatedJob& job = this_job();
  if (task.process != job.resident) {
    libc::switch_process(job.resident, *task.process);
    job.resident = task.process;
  }
  job.image.enter(task);
  gpu::enter(task);
}

/// A guide chooses the order of events itself, so under one the machine gives only the nodes.
void start_timing(EmulatedJob& job) {
  const Options& options = job.options;
  if (!options.cluster) {
    if (const char* setting = timing::Noise::setting_in_use())
      throw UsageError(fmt::format("{} needs a timed run, as with --machine mi300x", setting));
    return;
  }
  static timing::Noise& noise = *new timing::Noise(options.seed, options.pes);
  if (job.chooser.guide != nullptr) return;
  job.fabric = new timing::Fabric(*options.cluster, noise, options.pes);
  job.scheduler.start_timing(noise);
  for (Process& process : job.processes) {
    const Triplet node = node_of(process);
    process.watchers.next_in_node =
        &job.process(node.member((node.rank_of(process.rank) + 1) % node.size)).watchers;
  }
}

/// Each of its processes would be a job of one PE, and a test might pass without testing anything.
void refuse_real_launcher() {
  const std::optional<LaunchSize> launch = expected_launch();
  if (!launch) return;
  throw UsageError(
      fmt::format("a real launcher has started {} copies of a program for the emulator ({}), and "
                  "each would be a job of one PE; use `shmemlab run`, or build with --backend=mpi",
                  launch->processes, launch->variable));
}

int run_job(const Program& program) {
  find_memory_limits();
  explore::serve_if_asked();
  const Options options = Options::from_environment();
  check_room_for_pes(options);
  print_report(warnings_of_unknown_settings());
  refuse_real_launcher();
  check_outputs_of_run({program.argv, program.argv + program.argc});
  // Never destroyed: the stacks and threads in it outlive any point at which that would be safe.
  EmulatedJob& job = *(the_job = new EmulatedJob(options, program));
  gpu::host_view.wave_size = options.gpu->wave_size;
  explore::control_schedule();
  job.image.load(nullptr);
  libc::start_job();
  if (options.checking != Checking::off) observe::start();
  for (int rank = 0; rank < options.pes; ++rank) {
    Process& process = job.processes.emplace_back();
    process.rank = rank;
    job.spawn(process, [&process] { run_process(process); });
  }
  start_timing(job);
  tracing::start();
  install_signal_handlers();

  const Scheduler::Outcome outcome = job.scheduler.run();
  end_if_crashed();
  stop_timer();
  libc::end_job();
  tracing::review(outcome);
  if (outcome == Scheduler::Outcome::interrupted) report_interruption(interrupting_signal());
  if (outcome == Scheduler::Outcome::stuck && !job.first_failure) report_deadlock();
  report_failure(outcome == Scheduler::Outcome::stuck);
  if (outcome != Scheduler::Outcome::finished || job.clean_returns != options.pes)
    exit_job(job.exit_status(0));
  const int status = write_outputs(job.exit_status(0));
  if (status == 0) explore::end_early();
  return status;
}

}  // namespace

EmulatedJob::EmulatedJob(const Options& run_options, const Program& user_program)
    : options(run_options),
      program(user_program),
      repeat_command(sim::repeat_command(options, {program.argv, program.argv + program.argc})),
      chooser(options.seed),
      network(options, chooser),
      scheduler(options, chooser, network, enter),
      image(static_cast<std::size_t>(options.pes), options.max_threads) {}

Task& EmulatedJob::spawn(Process& process, std::function<void()> body) {
  if (scheduler.slots_in_use() >= static_cast<std::size_t>(options.pes) + options.max_threads) {
    throw UsageError(fmt::format("the job already has {} threads beside its PEs ({})",
                                 options.max_threads, settings::max_threads.name));
  }
  Task& task = scheduler.spawn(process, std::move(body));
  process.tasks.push_back(task);
  return task;
}

void EmulatedJob::note_exit(Process& process, int status) {
  process.exit_status = status & 0xff;  // NOLINT(hicpp-signed-bitwise)
  if (process.exit_status != 0 && !first_failure) first_failure = {&process, process.exit_status};
}

int EmulatedJob::exit_status(int status) const {
  if (observe::found_race()) return finding_exit_status;
  return first_failure && status != finding_exit_status ? first_failure->status : status;
}

Triplet node_of(const Process& process) {
  const Options& options = this_job().options;
  const int first = process.rank - (process.rank % options.pes_per_node());
  return {first, 1, std::min(options.pes_per_node(), options.pes - first)};
}

int write_outputs(int status) {
  const bool is_complete = observe::conclude();
  tracing::conclude(status);
  return is_complete ? status : usage_exit_status;
}

void exit_job(int status) {
  running_task = nullptr;
  stop_timer();
  libc::end_job();
  std::fflush(nullptr);
  status = write_outputs(status);
  // Threads that were cut short still own memory, which a leak check would blame on the program.
  if (has_address_sanitizer()) _exit(status);
  std::exit(status);
}

}  // namespace shmemlab::sim

int shmemlab_run_job(int (*program_main)(int, char**, char**), int argc, char** argv) {
  try {
    return shmemlab::sim::run_job({program_main, argc, argv});
  } catch (const shmemlab::UsageError& error) {
    shmemlab::sim::print_report(fmt::format("shmemlab: error: {}\n", error.what()));
    return shmemlab::usage_exit_status;
  }
}
