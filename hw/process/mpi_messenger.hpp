// The communicators of a job whose processes MPI knows.
#pragma once

#include <vector>

#include "hw/process/communicator.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

/// Ends the job unless `result` is MPI_SUCCESS.
void check_mpi(int result, const char* function);
#define SHMEMLAB_MPI(FUNCTION, ...) ::shmemlab::hw::check_mpi(FUNCTION(__VA_ARGS__), #FUNCTION)

/// Whether the request has ended; it then becomes the null one.
bool has_ended(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

/// An id by which processes of MPI_COMM_WORLD find this one.
UniqueId new_world_id();
/// Collective among the PEs that `bootstrap` names.
Communicator join_by_mpi(const Call& call, const Bootstrap& bootstrap);
/// Collective among the given ranks of `parent` alone.
Communicator communicator_of_ranks(MPI_Comm parent, const std::vector<int>& ranks, int tag);

}  // namespace shmemlab::hw
