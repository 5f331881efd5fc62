// Each PE's own signal handlers and pending signals, and each thread's mask.
//
// Handlers are called, not raised: the system knows only one process, and would block a signal for
// all PEs while one is in its handler. Those of crashes are in crash_handlers.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/engine/process.hpp"
#include "sim/libc/signal_actions.hpp"

namespace shmemlab::sim::libc {

/// Bit 0 is for signal 1.
using SignalSet = std::uint64_t;
constexpr SignalSet bit_of(int signal) { return SignalSet{1} << static_cast<unsigned>(signal - 1); }

// For the running thread.

void set_action(int signal, const SignalAction* action, SignalAction* old);
[[nodiscard]] bool ignores_signal(int signal);
/// Runs the handlers of the pending signals that the new mask lets through, and returns whether
/// there was one.
bool set_blocked_signals(SignalSet mask);
[[nodiscard]] SignalSet pending_signals();
/// Takes one of these, if it is pending, without running its handler.
std::optional<siginfo_t> take_signal(SignalSet wanted);
/// It is about to jump out of its handlers, and get back the mask from before them.
void leave_handlers();
/// Gives a forked child's real process what the thread had.
void hand_signals_to_child();

/// The signal is for that thread, or else for any of the PE's that does not block it. The default
/// action of one that would end a process stops the job.
void signal_pe(Process& process, const siginfo_t& info, Task* thread = nullptr);

enum class WaitEnd : std::uint8_t {
  woken,
  timed_out,
  interrupted,  ///< A handler has run.
  restartable,  ///< The same, and it has SA_RESTART.
};
/// As Scheduler::block. It also ends for a signal, and wakes for one of `awaited` that is blocked.
/// A thread that is cancelled times out.
WaitEnd block_interruptibly(const Wait& wait, Time deadline, SignalSet awaited = 0);

/// For a handler of the real process: notes a signal from outside, and asks the scheduler to stop.
/// Returns false if no PE has a handler for it.
bool note_outside_signal(const siginfo_t& info);
/// Between two runs of the scheduler: sends those on to the PEs. Returns whether there was one.
bool forward_outside_signals();

}  // namespace shmemlab::sim::libc
