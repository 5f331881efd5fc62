#pragma once

#include "tools/explore/worker_pool.hpp"

namespace shmemlab::tools {

/// The deviations in the order of a listed schedule.
std::vector<sim::explore::Deviation> in_order(std::vector<sim::explore::RankedDeviation> ranked);

/// A lower poll budget for the many runs that repeat this failure, since the usual one takes
/// seconds to show that polling is endless. Zero if the user's budget should stay.
std::uint64_t reduced_poll_budget(const Verdict& verdict);

/// Drops deviations from a listed schedule while the run still fails in the same way. `plain` is
/// the trial of the plain schedule, and `patience` the most that a schedule may need.
Failure shrink(WorkerPool& pool, const Failure& failure, const Trial& plain,
               std::uint64_t patience);

}  // namespace shmemlab::tools
