#include "tools/common/script_job.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "sim/launch/messages.hpp"
#include "sim/launch/rank_variables.hpp"
#include "sim/launch/scripts.hpp"
#include "src/findings/inbox.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::tools {
namespace {

using Kind = sim::Message::Kind;

/// Each has a shell and a waiting program, which are real processes.
constexpr int most_scripts = 4096;
constexpr int milliseconds_before_notice = 10'000;

struct Script {
  pid_t process = 0;
  std::optional<int> status;  ///< Once it has ended.
  Descriptor waiting;         ///< To a program that it has started, and that has no answer yet.
  std::string executable;
  pid_t program = 0;
};

class ScriptJob {
 public:
  explicit ScriptJob(const JobCommand& command);
  int run();

 private:
  [[noreturn]] void become_script(int rank, const sigset_t& old_mask) const;
  void take_signal();
  void take_program();
  void answer_programs();
  void start_job();
  void refuse(const std::string& why);
  void tell_of_late_scripts() const;
  [[nodiscard]] long rank_of(const Script& script) const { return &script - scripts_.data(); }

  const JobCommand& command_;
  sim::Options options_ = sim::Options::from_environment();
  std::string socket_name_;
  Descriptor listener_ = sim::listen_for_programs(socket_name_);
  Descriptor signals_;
  std::vector<Script> scripts_;
  pid_t leader_ = 0;  ///< The process that runs the latest job.
  int status_ = 0;
};

ScriptJob::ScriptJob(const JobCommand& command) : command_(command) {
  if (options_.pes > most_scripts) {
    throw UsageError(fmt::format(
        "'{}' would run once for each of {} PEs, and the limit for a script is {}; run the program "
        "itself, with --env for its variables",
        command.words.front(), options_.pes, most_scripts));
  }
  sigset_t handled;
  sigset_t old_mask;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) sigaddset(&handled, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &handled, &old_mask);
  signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC), "cannot watch the scripts");
  for (int rank = 0; rank < options_.pes; ++rank) {
    const pid_t process = fork();
    if (process < 0) throw_errno("cannot start a script");
    if (process == 0) become_script(rank, old_mask);
    scripts_.push_back({process});
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void ScriptJob::become_script(int rank, const sigset_t& old_mask) const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &old_mask, nullptr);
  const auto set = [](std::string_view name, const auto& value) {
    setenv(std::string(name).c_str(), fmt::format("{}", value).c_str(), 1);
  };
  for (const sim::RankVariable& variable : sim::rank_variables)
    set(variable.name, variable.value_for(rank, options_));
  for (const std::string_view name : sim::size_variables) set(name, options_.pes);
  set(sim::launcher_socket_variable, fmt::format("{}:{}", rank, socket_name_));
  if (rank != 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  try {
    become(command_.executable, command_.words);
  } catch (const UsageError& error) {
    if (rank == 0) fmt::print(stderr, "shmemlab: error: {}\n", error.what());
  }
  _exit(usage_exit_status);
}

