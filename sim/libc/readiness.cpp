// poll, select and epoll. With no descriptors they are sleeps.

#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "sim/clocks/clocks.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/libc/sleeps.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// The descriptors that an epoll instance watches, or else the descriptor itself.
std::vector<int> watched_through(int descriptor) {
  if (find_own(descriptor) != nullptr) return {descriptor};
  const OutsideEmulation outside;
  if (name_at(descriptor) != "anon_inode:[eventpoll]") return {descriptor};
  std::vector<int> watched;
  std::ifstream listing(fmt::format("/proc/self/fdinfo/{}", descriptor));
  for (std::string word; listing >> word;) {
    if (word == "tfd:") listing >> watched.emplace_back();
  }
  return watched;
}

/// Returns what `look` does once that is not zero, or else zero at the time-out.
int await_any(const char* call, std::span<pollfd> descriptors, Time timeout, const sigset_t* mask,
              FunctionRef<int()> look) {
  const TemporaryMask during_call(mask);
  if (during_call.ran_handler) return fail_with(EINTR);
  if (descriptors.empty()) return sleep_for(call, timeout) == Time::zero() ? 0 : fail_with(EINTR);
  const auto what = [&] {
    return "waiting for " + (descriptors.size() == 1
                                 ? describe_descriptor(descriptors.front().fd)
                                 : fmt::format("one of {} descriptors", descriptors.size()));
  };
  const auto peer = [&] {
    Peer furthest = Peer::job;
    for (const pollfd& each : descriptors) {
      if (each.fd < 0) continue;
      for (const int watched : watched_through(each.fd))
        furthest = std::max(furthest, peer_at(watched));
    }
    return furthest;
  };
  int ready = 0;
  const SystemWaitEnd end = wait_for_system({.call = call,
                                             .what = what,
                                             .is_over = [&] { return (ready = look()) != 0; },
                                             .peer = peer,
                                             .descriptors = descriptors,
                                             .timeout = timeout});
  return end == SystemWaitEnd::interrupted ? fail_with(EINTR) : ready;
}

int poll_pe(const char* call, std::span<pollfd> descriptors, Time timeout, const sigset_t* mask) {
  return await_any(call, descriptors, timeout, mask, [&] {
    return SHMEMLAB_SYSTEM(poll)(descriptors.data(), descriptors.size(), 0);
  });
}

int select_pe(const char* call, int count, std::array<fd_set*, 3> sets, Time timeout,
              const sigset_t* mask) {
  constexpr std::array<short, 3> events{POLLIN, POLLOUT, POLLPRI};
  constexpr std::array<short, 3> outcomes{POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  if (count < 0) return fail_with(EINVAL);
  std::vector<pollfd> descriptors;
  std::vector<std::size_t> set_of;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    for (int number = 0; sets.at(set) != nullptr && number < std::min(count, FD_SETSIZE);
         ++number) {
      if (!FD_ISSET(number, sets.at(set))) continue;
      descriptors.push_back({number, events.at(set), 0});
      set_of.push_back(set);
    }
  }
  if (poll_pe(call, descriptors, timeout, mask) < 0) return -1;
  if (std::ranges::any_of(descriptors,
                          [](const pollfd& each) { return (each.revents & POLLNVAL) != 0; }))
    return fail_with(EBADF);
  int ready = 0;
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    if ((descriptors[i].revents & outcomes.at(set_of[i])) != 0) {
      ++ready;
    } else {
      FD_CLR(descriptors[i].fd, sets.at(set_of[i]));
    }
  }
  return ready;
}

Time timeout_of(int milliseconds) {
  return milliseconds < 0 ? never : Time(std::chrono::milliseconds(milliseconds));
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int poll(pollfd* descriptors, nfds_t count, int milliseconds) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(poll)(descriptors, count, milliseconds);
  return poll_pe(__func__, {descriptors, count}, timeout_of(milliseconds), nullptr);
}

SHMEMLAB_EXPORT int ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout,
                          const sigset_t* mask) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(ppoll)(descriptors, count, timeout, mask);
  if (timeout != nullptr && !is_valid(*timeout)) return fail_with(EINVAL);
  return poll_pe(__func__, {descriptors, count}, timeout != nullptr ? to_duration(*timeout) : never,
                 mask);
}

SHMEMLAB_EXPORT int select(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                           timeval* timeout) {
  if (running_task == nullptr)
    return SHMEMLAB_SYSTEM(select)(count, reads, writes, errors, timeout);
  if (timeout == nullptr)
    return select_pe(__func__, count, {reads, writes, errors}, never, nullptr);
  if (timeout->tv_sec < 0 || timeout->tv_usec < 0) return fail_with(EINVAL);
  const Time deadline = later(scheduler().now(), to_duration(*timeout));
  const int ready =
      select_pe(__func__, count, {reads, writes, errors}, to_duration(*timeout), nullptr);
  *timeout = to_timeval(std::max(deadline - scheduler().now(), Time::zero()));
  return ready;
}

SHMEMLAB_EXPORT int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                            const timespec* timeout, const sigset_t* mask) {
  if (running_task == nullptr)
    return SHMEMLAB_SYSTEM(pselect)(count, reads, writes, errors, timeout, mask);
  if (timeout != nullptr && !is_valid(*timeout)) return fail_with(EINVAL);
  return select_pe(__func__, count, {reads, writes, errors},
                   timeout != nullptr ? to_duration(*timeout) : never, mask);
}

SHMEMLAB_EXPORT int epoll_pwait(int instance, epoll_event* events, int capacity, int milliseconds,
                                const sigset_t* mask) {
  if (running_task == nullptr)
    return SHMEMLAB_SYSTEM(epoll_pwait)(instance, events, capacity, milliseconds, mask);
  pollfd any{instance, POLLIN, 0};
  return await_any("epoll_wait", {&any, 1}, timeout_of(milliseconds), mask, [&] {
    return SHMEMLAB_SYSTEM(epoll_pwait)(instance, events, capacity, 0, nullptr);
  });
}

SHMEMLAB_EXPORT int epoll_wait(int instance, epoll_event* events, int capacity, int milliseconds) {
  return epoll_pwait(instance, events, capacity, milliseconds, nullptr);
}

SHMEMLAB_EXPORT int epoll_ctl(int instance, int operation, int descriptor,
                              epoll_event* event) noexcept {
  if (running_task != nullptr) recheck_system_waits();
  return SHMEMLAB_SYSTEM(epoll_ctl)(instance, operation, descriptor, event);
}
