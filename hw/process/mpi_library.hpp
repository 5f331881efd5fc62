// Sharing MPI with the program. The library's MPI_Init and MPI_Finalize come before MPI's own, so
// the program may call them before or after init and finalize, or never. hw/job defines these.
#pragma once

#include "src/backend/call.hpp"

namespace shmemlab::hw {

/// Known once a job has had all of its ranks.
extern bool world_spans_hosts;

/// Starts MPI unless it runs.
void need_mpi(const Call& call);
/// Whether MPI has been started and not ended.
bool mpi_runs();
/// Whether the program itself has started MPI, or has calls of it.
bool program_uses_mpi();
/// Whether any thread may call MPI at any time.
bool mpi_takes_threads();
/// Ends MPI if it runs.
void end_mpi();

}  // namespace shmemlab::hw
