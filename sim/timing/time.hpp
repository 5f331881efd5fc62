#pragma once

#include <algorithm>
#include <chrono>

namespace shmemlab::sim {

/// Virtual time since the start of the job.
using Time = std::chrono::nanoseconds;

/// For costs, which may be a part of a nanosecond.
using FineTime = std::chrono::duration<double, std::nano>;

inline constexpr Time never = Time::max();
/// The least time between two reads of the clock: coarse enough that gettimeofday, too, differs
/// each time.
inline constexpr Time clock_tick = std::chrono::microseconds(1);

/// Leaves room above, so that the longest sleep still ends and the clock never overflows.
constexpr Time later(Time start, Time delay) {
  constexpr Time latest = never / 2;
  return delay > latest - start ? std::max(start, latest) : start + delay;
}

/// Rounds down, to no more than later() gives.
constexpr Time whole(FineTime moment) {
  return moment < never / 2 ? std::chrono::duration_cast<Time>(moment) : never / 2;
}

}  // namespace shmemlab::sim
