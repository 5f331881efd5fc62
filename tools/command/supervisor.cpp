#include "tools/command/supervisor.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "src/findings/inbox.hpp"
#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"
#include "tools/common/status_line.hpp"

namespace shmemlab::tools {
namespace {

volatile pid_t supervised = 0;

// The terminal's signals have reached the child already.
void pass_signal_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL) kill(supervised, signal);
}

}  // namespace

void supervise(JunitCase run, const std::string& junit_file) {
  // If this process is killed, the file must not tell of an earlier run.
  write_output(junit_file, "");
  const auto start = std::chrono::steady_clock::now();
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  const bool has_pipe = pipe(ends.data()) == 0;
  FindingInbox inbox;
  supervised = has_pipe ? fork() : -1;
  if (supervised < 0) throw UsageError(fmt::format("cannot start: {}", std::strerror(errno)));
  if (supervised == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv(inbox_variable, inbox.path().c_str(), 1);
    dup2(ends[1], STDERR_FILENO);
    for (const int end : ends) {
      if (end != STDERR_FILENO) close(end);
    }
    return;
  }
  close(ends[1]);
  struct sigaction action{};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  const auto take_findings = [&] {
    for (Finding& finding : inbox.take()) {
      send_to_parent(finding);
      run.add_finding(std::move(finding));
    }
  };
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    const std::string_view text(buffer.data(), static_cast<std::size_t>(count));
    std::fwrite(text.data(), 1, text.size(), stderr);
    take_findings();
    run.add_messages(text);
  }
  int status = 0;
  waitpid(supervised, &status, 0);
  take_findings();
  run.status = shell_status(status);
  run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  write_output(junit_file, junit_xml(run));
  std::exit(run.status);
}

}  // namespace shmemlab::tools
