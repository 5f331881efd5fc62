// A program's own handlers of SIGSEGV and its like, which belong to one PE. Test frameworks set and
// restore them around each case, and PEs that shared them would restore each other's.
#pragma once

#include <array>

#include "sim/libc/signal_actions.hpp"

namespace shmemlab::sim::libc {

inline constexpr std::array crash_signals{SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                          SIGABRT, SIGTRAP, SIGSYS};

bool is_crash_signal(int signal);

/// `sigaction` for the running PE. What it leaves to the default is reported by the emulator.
int set_crash_action(int signal, const SignalAction* action, SignalAction* old);

}  // namespace shmemlab::sim::libc
