// Info objects.
#pragma once

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {

/// For a call that takes hints. The emulator follows none, so only the handle is checked.
void check_hints(const Invocation& call, MPI_Info info);

}  // namespace shmemlab::sim::mpi
