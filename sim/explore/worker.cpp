#include "sim/explore/worker.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "sim/explore/schedule_controller.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/runtime/sanitizer.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::explore {
namespace {

/// Below the emulator's regions, so that every other mapping lies where it does in a plain run.
constexpr std::uintptr_t exchange_address = 0x10ff'0000'0000;

constinit Exchange* shared = nullptr;
constinit ScheduleController* controller = nullptr;

/// Maps the exchange, and returns the socket.
int connect_to_explorer(std::string_view descriptors) {
  const std::size_t comma = descriptors.find(',');
  const std::optional socket = parse_count(descriptors.substr(0, comma));
  const std::optional file = parse_count(descriptors.substr(comma + 1));
  void* memory = socket && file
                     ? mmap(reinterpret_cast<void*>(exchange_address), sizeof(Exchange),
                            PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(*file), 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) {
    throw UsageError(fmt::format("{} is set, but `shmemlab explore` cannot be reached through it",
                                 settings::explorer.name));
  }
  close(static_cast<int>(*file));
  shared = static_cast<Exchange*>(memory);
  return static_cast<int>(*socket);
}

void become_run(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(socket);
  for (std::span text = shared->settings.all(); !text.empty();) {
    putenv(text.data());
    text = text.subspan(std::strlen(text.data()) + 1);
  }
}

}  // namespace

void serve_if_asked() {
  const std::optional<std::string_view> descriptors = settings::explorer.text();
  if (!descriptors) return;
  const int socket = connect_to_explorer(*descriptors);
  std::signal(SIGCHLD, SIG_DFL);
  for (char request = 0; recv(socket, &request, 1, 0) == 1;) {
    const pid_t run = fork();
    if (run == 0) return become_run(socket);
    int status = 0;
    if (run < 0 || waitpid(run, &status, 0) != run)
      throw UsageError(fmt::format("cannot start a run: {}", std::strerror(errno)));
    send(socket, &status, sizeof status, MSG_NOSIGNAL);
  }
  _exit(0);
}

void control_schedule() {
  EmulatedJob& job = this_job();
  if (job.options.schedule.empty()) return;
  // Never destroyed, like the job.
  job.chooser.guide = controller = new ScheduleController(
      parse_schedule(job.options.schedule, settings::schedule.name), job.options.seed, shared);
  shmemlab_guided = true;
}

bool note_failure() {
  if (shared == nullptr) return false;
  shared->tally.reported = true;
  watchpoint::remove_all();
  if (controller != nullptr && controller->explainer() != nullptr)
    controller->explainer()->conclude();
  return true;
}

void end_early() {
  watchpoint::remove_all();
  // AddressSanitizer checks for leaks only in an ordinary exit.
  if (shared == nullptr || has_address_sanitizer()) return;
  std::fflush(nullptr);
  _exit(0);
}

void note_written_file(const char* path) {
  if (shared == nullptr || path == nullptr) return;
  const std::string_view name(path);
  if (!name.starts_with("/dev/") || name.starts_with("/dev/shm/"))
    shared->tally.writes_files = true;
}

}  // namespace shmemlab::sim::explore
