#include "sim/report/ending.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/signals.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {

namespace {

/// Each script gets its own PE's status, unless the job has ended for another reason than those.
/// Returns this process's, which stands for PE 0.
int end_scripted_pes(int status) {
  EmulatedJob& job = this_job();
  if (job.program.scripts.pes.empty() || job.started_by_explore) return status;
  const bool is_from_pes = job.first_failure && job.first_failure->status == status;
  const auto status_of = [&](const Process& process) {
    return is_from_pes && process.exited ? process.exit_status : status;
  };
  for (const Process& process : job.processes) {
    if (const ScriptedPe* scripted = job.program.scripts.find(process.rank))
      scripted->end(status_of(process));
  }
  return job.processes.empty() ? status : status_of(job.process(0));
}

}  // namespace

int write_outputs(int status) {
  bool is_complete = true;
  publish(events::JobEnded{status, is_complete});
  return end_scripted_pes(is_complete ? status : usage_exit_status);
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
