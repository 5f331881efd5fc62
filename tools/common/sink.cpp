#include "tools/common/sink.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "src/settings/settings.hpp"
#include "tools/common/status_line.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_DFL) sigaddset(&signals, number);
  }
  return signals;
}

}  // namespace

StagingFolder::StagingFolder(const fs::path& output) {
  try {
    folder_ = std::make_unique<TemporaryFolder>(output.parent_path() / ".shmemlab-");
  } catch (const std::system_error& error) {
    refuse_output(output, error.code().message());
  }
  const sigset_t signals = ending_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

StagingFolder::~StagingFolder() {
  folder_.reset();
  const sigset_t signals = ending_signals();
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
}

void StagingFolder::throw_if_interrupted() {
  sigset_t waiting;
  sigpending(&waiting);
  if (sigisemptyset(&waiting) != 0) return;
  const sigset_t ending = ending_signals();
  sigandset(&waiting, &waiting, &ending);
  if (sigisemptyset(&waiting) == 0) throw UsageError("interrupted");
}

Sink::Sink() : file_(STDOUT_FILENO) {}

Sink::Sink(const std::string& path, OutputKind kind) : name_(path), file_(STDOUT_FILENO) {
  if (path == "-" || path == "/dev/stdout") return;
  if (path.empty()) throw UsageError("--output needs the name of a file");
  check_output({path, kind});
  std::error_code error;
  if (is_stream(path)) {
    file_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    target_ = fs::exists(path, error) ? fs::canonical(path) : fs::path(path);
    staging_.emplace(target_);
    file_ = open((staging_->folder() / "new").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  }
  if (file_ < 0) refuse_output(name_, std::strerror(errno));
}

Sink::~Sink() {
  if (file_ > STDERR_FILENO) close(file_);
}

void Sink::flush() {
  if (file_ == STDOUT_FILENO) make_way_for_output();
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(file_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR)
      refuse_output(file_ == STDOUT_FILENO ? "/dev/stdout" : name_, std::strerror(errno));
    rest.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
  }
  text.clear();
}

void Sink::finish() {
  flush();
  if (!staging_) return;
  if (close(std::exchange(file_, -1)) != 0) refuse_output(name_, std::strerror(errno));
  const fs::path built = staging_->folder() / "new";
  std::error_code error;
  if (fs::exists(target_, error)) fs::permissions(built, fs::status(target_).permissions(), error);
  fs::rename(built, target_, error);
  if (error) refuse_output(name_, error.message());
}

}  // namespace shmemlab::tools
