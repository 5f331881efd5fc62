// When a PE may call MPI.
#pragma once

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {

/// Reports a call before the start or after MPI_Finalize.
void check_started(const Invocation& call);

}  // namespace shmemlab::sim::mpi
