// The system calls that libraries make through `syscall`. The C++ library builds
// futures, latches, barriers, semaphores and atomic waits on futexes.

#include <linux/futex.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>

#include "sim/clocks/clocks.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/wait_queue.hpp"
#include "src/backend/misuse.hpp"

using namespace shmemlab;
using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

namespace {

using Arguments = std::array<long, 6>;

std::optional<Time> deadline_after(const timespec* delay) {
  if (delay == nullptr) return never;
  if (!libc::is_valid(*delay)) return std::nullopt;
  return later(scheduler().now(), libc::to_duration(*delay));
}

long wait_while(const Call& call, const int* word, int value, std::optional<Time> deadline) {
  if (!deadline) return -EINVAL;
  count_read(call.name, word, sizeof *word);
  if (*word != value) return -EAGAIN;
  const auto what = [&] {
    return fmt::format("waiting for a notification on the futex {}", name_object(word));
  };
  return wait_at(word, {call.name, what}, {*deadline}) == WakeReason::woken ? 0 : -ETIMEDOUT;
}

long notify(const Call& call, const int* word, std::size_t most) {
  const std::size_t woken = wake(word, most);
  after_signal(call.name, woken);
  return static_cast<long>(woken);
}

/// Returns minus the error number. Users of a futex must bear being woken for nothing, so waking
/// all stands in for a requeue and for a wake by mask.
long futex(const Call& call, const Arguments& arguments) {
  const auto* word = reinterpret_cast<const int*>(arguments[0]);
  const auto operation = static_cast<int>(arguments[1]);
  const auto value = static_cast<int>(arguments[2]);
  const auto* time = reinterpret_cast<const timespec*>(arguments[3]);
  const auto last = static_cast<int>(arguments[5]);
  const auto most = static_cast<std::size_t>(std::max(value, 1));
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  if (word == nullptr) return -EFAULT;
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT: return wait_while(call, word, value, deadline_after(time));
    case FUTEX_WAIT_BITSET: return wait_while(call, word, value, deadline_of(clock, time));
    case FUTEX_WAKE: return notify(call, word, most);
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE: return notify(call, word, SIZE_MAX);
    case FUTEX_CMP_REQUEUE: return *word == last ? notify(call, word, SIZE_MAX) : -EAGAIN;
    default:
      fatal_misuse(call, Rule::unsupported, "futex operation {} is not emulated",
                   operation & FUTEX_CMD_MASK);
  }
}

pid_t thread_id() { return running_task->number == 0 ? getpid() : this_thread().id; }

/// Reads six arguments, as the system's own does, however many the caller has passed.
[[gnu::no_sanitize_address]] Arguments read_arguments(va_list list) {
  Arguments arguments{};
  for (long& argument : arguments) argument = va_arg(list, long);
  return arguments;
}

}  // namespace

SHMEMLAB_EXPORT long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  const Arguments arguments = read_arguments(list);
  va_end(list);
  if (running_task != nullptr && number == SYS_gettid) return thread_id();
  if (running_task != nullptr && number == SYS_getrandom)
    return getrandom(reinterpret_cast<void*>(arguments[0]), static_cast<std::size_t>(arguments[1]),
                     0);
  if (running_task == nullptr || number != SYS_futex) {
    const auto [a, b, c, d, e, f] = arguments;
    return SHMEMLAB_SYSTEM(syscall)(number, a, b, c, d, e, f);
  }
  const long result = futex({"futex", __builtin_return_address(0)}, arguments);
  return result < 0 ? libc::fail_with(static_cast<int>(-result)) : result;
}

SHMEMLAB_EXPORT pid_t gettid() noexcept {
  return running_task == nullptr ? SHMEMLAB_SYSTEM(gettid)() : thread_id();
}
