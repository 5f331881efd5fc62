// The communicators of a job on one node that needs no MPI.
#pragma once

#include "hw/process/communicator.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

/// Collective among the processes that have the id, which must name a Roster.
Communicator join_locally(const Call& call, const Bootstrap& bootstrap);

}  // namespace shmemlab::hw
