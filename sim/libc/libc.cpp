#include "sim/libc/libc.hpp"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "sim/libc/attributes.hpp"
#include "sim/libc/descriptors.hpp"
#include "sim/libc/directory.hpp"
#include "sim/libc/environment.hpp"
#include "sim/libc/exit.hpp"
#include "sim/libc/file_locks.hpp"
#include "sim/libc/files.hpp"
#include "sim/libc/identity.hpp"
#include "sim/libc/lines.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/libc/parking.hpp"
#include "sim/libc/pe_signals.hpp"
#include "sim/libc/streams.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/threads.hpp"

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

void inherit_from_script(ScriptedPe& scripted) {
  if (scripted.directory) static_cast<void>(fchdir(scripted.directory.get()));
  for (int standard = 0; Descriptor & file : scripted.standard_files) {
    if (file) dup2(std::exchange(file, Descriptor()).get(), standard);
    ++standard;
  }
  umask(scripted.file_mask);
  note_own_time_zone();
  tzset();
}

/// A child is an ordinary process. It keeps the descriptors that its PE had in place.
void become_child() {
  if (running_task != nullptr) {
    for_each_foreign_channel([](int descriptor) { SHMEMLAB_SYSTEM(close)(descriptor); });
    hand_signals_to_child();
    hand_limits_to_child();
    threads::hand_thread_to_child();
    note_parent_of_child();
  }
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

bool is_job_running() { return stage == Stage::running; }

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
  if (ScriptedPe* scripted = this_job().program.scripts.find(process.rank))
    inherit_from_script(*scripted);
}

void end_process(Process& process) {
  drain_standard_streams();
  release_lines(process);
  flush_files(process);
  release_all_locks();
  close_own_channels();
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
  if (to.arguments != nullptr) {
    load_variables(to.libc);
  } else {
    restore_environment();
  }
  if (to.libc.swaps_attributes || (from != nullptr && from->libc.swaps_attributes))
    switch_attributes(from, to);
}

}  // namespace shmemlab::sim::libc
