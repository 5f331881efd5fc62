// Looks at a running job from a timer: it tells how a long run is getting on, and ends one that is
// about to run out of memory. It changes nothing that the program can see.
#pragma once

#include <string>

#include "sim/launch/options.hpp"

namespace shmemlab::sim {

/// Throws a UsageError if the PEs alone would not fit.
void check_room_for_pes(const Options& options);

/// How often the monitor runs, in processor time.
inline constexpr long monitor_period_nanoseconds = 20'000'000;
/// For a signal handler, once in each period. Returns false if the job must end for lack of memory.
bool look_at_job();

/// Empty unless look_at_job() has returned false.
std::string describe_lack_of_memory();

}  // namespace shmemlab::sim
