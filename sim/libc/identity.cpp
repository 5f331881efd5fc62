#include "sim/libc/identity.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstring>
#include <string_view>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Linux allows no pid_max above 2^22.
constexpr pid_t first_pid = 5'000'000;

/// In a forked child: its PE's id, and the real id of the job's process.
constinit pid_t parents_id = 0;
constinit pid_t jobs_id = 0;

bool is_id_of_pe(pid_t pid) {
  return the_job != nullptr && pid >= first_pid && pid - first_pid < this_job().options.pes;
}

bool names_caller(pid_t pid) { return running_task != nullptr && (pid == 0 || pid == getpid()); }

/// Empty if the run has no machine that gives it nodes.
std::string own_host_name() {
  if (running_task == nullptr || !this_job().options.cluster) return {};
  return fmt::format("node{}", this_process().rank / this_job().options.pes_per_node());
}

}  // namespace

pid_t id_of(const Process& process) { return first_pid + process.rank; }

Process* pe_with_id(pid_t pid) {
  return running_task != nullptr && is_id_of_pe(pid) ? &this_job().process(pid - first_pid)
                                                     : nullptr;
}

pid_t id_in_system(pid_t pid) { return jobs_id != 0 && is_id_of_pe(pid) ? jobs_id : pid; }

void note_parent_of_child() {
  parents_id = getpid();
  jobs_id = SHMEMLAB_SYSTEM(getppid)();
}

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
  return running_task == nullptr ? SHMEMLAB_SYSTEM(getpid)() : id_of(this_process());
}

SHMEMLAB_EXPORT pid_t getppid() noexcept {
  const pid_t real = SHMEMLAB_SYSTEM(getppid)();
  return real == jobs_id && real != 0 ? parents_id : real;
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

SHMEMLAB_EXPORT int sched_getaffinity(pid_t pid, std::size_t bytes, cpu_set_t* set) noexcept {
  if (!names_caller(pid)) return SHMEMLAB_SYSTEM(sched_getaffinity)(pid, bytes, set);
  const int error = pthread_getaffinity_np(pthread_self(), bytes, set);
  return error == 0 ? 0 : fail_with(error);
}

SHMEMLAB_EXPORT int sched_setaffinity(pid_t pid, std::size_t bytes, const cpu_set_t* set) noexcept {
  if (!names_caller(pid)) return SHMEMLAB_SYSTEM(sched_setaffinity)(pid, bytes, set);
  const int error = pthread_setaffinity_np(pthread_self(), bytes, set);
  return error == 0 ? 0 : fail_with(error);
}

// The real answer differs from run to run.
SHMEMLAB_EXPORT int sched_getcpu() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(sched_getcpu)() : 0;
}
