#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include "src/support/posix.hpp"

namespace shmemlab::tools {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// The file that a shell would run for `name`.
std::optional<std::filesystem::path> find_executable(const std::string& name);

struct Outcome {
  int status = 1;        ///< As a shell would give it.
  std::string messages;  ///< Its standard error.

  [[nodiscard]] bool succeeded() const { return status == 0; }
};

/// The first word is a path. Standard output goes to the descriptor `output`.
Outcome run_and_capture(const Words& words, int output);

/// A command that runs beside this process, and ends if this one does.
class Child {
 public:
  /// As for run_and_capture().
  Child(const Words& words, int output);
  Outcome finish() const;  // NOLINT(modernize-use-nodiscard)

 private:
  Descriptor messages_;  ///< A file, since nobody would read a pipe until the end.
  int id_;
};

/// As become(), but in a child that does not outlive this process. Returns its status as a shell
/// would.
int run_and_wait(const std::filesystem::path& executable, const Words& words);

/// Replaces this process. Throws a UsageError if the system refuses.
[[noreturn]] void become(const std::filesystem::path& executable, const Words& words);

}  // namespace shmemlab::tools
