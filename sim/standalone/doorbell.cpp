#include "sim/standalone/doorbell.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace shmemlab::sim::standalone {
namespace {

/// About what a sleep and its wake-up cost.
constexpr Time eager_time = std::chrono::microseconds(50);

}  // namespace

Time real_time() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::steady_clock::now() - start;
}

void Doorbell::ring() {
  if (state_.exchange(rung) == slept_on) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
}

void Doorbell::wait(Time deadline, bool eager) {
  Time now = real_time();
  if (eager || deadline - now < eager_time) {
    // The thread that will ring may need this very processor.
    const Time end = std::min(deadline, now + eager_time);
    do {
      if (has_rung()) return;
      sched_yield();
    } while ((now = real_time()) < end);
  }
  for (; now < deadline; now = real_time()) {
    std::uint32_t seen = quiet;
    if (!state_.compare_exchange_strong(seen, slept_on) && seen == rung) return;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline - now);
    const timespec delay{seconds.count(), (deadline - now - seconds).count()};
    syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, slept_on, deadline == never ? nullptr : &delay);
  }
}

}  // namespace shmemlab::sim::standalone
