#include "sim/libc/children.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <ranges>
#include <vector>

#include "sim/image/modules.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

SHMEMLAB_EXPORT int __register_atfork(void (*prepare)(), void (*in_parent)(), void (*in_child)(),
                                      void* module);

namespace shmemlab::sim::libc {
namespace {

struct Child {
  pid_t id;
  Process* parent;
  std::FILE* stream = nullptr;  ///< From popen.
  bool was_signalled = false;
};

/// Oldest first.
std::vector<Child>& children() {
  static constinit std::vector<Child>* all = nullptr;
  if (all == nullptr) all = new std::vector<Child>;
  return *all;
}

struct ForkHandlers {
  void (*prepare)();
  void (*in_parent)();
  void (*in_child)();
};

/// The system's waitid, which can also give the child's use of resources.
int look_at_child(pid_t id, siginfo_t& info, int options, rusage* usage = nullptr) {
  info = {};
  return static_cast<int>(syscall(SYS_waitid, P_PID, id, &info, options | WNOHANG, usage));
}

std::optional<siginfo_t> end_of(const Child& child) {
  siginfo_t info{};
  const int error = errno;
  const bool runs = look_at_child(child.id, info, WEXITED | WNOWAIT) == 0 && info.si_pid == 0;
  errno = error;
  return runs ? std::nullopt : std::optional(info);
}

void adopt_child(pid_t id) {
  children().push_back({id, &this_process()});
  note_new_child();
}

/// As waitid. `matches` picks among the running PE's children.
int await_child(const char* call, FunctionRef<bool(pid_t)> matches, siginfo_t& info, int options,
                rusage* usage) {
  int error = 0;
  bool owes_signal = false;
  const auto is_over = [&] {
    error = ECHILD;
    for (auto child = children().begin(); child != children().end(); ++child) {
      if (child->parent != &this_process() || !matches(child->id)) continue;
      if (look_at_child(child->id, info, options, usage) != 0) {
        if (errno != ECHILD) return (error = errno) != 0;
        continue;
      }
      error = 0;
      if (info.si_pid == 0) continue;
      const bool has_ended =
          info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
      if (has_ended && (options & WNOWAIT) == 0) {
        owes_signal = !child->was_signalled;
        children().erase(child);
      }
      return true;
    }
    return error != 0;
  };
  info = {};
  const SystemWaitEnd end =
      wait_for_system({.call = call,
                       .what = [] { return std::string("waiting for a child"); },
                       .is_over = is_over,
                       .peer = [] { return Peer::outside; },
                       .timeout = (options & WNOHANG) != 0 ? Time::zero() : never,
                       .restarts = true});
  if (end == SystemWaitEnd::interrupted) error = EINTR;
  if (owes_signal) signal_pe(this_process(), info);
  return error == 0 ? 0 : fail_with(error);
}

/// `id` is as for waitpid.
bool is_named_by(pid_t child, pid_t id) {
  return id == -1 || id == child || (id <= 0 && getpgid(child) == (id == 0 ? getpgrp() : -id));
}

int wait_status_of(const siginfo_t& info) {
  switch (info.si_code) {
    case CLD_EXITED: return W_EXITCODE(info.si_status, 0);
    case CLD_KILLED: return info.si_status;
    case CLD_DUMPED: return info.si_status | WCOREFLAG;
    case CLD_CONTINUED: return __W_CONTINUED;
    default: return W_STOPCODE(info.si_status);
  }
}

pid_t wait_by_id(const char* call, pid_t id, int* status, int options, rusage* usage) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(wait4)(id, status, options, usage);
  siginfo_t info{};
  const auto matches = [&](pid_t child) { return is_named_by(child, id); };
  // A process that ignores SIGCHLD gets no status, and waits until it has no child left.
  do {
    if (await_child(call, matches, info, options | WEXITED, usage) != 0) return -1;
  } while (info.si_pid != 0 && ignores_signal(SIGCHLD));
  if (status != nullptr && info.si_pid != 0) *status = wait_status_of(info);
  return info.si_pid;
}

int wait_for_shell(const char* call, pid_t id) {
  int status = 0;
  while (wait_by_id(call, id, &status, 0, nullptr) < 0)
    if (errno != EINTR) return -1;
  return status;
}

/// `spawn` is posix_spawn or its like, and returns an error number.
int spawn_child(pid_t* given, FunctionRef<int(pid_t*)> spawn) {
  if (running_task == nullptr) return spawn(given);
  std::vector<int> hidden;
  for_each_foreign_channel([&](int descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0)
      fcntl(hidden.emplace_back(descriptor), F_SETFD, FD_CLOEXEC);
  });
  pid_t id = 0;
  const int error = spawn(&id);
  for (const int descriptor : hidden) fcntl(descriptor, F_SETFD, 0);
  if (error != 0) return error;
  adopt_child(id);
  if (given != nullptr) *given = id;
  return 0;
}

int spawn_shell(pid_t& id, const char* command, const posix_spawn_file_actions_t* actions) {
  const std::array<const char*, 4> words{"sh", "-c", command, nullptr};
  return posix_spawn(&id, "/bin/sh", actions, nullptr, const_cast<char**>(words.data()), environ);
}

}  // namespace

