#include "tools/command/job_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "sim/launch/scripts.hpp"
#include "sim/startup/python.h"
#include "src/settings/settings.hpp"
#include "tools/common/elf_file.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;

/// What a word of the command names.
enum class Starter : std::uint8_t { other, program, python, script };

std::optional<fs::path> find_program(const std::string& name) {
  std::optional<fs::path> file = find_executable(name);
  // As mpirun does, look in the current folder too.
  return file || name.empty() ? file : find_executable("./" + name);
}

Starter starter_named(const std::string& word) {
  const std::optional<fs::path> file = find_program(word);
  std::error_code ignored;
  if (!file || !is_regular_file(*file, ignored)) return Starter::other;
  if (linked_for_emulator(*file) && is_dynamic_executable(*file)) return Starter::program;
  const auto is_named = [&](std::initializer_list<const char*> names) {
    return std::ranges::count(names, file->filename()) != 0;
  };
  // These tools watch the whole job, and only happen to be scripts.
  if (is_named({"valgrind", "heaptrack"})) return Starter::other;
  const std::string start = read_start(*file, 256).value_or("");
  const std::string first_line = start.substr(0, start.find('\n'));
  if (first_line.starts_with("#!"))
    return first_line.find("python") != std::string::npos ? Starter::python : Starter::script;
  if (sim::is_python(*file)) return Starter::python;
  return is_named({"sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish"}) ? Starter::script
                                                                               : Starter::other;
}

void put_first(const char* variable, const std::string& entry) {
  const char* rest = std::getenv(variable);
  setenv(variable, (rest != nullptr && *rest != '\0' ? entry + ":" + rest : entry).c_str(), 1);
}

void preload_python_starter() {
  const fs::path starter = own_file(SHMEMLAB_PYTHON_STARTER);
  // The loader splits LD_PRELOAD at spaces.
  const bool has_space = starter.string().find(' ') != std::string::npos;
  if (has_space) put_first("LD_LIBRARY_PATH", starter.parent_path());
  put_first("LD_PRELOAD", has_space ? starter.filename() : starter);
}

}  // namespace

JobCommand locate_job(const Words& words) {
  const std::optional<fs::path> file = find_program(words.front());
  if (!file) throw UsageError(fmt::format("there is no program '{}'", words.front()));
  // A tool such as env or gdb may come first.
  Starter first = Starter::other;
  auto word = words.begin();
  while (first == Starter::other && word != words.end()) first = starter_named(*word++);
  if (first == Starter::other) {
    throw UsageError(
        fmt::format("'{}' is not a program for the emulator, or Python; build it with "
                    "shmemlab-cc, shmemlab-c++ or shmemlab-hipcc",
                    words.front()));
  }
  if (first == Starter::program) return {.executable = *file, .words = words, .is_direct = true};
  // Python that is given a program for the emulator only starts it.
  const bool has_program = std::any_of(word, words.end(), [](const std::string& later) {
    return starter_named(later) == Starter::program;
  });
  if (!has_program) preload_python_starter();
  return {*file, words, first == Starter::script || has_program};
}

}  // namespace shmemlab::tools
