#include "sim/launch/scripts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "sim/launch/messages.hpp"
#include "sim/startup/python.h"
#include "src/settings/settings.hpp"

namespace shmemlab::sim {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

/// What a PE starts is an ordinary process.
void stop_preloading() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded == nullptr || std::strstr(preloaded, "libshmemlab_python_") == nullptr) return;
  std::string rest;
  std::istringstream list(preloaded);
  for (std::string entry; std::getline(list, entry, ':');) {
    if (!fs::path(entry).filename().string().starts_with("libshmemlab_"))
      rest += (rest.empty() ? "" : ":") + entry;
  }
  rest.empty() ? unsetenv("LD_PRELOAD") : setenv("LD_PRELOAD", rest.c_str(), 1);
}

/// The descriptors above the standard ones that this process has inherited, with their files.
std::string describe_other_files() {
  std::string text;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0)
      text += fmt::format("{} ({}) ", number, read_symlink(entry, ignored).string());
  }
  return text;
}

/// The words are the umask, the other files, the number of arguments, those, and the environment.
[[noreturn]] void lend_to_leader(const Descriptor& connection, const Strings& arguments) {
  Strings words{std::to_string(umask(0)), describe_other_files(), std::to_string(arguments.size())};
  words.insert(words.end(), arguments.begin(), arguments.end());
  for (char** entry = environ; *entry != nullptr; ++entry) words.emplace_back(*entry);
  const int nothing = open("/dev/null", O_RDWR);
  std::array files{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, open(".", O_PATH)};
  for (int& file : files) {
    if (file == connection.get() || fcntl(file, F_GETFD) < 0) file = nothing;
  }
  send_message(connection, Message::Kind::start, words, files);
  const std::optional<Message> end = receive_message(connection);
  _exit(end ? std::stoi(end->words.at(0)) : usage_exit_status);
}

Descriptor unless_same(Descriptor file, int own) {
  struct stat theirs{};
  struct stat ours{};
  const bool same = fstat(file.get(), &theirs) == 0 &&
                    fstatat(own, "", &ours, AT_EMPTY_PATH) == 0 && theirs.st_dev == ours.st_dev &&
                    theirs.st_ino == ours.st_ino;
  return same ? Descriptor() : std::move(file);
}

ScriptedPe receive_pe(const Descriptor& launcher, std::size_t rank, const std::string& own_files) {
  std::optional<Message> peer = receive_message(launcher);
  std::optional<Message> start =
      peer && !peer->files.empty() ? receive_message(peer->files.front()) : std::nullopt;
  if (!start || start->files.size() != 4)
    throw UsageError(
        fmt::format("the process that PE {}'s script started cannot be reached", rank));
  const Strings& words = start->words;
  if (words.at(1) != own_files) {
    throw UsageError(fmt::format(
        "descriptors above 2 must be the same on all PEs, but the script has given PE 0: {}and PE "
        "{}: {}",
        own_files.empty() ? "none " : own_files, rank, words[1].empty() ? "none" : words[1]));
  }
  const auto environment = words.begin() + 3 + std::stoi(words.at(2));
  ScriptedPe pe{.arguments = {words.begin() + 3, environment},
                .environment = {environment, words.end()},
                .file_mask = static_cast<mode_t>(std::stoul(words[0])),
                .directory = unless_same(std::move(start->files.back()), AT_FDCWD),
                .connection = std::move(peer->files.front())};
  for (std::size_t i = 0; i < pe.standard_files.size(); ++i)
    pe.standard_files.at(i) = unless_same(std::move(start->files[i]), static_cast<int>(i));
  return pe;
}

ScriptedStart lead(const Descriptor& launcher, Strings command) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  const std::string own_files = describe_other_files();
  ScriptedStart start{std::move(command)};
  for (std::size_t rank = 1; rank < settings::pes.value(); ++rank)
    start.pes.push_back(receive_pe(launcher, rank, own_files));
  return start;
}

[[noreturn]] void go_alone(const fs::path& executable, Strings arguments) {
  unsetenv(settings::pes.name);
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  execv(executable.c_str(), words.data());
  throw UsageError(fmt::format("cannot run '{}': {}", executable.string(), std::strerror(errno)));
}

}  // namespace

void ScriptedPe::end(int status) const {
  send_message(connection, Message::Kind::end, {std::to_string(status)});
}

ScriptedStart join_scripts(const Strings& arguments) {
  stop_preloading();
  const char* variable = std::getenv(launcher_socket_variable);
  if (variable == nullptr) return {};
  const std::string place = variable;
  unsetenv(launcher_socket_variable);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::size_t colon = place.find(':');
  const Descriptor launcher = connect_to_launcher(place.substr(colon + 1));
  const fs::path executable = fs::read_symlink("/proc/self/exe");
  send_message(launcher, Message::Kind::hello, {place.substr(0, colon), executable});
  std::optional<Message> answer = receive_message(launcher);
  if (!answer) throw UsageError("the shmemlab command that started this script cannot be reached");
  if (answer->kind == Message::Kind::lead) return lead(launcher, std::move(answer->words));
  if (answer->kind == Message::Kind::follow) lend_to_leader(launcher, arguments);
  if (answer->kind == Message::Kind::go_alone) go_alone(executable, arguments);
  _exit(usage_exit_status);
}

bool is_python(const std::string& path) {
  std::error_code ignored;
  return shmemlab_names_python(fs::canonical(path, ignored).c_str()) != 0;
}

}  // namespace shmemlab::sim
