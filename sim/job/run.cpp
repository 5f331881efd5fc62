// Wires the job, runs it, and ends it. This is where its policies and subscribers are chosen.

#include <unistd.h>

#include <cstdlib>

#include "sim/engine/nominal_time.hpp"
#include "sim/engine/seeded_policy.hpp"
#include "sim/explore/controlled_network.hpp"
#include "sim/explore/worker.hpp"
#include "sim/gpu/grid.hpp"
#include "sim/libc/attributes.hpp"
#include "sim/libc/libc.hpp"
#include "sim/libc/system_waits.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/network/timed_network.hpp"
#include "sim/observe/checking.hpp"
#include "sim/python/frames.hpp"
#include "sim/python/preemption.hpp"
#include "sim/report/ending.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/log.hpp"
#include "sim/report/monitor.hpp"
#include "sim/report/signals.hpp"
#include "sim/startup/module.h"
#include "sim/system/memory_use.hpp"
#include "sim/trace/session.hpp"
#include "src/settings/launcher.hpp"
#include "src/settings/output_file.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {
namespace {

void enter(Task& task) {
  EmulatedJob& job = this_job();
  if (task.process != job.resident) {
    libc::switch_process(job.resident, *task.process);
    job.resident = task.process;
  }
  if (libc::has_thread_locales) libc::enter_thread_locale(task);
  job.image.enter(task);
  gpu::enter(task);
}

/// Checks the settings of noise, which needs a machine.
timing::Noise noise_for(const Options& options) {
  if (options.cluster) return {options.seed, options.pes};
  if (const char* setting = timing::Noise::setting_in_use())
    throw UsageError(fmt::format("{} needs a timed run, as with --machine mi300x", setting));
  return {};
}

// There is one job, and none of its parts is ever destroyed; see `the_job`.
EmulatedJob& wire_job(const Options& options, Program& program) {
  static Chooser& chooser = *new Chooser(options.seed);
  static timing::Noise& noise = *new timing::Noise(noise_for(options));
  const auto scheduler_with = [&](SchedulingPolicy& policy, TimeModel& time) -> Scheduler& {
    return *new Scheduler(options, chooser, policy, time, enter);
  };
  // A schedule orders the events itself, so with one the machine gives only the nodes.
  if (!options.schedule.empty()) {
    explore::ScheduleController& controller = explore::control_schedule(options, chooser);
    Scheduler& scheduler = scheduler_with(controller, *new NominalTime);
    return *new EmulatedJob(program, scheduler,
                            *new explore::ControlledNetwork(scheduler, controller));
  }
  SchedulingPolicy& policy = *new SeededPolicy(chooser);
  if (options.cluster) {
    PredictedTime& time = *new PredictedTime(*options.cluster, noise);
    Scheduler& scheduler = scheduler_with(policy, time);
    return *new EmulatedJob(program, scheduler, *new TimedNetwork(scheduler, time, noise));
  }
  Scheduler& scheduler = scheduler_with(policy, *new NominalTime);
  return *new EmulatedJob(program, scheduler, *new SeededNetwork(scheduler));
}

/// The body of a PE's main thread: constructors, `main`, exit.
[[noreturn]] void run_process(EmulatedJob& job, Process& process) {
  Task& self = *running_task;
  publish(events::ThreadStarted{self, {}, [] { return std::string(); }});
  libc::start_process(process);
  job.image.construct(self);
  const int status = job.program.main(process.argument_count(), process.arguments, environ);
  if (&process.tasks.front() == &process.tasks.back()) ++job.clean_returns;
  std::exit(status);  // Not exit_process: a forked child may return from main too.
}

void start_processes(EmulatedJob& job) {
  for (int rank = 0; rank < job.options.pes; ++rank) {
    Process& process = job.add_process();
    job.spawn(process, [&job, &process] { run_process(job, process); });
  }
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

/// The scheduler stops for a signal from outside, and when only another process can help.
Scheduler::Outcome run_to_end(Scheduler& scheduler) {
  using enum Scheduler::Outcome;
  for (;;) {
    const Scheduler::Outcome outcome = scheduler.run();
    const bool goes_on = outcome == interrupted
                             ? !is_stopping() && libc::forward_outside_signals()
                             : outcome == stuck && libc::give_other_processes_time();
    if (!goes_on) return outcome;
  }
}

int end_job(EmulatedJob& job, Scheduler::Outcome outcome) {
  using enum Scheduler::Outcome;
  end_if_crashed();
  stop_timer();
  libc::end_job();
  tracing::review(outcome);
  if (outcome == interrupted) report_interruption(job.interrupting_signal);
  if (outcome == stuck && !job.first_failure) report_deadlock();
  report_failure(outcome == stuck);
  if (outcome != finished || job.clean_returns != job.options.pes) exit_job(job.exit_status(0));
  const int status = write_outputs(job.exit_status(0));
  if (status == 0) explore::end_early();
  return status;
}

// A turn of a Python loop takes far longer, and an endless one should be reported as soon.
Options options_for(bool is_interpreted) {
  constexpr std::uint64_t slowdown = 50;
  Options options = Options::from_environment();
  if (is_interpreted && !settings::poll_budget.text()) {
    options.poll_budget /= slowdown;
    options.longest_time_out = std::chrono::hours(1);
  }
  return options;
}

int run_job(Program& program) {
  program.scripts = join_scripts({program.argv, program.argv + program.argc});
  find_memory_limits();
  const bool is_interpreted = is_python("/proc/self/exe");
  const bool started_by_explore = explore::serve_if_asked();
  static const Options& options = *new Options(options_for(is_interpreted));
  check_room_for_pes(options);
  for (const std::string& warning : warnings_of_unknown_settings())
    report({Finding::Kind::warning, warning});
  refuse_real_launcher();
  check_outputs_of_run({program.argv, program.argv + program.argc});

  EmulatedJob& job = *(the_job = &wire_job(options, program));
  job.started_by_explore = started_by_explore;
  gpu::host_view.wave_size = options.gpu->wave_size;
  job.is_interpreted = is_interpreted;
  if (job.is_interpreted) python::find_interpreter();
  job.image.load();
  libc::start_job();
  start_log();
  if (options.checking != Checking::off) observe::start();
  start_processes(job);
  tracing::start();
  install_signal_handlers();
  if (job.is_interpreted) python::preempt_long_loops();
  return end_job(job, run_to_end(job.scheduler));
}

}  // namespace
}  // namespace shmemlab::sim

int shmemlab_run_job(int (*program_main)(int, char**, char**), int argc, char** argv) {
  static auto& program = *new shmemlab::sim::Program{program_main, argc, argv};
  try {
    return shmemlab::sim::run_job(program);
  } catch (const shmemlab::UsageError& error) {
    shmemlab::sim::report({shmemlab::Finding::Kind::error, fmt::format("{}\n", error.what())});
    return shmemlab::usage_exit_status;
  }
}
