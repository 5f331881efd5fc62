#include "tools/common/exec.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <sstream>
#include <system_error>

#include "src/core/settings.hpp"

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

Outcome run_and_capture(const Words& words, int output) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + words.front());
  if (child == 0) {
    dup2(output, STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    become(words.front(), words);
  }
  close(ends[1]);
  Outcome outcome;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    outcome.messages.append(buffer.data(), static_cast<std::size_t>(count));
  }
  close(ends[0]);
  int status = 0;
  outcome.succeeded = waitpid(child, &status, 0) == child && status == 0;
  return outcome;
}

void become(const std::filesystem::path& executable, const Words& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execv(executable.c_str(), arguments.data());
  throw UsageError(fmt::format("cannot run '{}': {}", executable.string(), std::strerror(errno)));
}

}  // namespace shmemlab::tools
