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

#include "sim/machine/emulated_job.hpp"
#include "sim/system/sanitizer.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::explore {
namespace {

/// The exchange lies below the emulator's regions, so that every other mapping is where it is in a
/// plain run.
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

void on_failure(const events::RunFailed& /*failed*/) {
  shared->tally.reported = true;
  watchpoint::remove_all();
  if (controller != nullptr && controller->explainer() != nullptr)
    controller->explainer()->conclude();
}

// Runs side by side could disturb each other through such a file.
void on_file_opened(const events::FileOpened& file) {
  if (file.path == nullptr || !file.for_writing) return;
  const std::string_view name(file.path);
  if (name.find("/__pycache__/") != std::string_view::npos)
    return;  // Python renames these into place.
  if (!name.starts_with("/dev/") || name.starts_with("/dev/shm/"))
    shared->tally.writes_files = true;
}

template <class Event>
void tell_controller(const Event& event) {
  controller->on(event);
}

}  // namespace

bool serve_if_asked() {
  const std::optional<std::string_view> descriptors = settings::explorer.text();
  if (!descriptors) return false;
  const int socket = connect_to_explorer(*descriptors);
  subscribe(on_failure, on_file_opened);
  std::signal(SIGCHLD, SIG_DFL);
  for (char request = 0; recv(socket, &request, 1, 0) == 1;) {
    const pid_t run = fork();
    if (run == 0) {
      become_run(socket);
      return true;
    }
    int status = 0;
    if (run < 0 || waitpid(run, &status, 0) != run)
      throw UsageError(fmt::format("cannot start a run: {}", std::strerror(errno)));
    send(socket, &status, sizeof status, MSG_NOSIGNAL);
  }
  _exit(0);
}

ScheduleController& control_schedule(const Options& options, Chooser& chooser) {
  // Never destroyed, like the job.
  controller = new ScheduleController(parse_schedule(options.schedule, settings::schedule.name),
                                      options, shared);
  // Saved schedules depend on the generator being where SeededPolicy's first two draws leave it.
  chooser.bits();
  chooser.bits();
  chooser.hand_over_to(*controller);
  subscribe(tell_controller<events::PeMemoryRead>, tell_controller<events::PeMemoryWritten>,
            tell_controller<events::CollectiveJoined>, tell_controller<events::YieldedToTask>,
            tell_controller<events::BarrierJoined>, tell_controller<events::BarrierLeft>);
  return *controller;
}

void end_early() {
  watchpoint::remove_all();
  // AddressSanitizer checks for leaks only in an ordinary exit.
  if (shared == nullptr || has_address_sanitizer()) return;
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace shmemlab::sim::explore
