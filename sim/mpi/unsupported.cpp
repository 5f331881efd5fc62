// The functions that link, and fail by name when called.

#include "sim/mpi/invocation.hpp"

namespace shmemlab::sim::mpi {
namespace {

[[noreturn]] void refuse(const Call& call) {
  fatal_misuse(call, Rule::unsupported, "the emulator does not provide {}; see docs/mpi.md",
               call.name);
}

}  // namespace

#define SHMEMLAB_MPI_ROW(TYPE, NAME, PARAMETERS) \
  SHMEMLAB_MPI_WITH_ALIAS(TYPE, NAME, PARAMETERS) { \
    refuse({"MPI" #NAME, __builtin_return_address(0)}); \
  }
#include <shmemlab/mpi/unsupported.h>

}  // namespace shmemlab::sim::mpi
