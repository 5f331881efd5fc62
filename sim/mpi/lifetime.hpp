// When a PE may call MPI.
#pragma once

#include "src/backend/call.hpp"

namespace shmemlab::sim::mpi {

/// Reports a call before the start or after MPI_Finalize.
void check_started(const Call& call);

}  // namespace shmemlab::sim::mpi
