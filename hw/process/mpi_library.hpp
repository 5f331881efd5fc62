// Sharing MPI with the program. The library's MPI_Init and MPI_Finalize come before MPI's own, so
// the program may call them before or after init and finalize, or never. hw/job defines these.
#pragma once

#include "src/backend/backend.hpp"

namespace shmemlab::hw {

/// Known once a job has had all of its ranks.
extern bool world_spans_hosts;

/// Whether a launcher that MPI can talk to seems to have started this process among others.
bool has_mpi_launcher();
/// Starts MPI unless it runs.
void need_mpi(const Call& call);
/// Whether this process has started MPI, and not ended it.
bool mpi_runs();
/// In MPI_COMM_WORLD. MPI must run.
Membership world_position();
/// Whether the program itself has started MPI, or has calls of it.
bool program_uses_mpi();
/// Ends MPI if it runs.
void end_mpi();

}  // namespace shmemlab::hw
