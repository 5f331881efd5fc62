#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace shmemlab::tools {

using Words = std::vector<std::string>;

/// The file that a shell would run for `name`.
std::optional<std::filesystem::path> find_executable(const std::string& name);

/// Replaces this process. Throws a UsageError if the system refuses.
[[noreturn]] void become(const std::filesystem::path& executable, const Words& words);

}  // namespace shmemlab::tools
