#include "tools/common/exec.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <system_error>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {

std::optional<std::filesystem::path> find_executable(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) {
    return std::filesystem::exists(name, ignored) ? std::optional(name) : std::nullopt;
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(search_path != nullptr ? search_path : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path file = std::filesystem::path(folder.empty() ? "." : folder) / name;
    if (is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

namespace {

/// Returns zero in the child, which does not outlive this process.
pid_t start_child(const std::string& name) {
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start " + name);
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGTERM);
  return child;
}

/// Returns its status as a shell would.
int wait_for_child(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return 1;
  }
  return shell_status(status);
}

}  // namespace

Child::Child(const Words& words, int output)
    : messages_(memfd_create("messages", MFD_CLOEXEC), "cannot make a file"),
      id_(start_child(words.front())) {
  if (id_ != 0) return;
  dup2(output, STDOUT_FILENO);
  dup2(messages_.get(), STDERR_FILENO);
  become(words.front(), words);
}

Outcome Child::finish() const {
  const int status = wait_for_child(id_);
  lseek(messages_.get(), 0, SEEK_SET);
  return {status, read_rest(messages_)};
}

Outcome run_and_capture(const Words& words, int output) { return Child(words, output).finish(); }

int run_and_wait(const std::filesystem::path& executable, const Words& words) {
  const pid_t child = start_child(executable.string());
  if (child == 0) become(executable, words);
  return wait_for_child(child);
}

void become(const std::filesystem::path& executable, const Words& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execv(executable.c_str(), arguments.data());
  throw UsageError(fmt::format("cannot run '{}': {}", executable.string(), std::strerror(errno)));
}

}  // namespace shmemlab::tools
