#include "sim/machine/emulated_job.hpp"

#include <algorithm>

#include "sim/engine/happens_before.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {

EmulatedJob::EmulatedJob(Program& user_program, Scheduler& its_scheduler, Network& its_network)
    : options(its_scheduler.options()),
      program(user_program),
      repeat_command(sim::repeat_command(
          options, program.scripts.command.empty()
                       ? std::vector<std::string>(program.argv, program.argv + program.argc)
                       : program.scripts.command)),
      chooser(its_scheduler.chooser()),
      scheduler(its_scheduler),
      network(its_network),
      image(static_cast<std::size_t>(options.pes), options.max_threads) {}

Process& EmulatedJob::add_process() {
  Process& process = processes.emplace_back();
  process.rank = static_cast<int>(processes.size()) - 1;
  process.swapped = &image.swapped();
  return process;
}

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
  if (process.exit_status != 0 && !first_failure)
    first_failure = {&process, process.exit_status, scheduler.now()};
}

int EmulatedJob::exit_status(int status) const {
  if (has_findings()) return finding_exit_status;
  return first_failure && status != finding_exit_status ? first_failure->status : status;
}

std::string describe_call_outside_pe(std::string_view call) {
  if (the_job != nullptr) {
    return fmt::format(
        "{} was called outside every PE: in a forked child, or on a thread that the emulator did "
        "not start",
        call);
  }
  return fmt::format(
      "{} was called in a process that is no job of the emulator's. Start Python with `shmemlab "
      "run -n 1 python3 ...`, and link any other program with shmemlab-cc or shmemlab-c++. A PE's "
      "children are no PEs: use the package shmemlab in place of multiprocessing",
      call);
}

Triplet node_of(const Process& process) {
  return process.scheduler->options().node_of(process.rank);
}

Task& spawn_thread(std::function<void()> body) {
  return spawn_thread(this_process(), HappensBeforeToken::from_here(), std::move(body));
}

Task& spawn_thread(Process& process, const HappensBeforeToken& after, std::function<void()> body) {
  Task& task = this_job().spawn(process, std::move(body));
  task.number = ++process.threads_created;
  const auto name = [&] { return "thread " + std::to_string(task.number); };
  publish(events::ThreadStarted{task, after, name});
  expose(process);
  return task;
}

void expose(Process& process) {
  // Those that watch already must ask to be given turns.
  if (!std::exchange(process.exposed, true))
    process.scheduler->memory_changed(process.watchers, nullptr, SIZE_MAX);
}

}  // namespace shmemlab::sim
