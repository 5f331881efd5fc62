#include "tools/explore/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <zlib.h>

#include <csignal>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

constexpr std::size_t kept_output = mib;
/// After its own --timeout a run gets this long to report, and is then killed.
constexpr double grace_seconds = 20;

struct Ends {
  Descriptor ours;
  Descriptor theirs;
};

Ends make_pipe() {
  std::array ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) == 0) fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {{ends[0], "cannot set up a run"}, Descriptor(ends[1])};
}

Ends make_sockets() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {{ends[0], "cannot set up a run"}, Descriptor(ends[1])};
}

Exchange* map_exchange(const Descriptor& file) {
  void* memory =
      ftruncate(file.get(), sizeof(Exchange)) == 0
          ? mmap(nullptr, sizeof(Exchange), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
          : MAP_FAILED;
  if (memory == MAP_FAILED) throw_errno("cannot set up a run");
  return static_cast<Exchange*>(memory);
}

/// One read takes all that a pipe can hold.
void take_output(const Descriptor& pipe, Output& output) {
  static std::array<char, 64 * kib> buffer;
  const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
  if (count <= 0) return;
  const std::string_view text(buffer.data(), static_cast<std::size_t>(count));
  output.hash = crc32_z(output.hash, reinterpret_cast<const Bytef*>(text.data()), text.size());
  output.bytes += text.size();
  output.tail += text;
  if (output.tail.size() > 2 * kept_output) output.tail.erase(0, output.tail.size() - kept_output);
}

void write_settings(const Trial& trial, Exchange& exchange) {
  exchange.settings.clear();
  const auto set = [&](const Setting& setting, const auto& value) {
    for (const char letter : fmt::format("{}={}", setting.name, value))
      exchange.settings.push_back(letter);
    if (!exchange.settings.push_back('\0')) throw UsageError("the schedule is too long to pass on");
  };
  set(settings::seed, trial.seed);
  set(settings::timeout, trial.timeout_seconds);
  set(settings::schedule, trial.schedule ? format_schedule(*trial.schedule) : "");
  if (trial.serial_streams) set(settings::streams, "serial");
  if (trial.pes_per_node != 0) set(settings::pes_per_node, trial.pes_per_node);
  if (trial.poll_budget != 0) set(settings::poll_budget, trial.poll_budget);
}

}  // namespace

Worker::Worker(const JobCommand& program, const Input& input)
    : program_(program),
      input_(input.open()),
      memory_(memfd_create("exchange", MFD_CLOEXEC), "cannot set up a run"),
      exchange_(map_exchange(memory_)) {}

Worker::~Worker() {
  stop();
  munmap(exchange_, sizeof(Exchange));
}

void Worker::spawn() {
  Ends sockets = make_sockets();
  Ends out = make_pipe();
  Ends errors = make_pipe();
  pid_ = fork();
  if (pid_ < 0) throw_errno("cannot start a worker");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A group of its own, so that stop() reaches what a script or the program starts.
    setpgid(0, 0);
    dup2(input_.get(), STDIN_FILENO);
    dup2(out.theirs.get(), STDOUT_FILENO);
    dup2(errors.theirs.get(), STDERR_FILENO);
    const std::string passed = fmt::format("{},{}", dup(sockets.theirs.get()), dup(memory_.get()));
    setenv(settings::explorer.name, passed.c_str(), 1);
    setenv(inbox_variable, inbox_.path().c_str(), 1);
    // Otherwise each run would look its symbols up again. Some of Python's libraries cannot bear
    // it.
    if (program_.is_direct) setenv("LD_BIND_NOW", "1", 0);
    try {
      become_job(program_);
    } catch (const UsageError& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
    _exit(usage_exit_status);
  }
  setpgid(pid_, pid_);
  socket_ = std::move(sockets.ours);
  out_ = std::move(out.ours);
  errors_ = std::move(errors.ours);
}

void Worker::stop() {
  if (pid_ <= 0) return;
  kill(-pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

void Worker::start(const Trial& trial) {
  if (pid_ == 0) spawn();
  exchange_->purpose = trial.purpose;
  exchange_->tally = {};
  write_settings(trial, *exchange_);
  if (trial.purpose != Exchange::Purpose::test) {
    exchange_->deviations.clear();
    exchange_->story.clear();
    exchange_->walk.turns.clear();
    exchange_->walk.options.clear();
    exchange_->walk.choices.clear();
  }
  lseek(input_.get(), 0, SEEK_SET);
  inbox_.clear();
  verdict_ = {};
  timeout_seconds_ = trial.timeout_seconds;
  run_time_.restart();
  busy_ = true;
  send(socket_.get(), "", 1, MSG_NOSIGNAL);
}

void Worker::listen(std::vector<pollfd>& waits) const {
  for (const Descriptor* each : {&socket_, &out_, &errors_})
    waits.push_back({busy_ ? each->get() : -1, POLLIN, 0});
}

void Worker::drain() {
  take_output(out_, verdict_.out);
  take_output(errors_, verdict_.errors);
}

std::optional<Verdict> Worker::service(std::span<const pollfd, descriptors> state) {
  if (!busy_) return std::nullopt;
  if (state[0].revents != 0 || state[1].revents != 0 || state[2].revents != 0) drain();
  if (state[0].revents == 0) {
    if (run_time_.seconds() < timeout_seconds_ + grace_seconds) return std::nullopt;
    stop();
    return conclude(SIGKILL);
  }
  int status = 0;
  if (recv(socket_.get(), &status, sizeof status, MSG_WAITALL) == sizeof status)
    return conclude(status);
  drain();
  std::string& said = verdict_.errors.tail;
  if (said.ends_with('\n')) said.pop_back();
  throw UsageError(fmt::format("'{}' ended outside the emulator's control{}{}",
                               program_.words.front(), said.empty() ? "" : ", and said:\n", said));
}

Verdict Worker::conclude(int wait_status) {
  busy_ = false;
  verdict_.status = shell_status(wait_status);
  verdict_.seconds = run_time_.seconds();
  verdict_.timed_out = verdict_.failed() && verdict_.seconds >= timeout_seconds_;
  verdict_.tally = exchange_->tally;
  if (verdict_.failed()) verdict_.findings = inbox_.take();
  return std::move(verdict_);
}

void Worker::cancel() {
  if (std::exchange(busy_, false)) stop();
}

}  // namespace shmemlab::tools
