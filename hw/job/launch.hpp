// How the process was started, and so how it finds the other PEs.
#pragma once

#include <optional>

#include "hw/process/communicator.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

/// Collective among the PEs that `bootstrap` names.
Communicator find_members(const Call& call, const Bootstrap& bootstrap);

/// The process's rank and the size of its latest job, if that one met without MPI.
std::optional<Membership> local_position();

}  // namespace shmemlab::hw
