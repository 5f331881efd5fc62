#include "sim/report/ending.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/signals.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {

int write_outputs(int status) {
  bool is_complete = true;
  publish(events::JobEnded{status, is_complete});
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
