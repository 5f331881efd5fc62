#include "sim/libc/libc.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>

#include "sim/libc/descriptors.hpp"
#include "sim/libc/directory.hpp"
#include "sim/libc/environment.hpp"
#include "sim/libc/exit.hpp"
#include "sim/libc/files.hpp"
#include "sim/libc/lines.hpp"
#include "sim/libc/parking.hpp"
#include "sim/libc/streams.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

enum class Stage : std::uint8_t { before, running, over, forked };
Stage stage = Stage::before;

void save_variables(LibcVariables& saved) {
  saved.environment = environ;
  saved.input = stdin;
  saved.output = stdout;
  saved.errors = stderr;
  saved.option_argument = optarg;
  saved.option_index = optind;
  saved.option_errors = opterr;
  saved.option_letter = optopt;
}

void load_variables(const LibcVariables& saved) {
  enter_environment(saved);
  stdin = saved.input;
  stdout = saved.output;
  stderr = saved.errors;
  optarg = saved.option_argument;
  optind = saved.option_index;
  opterr = saved.option_errors;
  optopt = saved.option_letter;
}

void switch_files(const Process* from, const Process& to) {
  const int error = errno;
  if (from != nullptr) leave_descriptors(*from);
  unpark_descriptors(to);
  enter_descriptors(to);
  enter_directory(&to);
  errno = error;
}

/// A child is an ordinary process. It keeps the descriptors that its PE had in place.
void become_child() {
  running_task = nullptr;
  if (stage == Stage::running) stage = Stage::forked;
}

// The system does not know the PEs' streams, and exit handlers may write to them until now.
[[gnu::destructor]] void flush_last() {
  if (stage == Stage::forked && this_job().resident != nullptr) flush_files(*this_job().resident);
  if (stage == Stage::over) flush_all_files();
}

}  // namespace

void start_job() {
  stage = Stage::running;
  prepare_environment();
  raise_descriptor_limit();
  replace_standard_streams();
  catch_inner_exits();
  pthread_atfork(drain_standard_streams, nullptr, become_child);
}

void end_job() {
  if (stage != Stage::running) return;
  stage = Stage::over;
  const Process* resident = this_job().resident;
  // The start of the resident PE's line may be held, and the rest still in the stream.
  for (const Process& process : this_job().processes) {
    if (&process != resident) release_lines(process);
  }
  if (resident != nullptr) release_lines(*resident);
  stop_holding_lines();
  drain_standard_streams();
  if (resident != nullptr) leave_descriptors(*resident);
  flush_all_files();
  enter_directory(nullptr);
  restore_environment();
}

void start_process(Process& process) {
  create_environment(process);
  assign_standard_streams(process);
  load_variables(process.libc);
}

void end_process(Process& process) {
  drain_standard_streams();
  release_lines(process);
  flush_files(process);
  if (!process.libc.swaps_files) return;
  close_redirections(process);
  close_parked_descriptors(process);
}

void switch_process(Process* from, Process& to) {
  if (from != nullptr) {
    drain_standard_streams();
    save_variables(from->libc);
  }
  if (to.libc.swaps_files || (from != nullptr && from->libc.swaps_files)) switch_files(from, to);
  if (to.arguments != nullptr) load_variables(to.libc);
}

}  // namespace shmemlab::sim::libc

// The child of a real vfork would share the scheduler with its parent.
SHMEMLAB_EXPORT pid_t vfork() noexcept { return fork(); }