int ScriptJob::run() {
  bool has_told = false;
  while (
      !std::ranges::all_of(scripts_, [](const Script& each) { return each.status.has_value(); })) {
    std::array<pollfd, 2> waits{{{signals_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
    const bool some_wait = std::ranges::any_of(scripts_, [](auto& each) { return !!each.waiting; });
    if (poll(waits.data(), waits.size(),
             some_wait && !has_told ? milliseconds_before_notice : -1) == 0) {
      tell_of_late_scripts();
      has_told = true;
    }
    if (waits[0].revents != 0) take_signal();
    if (waits[1].revents != 0) take_program();
    answer_programs();
  }
  // PE 0's status comes first, since a finding is its job's.
  const auto failed = std::ranges::find_if(scripts_, [](auto& each) { return each.status != 0; });
  return status_ != 0 || failed == scripts_.end() ? status_ : failed->status.value_or(0);
}

void ScriptJob::take_signal() {
  signalfd_siginfo info{};
  if (read(signals_.get(), &info, sizeof info) != sizeof info) return;
  const auto signal = static_cast<int>(info.ssi_signo);
  // The terminal's signals have reached them all already. A job says where its PEs were.
  if (signal != SIGCHLD && info.ssi_code != SI_KERNEL &&
      (leader_ == 0 || kill(leader_, signal) != 0)) {
    for (const Script& script : scripts_)
      if (!script.status) kill(script.process, signal);
  }
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    const auto script = std::ranges::find(scripts_, ended, &Script::process);
    if (script == scripts_.end()) continue;
    script->status = shell_status(status);
    script->waiting = Descriptor();
  }
}

void ScriptJob::take_program() {
  Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t bytes = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 ||
      peer.uid != geteuid())
    return;
  const std::optional<sim::Message> hello = sim::receive_message(connection);
  if (!hello || hello->words.size() != 2) return;
  const std::size_t rank = parse_count(hello->words[0]).value_or(SIZE_MAX);
  if (rank >= scripts_.size()) return;
  Script& script = scripts_[rank];
  if (script.waiting) {
    sim::send_message(connection, Kind::give_up);
    return refuse(fmt::format("the script of PE {} has started two programs at once", rank));
  }
  script.waiting = std::move(connection);
  script.executable = hello->words[1];
  script.program = peer.pid;
}

void ScriptJob::answer_programs() {
  const auto waits = [](const Script& script) { return static_cast<bool>(script.waiting); };
  const auto first = std::ranges::find_if(scripts_, waits);
  if (first == scripts_.end()) return;
  const auto differs = std::ranges::find_if(scripts_, [&](const Script& script) {
    return script.status || (script.waiting && script.executable != first->executable);
  });
  if (differs == scripts_.end()) {
    if (std::ranges::all_of(scripts_, waits)) start_job();
    return;
  }
  // A Python that not all scripts start is one of their tools.
  bool has_tool = false;
  for (Script& script : scripts_) {
    if (!script.waiting || !sim::is_python(script.executable) || differs->status.value_or(0) != 0)
      continue;
    sim::send_message(std::exchange(script.waiting, Descriptor()), Kind::go_alone);
    has_tool = true;
  }
  if (has_tool) return answer_programs();
  refuse(differs->status
             ? fmt::format("the script of PE {} has ended with status {}, and has not started '{}'",
                           rank_of(*differs), *differs->status, first->executable)
             : fmt::format("all PEs must run one program, but PE {} has '{}' and PE {} has '{}'",
                           rank_of(*first), first->executable, rank_of(*differs),
                           differs->executable));
}

void ScriptJob::start_job() {
  leader_ = scripts_.front().program;
  const Descriptor leader = std::exchange(scripts_.front().waiting, Descriptor());
  sim::send_message(leader, Kind::lead, command_.words);
  for (Script& script : std::span(scripts_).subspan(1)) {
    const Descriptor peer = std::exchange(script.waiting, Descriptor());
    sim::send_message(peer, Kind::follow);
    sim::send_message(leader, Kind::peer, {}, std::array{peer.get()});
  }
}

void ScriptJob::refuse(const std::string& why) {
  if (std::exchange(status_, usage_exit_status) == 0) {
    const Finding error{Finding::Kind::error, why + "\n"};
    send_finding(std::getenv(inbox_variable), error);
    fmt::print(stderr, "{}", text_of(error));
  }
  for (Script& script : scripts_)
    sim::send_message(std::exchange(script.waiting, Descriptor()), Kind::give_up);
}

void ScriptJob::tell_of_late_scripts() const {
  const auto late = std::ranges::find_if(scripts_, [](auto& each) { return !each.waiting; });
  fmt::print(stderr,
             "shmemlab: warning: the job starts when every script has started the program, and "
             "that of PE {} has not\n",
             late - scripts_.begin());
}

}  // namespace

void become_job(const JobCommand& command) {
  if (command.runs_for_each_pe) _exit(ScriptJob(command).run());
  become(command.executable, command.words);
}

}  // namespace shmemlab::tools
