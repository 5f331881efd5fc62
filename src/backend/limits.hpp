// The limits at which the real backends change how they move data. The model of a machine follows
// them.
#pragma once

#include <chrono>
#include <cstddef>

#include "src/support/bits.hpp"

namespace shmemlab::limits {

/// A transfer up to this size follows earlier messages as one, so that they keep their order.
inline constexpr std::size_t longest_to_gather = 4 * kib;
/// A kernel's threads copy a put up to this size into the queue, if each has no more than a KiB.
inline constexpr std::size_t longest_copy = 32 * kib;
/// From this length on, a copy engine is faster than the service kernel.
inline constexpr std::size_t least_for_engine = 32 * kib;
// The service kernel waits for work for as long as it has been there, within these bounds.
inline constexpr std::chrono::nanoseconds least_idleness = std::chrono::microseconds(40);
inline constexpr std::chrono::nanoseconds most_idleness = std::chrono::microseconds(200);
/// It then leaves, and is launched again if more work comes.
inline constexpr std::chrono::nanoseconds longest_stay = std::chrono::milliseconds(2);
/// A host's thread that has had nothing to do for this long begins to sleep.
inline constexpr std::chrono::nanoseconds busy_time = std::chrono::microseconds(400);

}  // namespace shmemlab::limits
