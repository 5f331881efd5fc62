// A PE's interval timers, which run on virtual time, and its handlers for their three signals.
//
// A timer that is set has a thread in its PE, which sleeps until it is due. The handler is called,
// not raised: the system would block the signal for all PEs while one is in its handler.
#pragma once

#include "sim/engine/task.hpp"
#include "sim/libc/signal_actions.hpp"
#include "sim/timing/time.hpp"

namespace shmemlab::sim::libc {

/// The running PE's action for the signal. Null if no PE is running, or the signal is not a
/// timer's.
SignalAction* alarm_action(int signal);
/// Carries out that action, which must exist. The default one stops the job.
void deliver_alarm(int signal);

/// Blocks until the deadline. Returns true, after running its handler, if an alarm comes first.
bool block_until_alarm(const Wait& wait, Time deadline);

}  // namespace shmemlab::sim::libc
