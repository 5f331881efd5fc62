// What starting rocSHMEM on a communicator needs to know about it.
#pragma once

#include <cstdint>

#include "sim/engine/process.hpp"
#include "src/backend/call.hpp"

namespace shmemlab::sim::mpi {

struct Position {
  std::uint64_t communicator = 0;  ///< The same on all members, and 0 for MPI_COMM_WORLD.
  int rank = 0;
  int size = 0;
};

/// The caller's place in the MPI_Comm that `communicator` points to. It starts MPI if the program
/// has not, as rocSHMEM does.
Position position_in(const Call& call, const void* communicator);

/// The caller's place in the launcher's job. After this call, as after position_in(), the program
/// may use MPI without MPI_Init.
Position launch_position(const Process& process);

/// Whether the caller has a receive pending on MPI_COMM_WORLD that would take any message.
bool awaits_any_tag(const Process& process);

}  // namespace shmemlab::sim::mpi
