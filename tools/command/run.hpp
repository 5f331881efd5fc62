#pragma once

#include <optional>
#include <string>

#include "tools/common/exec.hpp"

namespace shmemlab::tools {

/// The options of `shmemlab run`, as typed.
struct RunRequest {
  std::string launcher;
  std::string pes;
  std::optional<std::string> seed;
  std::optional<std::string> delivery;
  std::optional<std::string> machine;
  std::optional<std::string> timeout;
  Words allowed;
  Words environment;
  Words program;
};

/// Becomes the program, which holds the emulator. Throws UsageError.
[[noreturn]] void run(const RunRequest& request);

}  // namespace shmemlab::tools
