#include "tests/support/programs.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <regex>

namespace shmemlab::test {
namespace {

namespace fs = std::filesystem;

/// This process's own folder, so that test files can run side by side.
class Scratch {
 public:
  Scratch() { fs::create_directories(root); }
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const fs::path root = fmt::format("{}/tests/scratch/{}", SHMEMLAB_BINARY_DIR, getpid());
};

std::string driver_for(const fs::path& source) {
  if (source.extension() == ".hip") return tool("shmemlab-hipcc");
  return tool(source.extension() == ".c" ? "shmemlab-cc" : "shmemlab-c++");
}

fs::path build(const fs::path& source, const Words& flags) {
  fs::path binary = scratch_folder("program") / source.stem();
  Words command{driver_for(source), source, "-o", binary, "-I", source_path("")};
  if (source.extension() != ".c") command.emplace_back("-std=c++20");
  if (sanitized()) command.emplace_back("-fsanitize=address,undefined");
  command.insert(command.end(), flags.begin(), flags.end());
  const Result result = execute(command);
  INFO(fmt::format("{}\n{}", fmt::join(command, " "), result.err));
  REQUIRE(result.status == 0);
  return binary;
}

std::string describe(const Run& run, const Result& result) {
  return fmt::format("{} -n {} --seed {} {} {}\n{}{}", fmt::join(run.environment, " "), run.pes,
                     run.seed, fmt::join(run.options, " "), fmt::join(run.arguments, " "),
                     result.out.substr(0, 2000), result.err.substr(0, 4000));
}

}  // namespace

std::string tool(std::string_view name) {
  return fmt::format("{}/bin/{}", SHMEMLAB_BINARY_DIR, name);
}

fs::path source_path(std::string_view relative) { return fs::path(SHMEMLAB_SOURCE_DIR) / relative; }

fs::path scratch_folder(std::string_view name) {
  static const Scratch scratch;
  static int count = 0;
  fs::path folder = scratch.root / fmt::format("{}-{}", name, ++count);
  fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

bool sanitized() {
#ifdef SHMEMLAB_SANITIZED
  return true;
#else
  return false;
#endif
}

Program::Program(const fs::path& source, const Words& flags)
    : source_(source_path("tests/programs") / source) {
  static std::map<std::pair<fs::path, Words>, fs::path> built;
  fs::path& binary = built[{source_, flags}];
  if (binary.empty()) binary = build(source_, flags);
  binary_ = binary;
}

Result Program::run(const Run& run) const {
  Words command{tool("shmemlab"),        "run",    "-n",
                std::to_string(run.pes), "--seed", std::to_string(run.seed)};
  command.insert(command.end(), run.options.begin(), run.options.end());
  command.push_back(binary_);
  command.insert(command.end(), run.arguments.begin(), run.arguments.end());
  return execute(command, run.environment, run.input);
}

void Program::passes(Run run, std::uint64_t seeds) const {
  CHECK_FALSE(outputs(std::move(run), seeds).empty());
}

std::set<std::string> Program::outputs(Run run, std::uint64_t seeds) const {
  std::set<std::string> seen;
  for (run.seed = 1; run.seed <= seeds; ++run.seed) {
    const Result result = this->run(run);
    INFO(source_.filename().string(), " ", describe(run, result));
    REQUIRE(result.status == 0);
    REQUIRE(result.err.empty());
    seen.insert(result.out);
  }
  return seen;
}

std::string Program::line(std::string_view marker) const {
  const std::regex pattern(fmt::format("@{}\\b", marker));
  std::ifstream file(source_);
  int number = 1;
  for (std::string text; std::getline(file, text); ++number) {
    if (std::regex_search(text, pattern)) {
      return fmt::format("{}:{}", source_.filename().string(), number);
    }
  }
  throw std::runtime_error(fmt::format("{} has no @{}", source_.string(), marker));
}

Words lines_of(std::string_view text) {
  Words lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

void check_contains(const std::string& text, const Words& parts) {
  for (const std::string& part : parts) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in:\n", text);
  }
}

void check_finding(const Result& result, std::string_view kind, const Words& parts) {
  INFO(result.err);
  CHECK(result.status == 66);
  const std::string opening = fmt::format("\nshmemlab: {}: ", kind);
  check_contains("\n" + result.err, {opening});
  check_contains(result.err, parts);
  REQUIRE_FALSE(result.err.empty());
  check_contains(lines_of(result.err).back(), {"shmemlab run -n ", " --seed "});
}

}  // namespace shmemlab::test
