// Defines rocSHMEM's functions that take an MPI communicator, whose type differs between MPIs.

#include "src/api/rocshmem_table.hpp"

namespace rocshmem {
namespace {

void init_on(const Call& call, MPI_Comm communicator) {
  if (communicator == MPI_COMM_NULL) communicator = MPI_COMM_WORLD;
  initialize(call, ThreadLevel::multiple,
             {Bootstrap::Method::communicator, static_cast<const void*>(&communicator)});
}

int init_thread_on(const Call& call, int* provided, MPI_Comm communicator) {
  init_on(call, communicator);
  query_thread(call, provided);
  return ROCSHMEM_SUCCESS;
}

int init_attr(const Call& call, unsigned flags, const rocshmem_init_attr_t* attributes) {
  if (attributes != nullptr && flags == ROCSHMEM_INIT_WITH_MPI_COMM) {
    const auto* communicator = static_cast<const MPI_Comm*>(attributes->mpi_comm);
    init_on(call, communicator != nullptr ? *communicator : MPI_COMM_WORLD);
    return ROCSHMEM_SUCCESS;
  }
  if (attributes == nullptr || flags != ROCSHMEM_INIT_WITH_UNIQUEID) {
    warn(call, "nothing is initialized: attr is null, or {} is no ROCSHMEM_INIT_WITH_ flag", flags);
    return ROCSHMEM_ERROR;
  }
  if (attributes->rank < 0 || attributes->rank >= attributes->nranks) {
    fatal_misuse(call, Rule::bad_pe, "rank {} is not one of {} ranks", attributes->rank,
                 attributes->nranks);
  }
  initialize(call, ThreadLevel::multiple,
             {.method = Bootstrap::Method::unique_id,
              .unique_id = shmemlab::roc::read_unique_id(call, attributes->uid),
              .rank = attributes->rank,
              .size = attributes->nranks});
  return ROCSHMEM_SUCCESS;
}

}  // namespace

// NOLINTBEGIN: the signatures are rocSHMEM's, and the bodies come from the table.
#define SHMEMLAB_SIDE host
#define SHMEMLAB_ROC(NAME) rocshmem##NAME
SHMEMLAB_ROC_INIT_ROWS
#undef SHMEMLAB_ROC
#define SHMEMLAB_ROC(NAME) roc_shmem##NAME
SHMEMLAB_ROC_INIT_ROWS
// NOLINTEND

}  // namespace rocshmem
