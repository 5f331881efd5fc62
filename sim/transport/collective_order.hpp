// Checks that a PE's kernels and streams take turns at a team's collectives.
//
// Each call must be ordered after the PE's previous one on the team. Calls that overlap are
// reported in any run. Whether those that ran apart had to is known only to the race detector.
#pragma once

#include "sim/engine/process.hpp"
#include "src/backend/call.hpp"
#include "src/backend/collective.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim {

/// Reports the call if nothing orders it after the previous one, and then has `participate` make
/// it.
void participate_in_order(const Task& self, const Call& call, const Collective& collective,
                          FunctionRef<void()> participate);
/// Forgets the running PE's earlier calls, when its SHMEM job has ended.
void forget_device_collectives(const Process& process);

}  // namespace shmemlab::sim
