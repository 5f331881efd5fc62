#include "sim/machine/emulated_job.hpp"

#include <algorithm>

#include "sim/engine/happens_before.hpp"
#include "sim/startup/module.h"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {

EmulatedJob::EmulatedJob(const Program& user_program, Scheduler& its_scheduler,
                         Network& its_network)
    : options(its_scheduler.options()),
      program(user_program),
      repeat_command(sim::repeat_command(options, {program.argv, program.argv + program.argc})),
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
  if (process.exit_status != 0 && !first_failure) first_failure = {&process, process.exit_status};
}

int EmulatedJob::exit_status(int status) const {
  if (has_findings()) return finding_exit_status;
  return first_failure && status != finding_exit_status ? first_failure->status : status;
}

Triplet node_of(const Process& process) {
  const Options& options = process.scheduler->options();
  const int first = process.rank - (process.rank % options.pes_per_node());
  return {first, 1, std::min(options.pes_per_node(), options.pes - first)};
}

Task& spawn_thread(std::function<void()> body) {
  Process& process = this_process();
  Task& task = this_job().spawn(process, std::move(body));
  task.number = ++process.threads_created;
  const auto name = [&] { return "thread " + std::to_string(task.number); };
  publish(events::ThreadStarted{task, HappensBeforeToken::from_here(), name});
  expose(process);
  return task;
}

void expose(Process& process) {
  // Those that watch already must ask to be given turns.
  if (!std::exchange(process.exposed, true))
    process.scheduler->memory_changed(process.watchers, nullptr, SIZE_MAX);
}

}  // namespace shmemlab::sim

void shmemlab_start_loaded_modules(void* handle) {
  using namespace shmemlab::sim;
  if (running_task == nullptr) return;
  EmulatedJob& job = this_job();
  std::size_t batches = 0;
  try {
    batches = job.image.load(handle);
  } catch (const shmemlab::UsageError& error) {
    shmemlab::backend::reject_usage(error.what());
  }
  job.image.construct(*running_task, batches, job.program.argc);
}
