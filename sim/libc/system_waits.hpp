// Waits for something that the system keeps, such as a pipe, a lock or a child. Such a wait holds
// up only its caller.
#pragma once

#include <poll.h>

#include <cstdint>
#include <span>
#include <string>

#include "sim/libc/pe_signals.hpp"

namespace shmemlab::sim::libc {

/// Who can end a wait. A later one outranks an earlier one.
enum class Peer : std::uint8_t {
  job,      ///< Only a PE. The wait is deterministic, and is a deadlock if no PE can go on.
  unknown,  ///< Probably a PE. Other processes get SHMEMLAB_OUTSIDE_WAIT before a deadlock's
            ///< report.
  outside,  ///< Another process. Virtual time then passes no faster than real time.
};

/// For a wait that any process could end.
Peer peer_of_anyone();

struct SystemWait {
  const char* call;
  FunctionRef<std::string()> what;
  FunctionRef<bool()> is_over;  ///< It is not called again once it has said so.
  FunctionRef<Peer()> peer;
  std::span<pollfd> descriptors;  ///< If there are any, the wait cannot end while none is ready.
  Time timeout = never;
  bool restarts = false;  ///< It goes on after a handler that has SA_RESTART.
  SignalSet signals = 0;  ///< Blocked signals that may end it.
};

enum class SystemWaitEnd : std::uint8_t { over, timed_out, interrupted };

/// A time-out of zero only looks, but lets the others run if it finds nothing.
SystemWaitEnd wait_for_system(const SystemWait& wait);

/// A PE has done something that may end such a wait.
void recheck_system_waits();

/// Whether some wait's peer is unknown.
bool may_await_other_process();
/// When no PE can go on: gives other processes a moment. Returns false if there is no hope left.
bool give_other_processes_time();

}  // namespace shmemlab::sim::libc
