// What the files that define collectives have in common.
#pragma once

#include "sim/mpi/pending_collective.hpp"
#include "sim/mpi/requests.hpp"

namespace shmemlab::sim::mpi {

inline Participant participant_with_root(Invocation& call, MPI_Comm handle, int root) {
  Participant participant = participant_in(call, handle);
  check_rank(call, *participant, root, "root", {Rule::bad_pe, MPI_ERR_ROOT});
  return participant;
}

}  // namespace shmemlab::sim::mpi

#define SHMEMLAB_MPI_UNPAREN(...) __VA_ARGS__

/// Defines both forms of a collective by its CollectiveCall.
#define SHMEMLAB_MPI_COLLECTIVE(BLOCKING, IMMEDIATE, PARAMETERS, ...) \
  SHMEMLAB_MPI(BLOCKING, PARAMETERS, complete(call, __VA_ARGS__)) \
  SHMEMLAB_MPI(IMMEDIATE, (SHMEMLAB_MPI_UNPAREN PARAMETERS, MPI_Request * request), \
               output(call, request, "request") = \
                   request_for([&] { return participate(call, __VA_ARGS__); }))
