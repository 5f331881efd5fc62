#pragma once

#include <chrono>

namespace shmemlab::sim {

/// Virtual time since the start of the job.
using Time = std::chrono::nanoseconds;

inline constexpr Time never = Time::max();

/// Leaves room above, so that the longest sleep still ends and the clock never overflows.
constexpr Time later(Time start, Time delay) {
  constexpr Time latest = never / 2;
  return delay > latest - start ? std::max(start, latest) : start + delay;
}

}  // namespace shmemlab::sim
