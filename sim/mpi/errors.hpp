// Error codes and handlers.
#pragma once

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {

/// Does nothing unless the call's handler is one of the program's own.
void call_error_handler(const Invocation& call, int code);

}  // namespace shmemlab::sim::mpi
