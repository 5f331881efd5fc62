// Builds the programs in tests/programs with the drivers, and runs them as a user would.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab::test {

using Words = std::vector<std::string>;

struct Result {
  int status = 0;  ///< Minus the signal, if one killed the command.
  std::string out;
  std::string err;
};

/// `environment` holds NAME=VALUE entries. No SHMEM setting of the caller's is passed on.
Result execute(const Words& command, const Words& environment = {}, std::string_view input = {});

/// One of the project's commands, such as "shmemlab-cc".
std::string tool(std::string_view name);
/// A file of the source tree.
std::filesystem::path source_path(std::string_view relative);
/// A new, empty folder inside the build tree.
std::filesystem::path scratch_folder(std::string_view name);
/// Whether this is the build under ASan and UBSan, in which programs get them too.
bool sanitized();

struct Run {
  Words arguments;  ///< The program's. The first picks the scenario.
  int pes = 2;
  std::uint64_t seed = 1;
  Words options;  ///< Of `shmemlab run`.
  Words environment;
  std::string input;
};

class Program {
 public:
  /// `source` is under tests/programs, unless it is absolute. Its extension picks the driver. Each
  /// pair of source and flags is built once.
  explicit Program(const std::filesystem::path& source, const Words& flags = {"-O1"});

  [[nodiscard]] const std::filesystem::path& path() const { return binary_; }
  [[nodiscard]] Result run(const Run& run) const;
  /// Checks that the run ends with status 0 and no message, under seeds 1 to `seeds`.
  void passes(Run run, std::uint64_t seeds = 5) const;
  /// The different outputs of runs that pass, under seeds 1 to `seeds`.
  [[nodiscard]] std::set<std::string> outputs(Run run, std::uint64_t seeds) const;
  /// "file.c:12" for the line that holds the comment `@marker`.
  [[nodiscard]] std::string line(std::string_view marker) const;

 private:
  std::filesystem::path source_;
  std::filesystem::path binary_;
};

Words lines_of(std::string_view text);
void check_contains(const std::string& text, const Words& parts);
/// Checks the exit status, first line and last line of a finding, and that it holds all `parts`.
void check_finding(const Result& result, std::string_view kind, const Words& parts);

}  // namespace shmemlab::test
