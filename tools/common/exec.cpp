#include "tools/common/exec.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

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
    const std::filesystem::path file = std::filesystem::path(folder.empty() ? "." : folder) / name;
    if (is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

void become(const std::filesystem::path& executable, const Words& words) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execv(executable.c_str(), arguments.data());
  throw UsageError(fmt::format("cannot run '{}': {}", executable.string(), std::strerror(errno)));
}

}  // namespace shmemlab::tools
