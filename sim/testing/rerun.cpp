#include "sim/testing/rerun.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "sim/runtime/machine.hpp"

namespace shmemlab::sim::testing {
namespace {

namespace fs = std::filesystem;
using test::Finding;

/// The case may have changed its folder by the time it makes its call.
const char* const first_folder = getcwd(nullptr, 0);

fs::path shmemlab_command() {
  Dl_info library{};
  dladdr(static_cast<const void*>(&first_folder), &library);
  return fs::canonical(library.dli_fname).parent_path().parent_path().parent_path() /
         "bin/shmemlab";
}

void add_kept(std::vector<char*>& kept, char** words, const test::detail::Case& current) {
  for (; words != nullptr && *words != nullptr; ++words) {
    const auto starts_it = [&](const std::string& lead) {
      return std::string_view(*words).starts_with(lead);
    };
    if (std::ranges::none_of(current.dropped, starts_it)) kept.push_back(*words);
  }
}

/// The frameworks' own lines go to standard output, and are left out. The body's are not.
pid_t start_job(std::vector<std::string> words, test::detail::Case current, int output) {
  words.insert(words.begin(), shmemlab_command());
  words.push_back(fs::read_symlink("/proc/self/exe"));
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  add_kept(arguments, machine().program.argv + 1, current);
  for (std::string& word : current.added_arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::vector<char*> environment;
  add_kept(environment, environ, current);
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (first_folder != nullptr) posix_spawn_file_actions_addchdir_np(&actions, first_folder);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  close(output);
  if (error != 0) throw std::system_error(error, std::generic_category(), words.front());
  return child;
}

void take_line(Rerun& run, std::string_view line, std::string_view saying) {
  constexpr std::size_t most_output = 64 * kib;
  if (line == arrival_line) {
    ++run.arrivals;
    return;
  }
  run.failed_check = run.failed_check || line.starts_with(failed_check_lead);
  for (const Finding kind :
       {Finding::race, Finding::deadlock, Finding::misuse, Finding::time_out}) {
    if (line.starts_with(fmt::format("shmemlab: {}: ", name_of(kind)))) run.findings.insert(kind);
  }
  // The command that repeats the run holds the case's name, which is no part of the report.
  const bool reports = !run.findings.empty() && line.find(settings::test_call.name) == line.npos;
  run.says_it = run.says_it || (reports && line.find(saying) != line.npos);
  if (run.output.size() > most_output) run.output.replace(0, most_output / 2, "[...]");
  run.output += line;
}

}  // namespace

const char* name_of(Finding finding) {
  constexpr std::array names{"none", "race", "deadlock", "misuse", "time-out"};
  return names.at(static_cast<std::size_t>(finding));
}

Rerun rerun(std::vector<std::string> words, const test::detail::Case& current,
            std::string_view saying) {
  const OutsideEmulation outside;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "pipe");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lines(fdopen(ends[0], "r"), std::fclose);
  const pid_t child = start_job(std::move(words), current, ends[1]);

  Rerun run;
  std::array<char, 16 * kib> line{};
  while (std::fgets(line.data(), line.size(), lines.get()) != nullptr)
    take_line(run, line.data(), saying);
  int status = 0;
  if (waitpid(child, &status, 0) != child)
    throw std::system_error(errno, std::generic_category(), "waitpid");
  run.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return run;
}

}  // namespace shmemlab::sim::testing
