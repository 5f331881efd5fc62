// A PE's interval timers, which run on virtual time, and its handlers for their three signals.
//
// A timer that is set has a thread in its PE, which sleeps until it is due. The handler is called,
// not raised: the system would block the signal for all PEs while one is in its handler.
#pragma once

#include "sim/runtime/task.hpp"
#include "sim/runtime/time.hpp"

namespace shmemlab::sim::libc {

/// Blocks until the deadline. Returns true, after running its handler, if an alarm comes first.
bool block_until_alarm(const Wait& wait, Time deadline);

}  // namespace shmemlab::sim::libc