bool has_running_children() {
  return std::ranges::any_of(children(), [](const Child& child) { return !end_of(child); });
}

Process* parent_of(pid_t child) {
  const auto found = std::ranges::find(children(), child, &Child::id);
  return found != children().end() && !found->parent->exited ? found->parent : nullptr;
}

void signal_parents_of_ended_children() {
  for (Child& child : children()) {
    std::optional<siginfo_t> end = child.was_signalled ? std::nullopt : end_of(child);
    if (!end) continue;
    child.was_signalled = true;
    end->si_signo = SIGCHLD;
    if (!child.parent->exited) signal_pe(*child.parent, *end);
  }
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

// `pthread_atfork` is linked into each module, and calls this.
int __register_atfork(void (*prepare)(), void (*in_parent)(), void (*in_child)(), void* module) {
  if (running_task == nullptr ||
      !std::ranges::any_of(std::array{prepare, in_parent, in_child}, [](auto* handler) {
        return is_program_code(reinterpret_cast<const void*>(handler));
      }))
    return SHMEMLAB_SYSTEM(__register_atfork)(prepare, in_parent, in_child, module);
  PerProcess<std::vector<ForkHandlers>>::current().push_back({prepare, in_parent, in_child});
  return 0;
}

SHMEMLAB_EXPORT pid_t fork() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(fork)();
  const std::vector<ForkHandlers> handlers = PerProcess<std::vector<ForkHandlers>>::current();
  for (const ForkHandlers& each : std::views::reverse(handlers))
    if (each.prepare != nullptr) each.prepare();
  const pid_t id = SHMEMLAB_SYSTEM(fork)();
  const int error = errno;
  if (id > 0) adopt_child(id);
  for (const ForkHandlers& each : handlers)
    if (const auto handler = id == 0 ? each.in_child : each.in_parent) handler();
  errno = error;
  return id;
}

// The child of a real vfork would share the scheduler with its parent.
SHMEMLAB_EXPORT pid_t vfork() noexcept { return fork(); }

#define SPAWN(name) \
  SHMEMLAB_EXPORT int name(pid_t* id, const char* file, const posix_spawn_file_actions_t* actions, \
                           const posix_spawnattr_t* attributes, char* const arguments[], \
                           char* const environment[]) { \
    return spawn_child(id, [&](pid_t* started) { \
      return SHMEMLAB_SYSTEM_VERSION(name, "GLIBC_2.15")(started, file, actions, attributes, \
                                                         arguments, environment); \
    }); \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

SHMEMLAB_EXPORT pid_t wait4(pid_t id, int* status, int options, rusage* usage) noexcept {
  return wait_by_id(__func__, id, status, options, usage);
}

SHMEMLAB_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait_by_id(__func__, -1, status, options, usage);
}

SHMEMLAB_EXPORT pid_t waitpid(pid_t id, int* status, int options) {
  return wait_by_id(__func__, id, status, options, nullptr);
}

SHMEMLAB_EXPORT pid_t wait(int* status) { return wait_by_id(__func__, -1, status, 0, nullptr); }

SHMEMLAB_EXPORT int waitid(idtype_t kind, id_t id, siginfo_t* given, int options) {
  if (running_task == nullptr || (kind != P_ALL && kind != P_PID && kind != P_PGID))
    return SHMEMLAB_SYSTEM(waitid)(kind, id, given, options);
  const auto named = kind == P_ALL   ? -1
                     : kind == P_PID ? static_cast<pid_t>(id)
                                     : -static_cast<pid_t>(id);
  siginfo_t info{};
  const int result = await_child(
      __func__, [&](pid_t child) { return is_named_by(child, named); }, info, options, nullptr);
  if (given != nullptr) *given = info;
  return result;
}

SHMEMLAB_EXPORT int system(const char* command) {
  if (running_task == nullptr || command == nullptr) return SHMEMLAB_SYSTEM(system)(command);
  pid_t id = 0;
  if (spawn_shell(id, command, nullptr) != 0) return W_EXITCODE(127, 0);
  return wait_for_shell(__func__, id);
}

SHMEMLAB_EXPORT std::FILE* popen(const char* command, const char* mode) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(popen)(command, mode);
  const bool reads = *mode == 'r';
  std::array<int, 2> ends{};
  errno = EINVAL;
  if ((!reads && *mode != 'w') || pipe2(ends.data(), O_CLOEXEC) != 0) return nullptr;
  const auto [ours, theirs] = reads ? ends : std::array{ends[1], ends[0]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs, reads ? STDOUT_FILENO : STDIN_FILENO);
  pid_t id = 0;
  const int error = spawn_shell(id, command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  close(theirs);
  if (error == 0) return children().back().stream = fdopen(ours, reads ? "r" : "w");
  close(ours);
  errno = error;
  return nullptr;
}

SHMEMLAB_EXPORT int pclose(std::FILE* stream) {
  const auto child = std::ranges::find(children(), stream, &Child::stream);
  if (child == children().end()) return SHMEMLAB_SYSTEM(pclose)(stream);
  const pid_t id = child->id;
  child->stream = nullptr;
  std::fclose(stream);
  return wait_for_shell(__func__, id);
}
