// Checks that a PE's kernels and streams take turns at a team's collectives.
//
// Each call must be ordered after the PE's previous one on the team. Streams, events and the host's
// waits are followed exactly, and so are the barriers of waves, groups and grids. The program's own
// flags are not: if the caller's group, or anything that may have led to its kernel, has read what
// might be a flag since the previous call ended, that counts as order. So the check can miss a
// mistake, but a flag never causes a false report. In a checked run the race detector decides
// instead.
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
