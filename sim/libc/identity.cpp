#include "sim/libc/identity.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <string_view>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Linux allows no pid_max above 2^22.
constexpr pid_t first_pid = 5'000'000;

bool names_a_pe(pid_t pid) {
  return running_task != nullptr && pid >= first_pid && pid - first_pid < this_job().options.pes;
}

/// For calls in which zero means the caller.
pid_t real_pid(pid_t pid) { return names_a_pe(pid) ? 0 : pid; }

/// Empty if the run has no machine that gives it nodes.
std::string own_host_name() {
  if (running_task == nullptr || !this_job().options.cluster) return {};
  return fmt::format("node{}", this_process().rank / this_job().options.pes_per_node());
}

}  // namespace

const char* real_path(const char* path, std::string& storage) {
  const std::string_view given(path);
  if (!given.starts_with("/proc/")) return path;
  const std::string own = fmt::format("/proc/{}/", getpid());
  if (!given.starts_with(own)) return path;
  storage = fmt::format("/proc/self/{}", given.substr(own.size()));
  return storage.c_str();
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT pid_t getpid() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(getpid)() : first_pid + this_process().rank;
}

SHMEMLAB_EXPORT int gethostname(char* name, std::size_t capacity) noexcept {
  const std::string own = own_host_name();
  if (own.empty()) return SHMEMLAB_SYSTEM(gethostname)(name, capacity);
  std::memcpy(name, own.c_str(), std::min(own.size() + 1, capacity));
  return own.size() < capacity ? 0 : fail_with(ENAMETOOLONG);
}

SHMEMLAB_EXPORT int uname(utsname* names) noexcept {
  const int result = SHMEMLAB_SYSTEM(uname)(names);
  if (const std::string own = own_host_name(); result == 0 && !own.empty())
    std::memcpy(names->nodename, own.c_str(), own.size() + 1);
  return result;
}

SHMEMLAB_EXPORT int kill(pid_t pid, int signal) noexcept {
  if (!names_a_pe(pid)) return SHMEMLAB_SYSTEM(kill)(pid, signal);
  if (pid == getpid()) return raise(signal);
  if (this_job().process(pid - first_pid).exited) return fail_with(ESRCH);
  if (signal == 0) return 0;
  fatal_misuse(SHMEMLAB_THIS_CALL(), shmemlab::Rule::unsupported,
               "a PE cannot send a signal to another, here PE {}", pid - first_pid);
}

SHMEMLAB_EXPORT int sched_getaffinity(pid_t pid, std::size_t bytes, cpu_set_t* set) noexcept {
  return SHMEMLAB_SYSTEM(sched_getaffinity)(real_pid(pid), bytes, set);
}

SHMEMLAB_EXPORT int sched_setaffinity(pid_t pid, std::size_t bytes, const cpu_set_t* set) noexcept {
  return SHMEMLAB_SYSTEM(sched_setaffinity)(real_pid(pid), bytes, set);
}

// The real answer differs from run to run.
SHMEMLAB_EXPORT int sched_getcpu() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(sched_getcpu)() : 0;
}
