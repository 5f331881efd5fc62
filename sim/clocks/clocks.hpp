// The system's clocks, as views of the scheduler's time.
#pragma once

#include <sys/time.h>

#include <ctime>

#include "sim/timing/time.hpp"

namespace shmemlab::sim::libc {

/// When `clock` will show `moment`. It may be in the past.
Time virtual_deadline(clockid_t clock, const timespec& moment);

/// Too long a duration becomes the longest that can be waited.
Time to_duration(const timespec& duration);
Time to_duration(const timeval& duration);
timespec to_timespec(Time duration);
timeval to_timeval(Time duration);

/// Whether its nanoseconds are in range and it is not negative.
bool is_valid(const timespec& duration);

}  // namespace shmemlab::sim::libc
