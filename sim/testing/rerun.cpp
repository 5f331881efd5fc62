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

#include "sim/machine/emulated_job.hpp"
#include "src/findings/inbox.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::sim::testing {
namespace {

namespace fs = std::filesystem;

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
pid_t start_job(std::vector<std::string> words, test::detail::Case current, int output,
                const FindingInbox& inbox) {
  words.insert(words.begin(), shmemlab_command());
  words.push_back(fs::read_symlink("/proc/self/exe"));
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  add_kept(arguments, this_job().program.argv + 1, current);
  for (std::string& word : current.added_arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string inbox_entry = fmt::format("{}={}", inbox_variable, inbox.path());
  std::vector<char*> environment{inbox_entry.data()};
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

}  // namespace

Rerun rerun(std::vector<std::string> words, const test::detail::Case& current) {
  const OutsideEmulation outside;
  FindingInbox inbox;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("pipe");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lines(fdopen(ends[0], "r"), std::fclose);
  const pid_t child = start_job(std::move(words), current, ends[1], inbox);

  Rerun run;
  constexpr std::size_t most_output = 64 * kib;
  std::array<char, 16 * kib> line{};
  while (std::fgets(line.data(), line.size(), lines.get()) != nullptr) {
    if (run.output.size() > most_output) run.output.replace(0, most_output / 2, "[...]");
    run.output += line.data();
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child) throw_errno("waitpid");
  run.status = shell_status(status);
  run.findings = inbox.take();
  return run;
}

}  // namespace shmemlab::sim::testing
