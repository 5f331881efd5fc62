#include "hw/process/endings.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "hw/job/job.hpp"
#include "hw/job/launch.hpp"
#include "hw/process/mailroom.hpp"
#include "hw/process/mpi_library.hpp"
#include "hw/process/threads.hpp"
#include "hw/trace/capture.hpp"
#include "src/core/lifetime.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;

/// How long a PE leaves the ending to another PE or to the launcher, whose status says more.
constexpr auto grace = 3s;
/// Without MPI, no launcher need end the job. This is for the PE that reports a death to do so.
constexpr auto grace_without_mpi = 300ms;

/// A child inherits the handlers, and they are not for it unless it starts MPI or a job itself.
constinit pid_t own_process = 0;

/// `what` continues a sentence whose subject is the PE.
Finding failure_of(std::string_view pe, std::string_view what) {
  return {Finding::Kind::failure, fmt::format("{} {}\n", pe, what)};
}

bool claim_ending() {
  static constinit std::atomic_flag claimed;
  const Node* node = Node::current;
  return !claimed.test_and_set() && (node == nullptr || node->claim_ending());
}

[[noreturn]] void abort_processes(int status) {
  if (Mailroom* mailroom = Mailroom::current) status = mailroom->abort_job(status);
  if (!local_position() && mpi_runs()) MPI_Abort(MPI_COMM_WORLD, status);
  _exit(status);
}

void on_process_exit(int status, void* /*unused*/) {
  if (getpid() != own_process) return;
  status &= UINT8_MAX;
  if (the_job != nullptr && status != 0) {
    end_job(status, failure_of(own_name(), fmt::format("exited with status {}", status)));
  }
  const Call call{"the exit of a PE that has not finalized"};
  if (the_job != nullptr) the_job->watchdog->note_exit();
  while (the_job != nullptr) finalize(call);
  capture::add_note(trace::note_of_status(status));
  capture::close();
  // A process that fails on its own must not wait for the others.
  if (status == 0) end_mpi();
}

struct FatalSignal {
  int number;
  struct sigaction before{};
  std::array<char, 80> report{};
  /// For the trace. They are never freed, since a signal may come while the process exits.
  const std::array<std::string, 2>* notes = nullptr;
};

std::array fatal_signals{FatalSignal{SIGSEGV}, FatalSignal{SIGBUS},  FatalSignal{SIGFPE},
                         FatalSignal{SIGILL},  FatalSignal{SIGABRT}, FatalSignal{SIGTERM}};

void on_fatal_signal(int number, siginfo_t* cause, void* /*context*/) {
  const FatalSignal& signal = *std::ranges::find(fatal_signals, number, &FatalSignal::number);
  if (getpid() == own_process && the_job != nullptr && claim_ending()) {
    print_message(signal.report.data());
    if (signal.notes != nullptr) std::ranges::for_each(*signal.notes, capture::try_add_note);
    if (number != SIGTERM && the_job->watchdog) the_job->watchdog->tell_of_crash(number);
  }
  // The GPU's last calls need a moment to reach the trace.
  constexpr timespec moment{.tv_nsec = 20'000'000};
  if (the_pe.traced && the_job != nullptr && the_job->gpu) nanosleep(&moment, nullptr);
  sigaction(number, &signal.before, nullptr);
  // A fault happens again by itself, with its address.
  if (cause->si_code <= 0) std::raise(number);
}

/// Whether the signal ends the process: MPI's handlers only print a backtrace first.
bool is_fatal(const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL) return true;
  Dl_info owner{};
  if (dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) == 0) return false;
  const std::string_view file = owner.dli_fname;
  return std::ranges::any_of(std::array{"/libopen-pal", "/libucs", "/libmpi"},
                             [&](const char* name) { return file.find(name) != file.npos; });
}

}  // namespace

void print_message(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

void report(const Finding& finding) {
  print_message(text_of(finding));
  capture::add_note(trace::note_of(finding));
}

std::string own_name() {
  int rank = 0;
  if (the_job != nullptr) {
    rank = the_job->members.rank();
  } else if (const std::optional<Membership> position = local_position()) {
    rank = static_cast<int>(position->me);
  } else if (mpi_runs()) {
    rank = static_cast<int>(world_position().me);
  } else {
    return "a process";
  }
  return fmt::format("PE {}", rank);
}

Finding error_of(std::string_view cause) {
  return {Finding::Kind::error, fmt::format("{}: {}\n", own_name(), cause)};
}

void end_job(int status, const std::optional<Finding>& finding) {
  const bool first = claim_ending();
  if (first) {
    if (finding) report(*finding);
    capture::add_note(trace::note_of_status(status));
  }
  flush_output();
  if (!first) {
    std::this_thread::sleep_for(grace);
  } else if (the_job != nullptr && the_job->watchdog) {
    the_job->watchdog->flush_all_pes();
  }
  abort_processes(status);
}

void fail(std::string_view cause) { end_job(failure_exit_status, error_of(cause)); }

void report_death(const Node* node, int pe) {
  if (node == nullptr || node->claim_ending()) {
    report(failure_of(fmt::format("PE {}", pe),
                      "died: it was killed, or left by _exit before finalize"));
    if (local_position()) capture::add_note(trace::note_of_status(failure_exit_status));
  }
  flush_output();
  end_after_grace(failure_exit_status);
}

void end_after_grace(int status) {
  std::this_thread::sleep_for(local_position() ? grace_without_mpi : grace);
  abort_processes(status);
}

// Flushing all streams waits for each one's lock, which a thread that reads may hold for ever.
void flush_output() {
  const auto flushed = std::make_shared<std::atomic<bool>>();
  start_thread("shmemlab-flush", [flushed] {
    std::cout.flush();
    std::fflush(stdout);
    std::fflush(nullptr);
    *flushed = true;
  }).detach();
  if (capture::is_open() && the_job != nullptr) the_job->kernel_trace->take();
  capture::freeze();
  for (int waits = 0; waits < 500 && !*flushed; ++waits) std::this_thread::sleep_for(1ms);
}

void watch_exit() {
  own_process = getpid();
  on_exit(on_process_exit, nullptr);
}

void watch_signals() {
  for (FatalSignal& signal : fatal_signals) {
    const Finding ending =
        failure_of(own_name(), fmt::format("was ended by SIG{}", sigabbrev_np(signal.number)));
    text_of(ending).copy(signal.report.data(), signal.report.size() - 1);
    if (the_pe.traced) {
      delete std::exchange(
          signal.notes,
          new std::array{trace::note_of(ending), trace::note_of_status(128 + signal.number)});
    }
    struct sigaction now{};
    sigaction(signal.number, nullptr, &now);
    if (!is_fatal(now)) continue;
    struct sigaction own{};
    own.sa_sigaction = on_fatal_signal;
    own.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(signal.number, &own, &signal.before);
  }
}

}  // namespace shmemlab::hw

void shmemlab::backend::end_job(int status) {
  if (status == 0) hw::end_job(status, std::nullopt);
  hw::end_job(status, hw::failure_of(hw::own_name(),
                                     fmt::format("called global_exit with status {}", status)));
}

void shmemlab::backend::reject_usage(std::string_view message) {
  hw::end_job(usage_exit_status, hw::error_of(message));
}
