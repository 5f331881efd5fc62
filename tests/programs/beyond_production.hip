// What the emulator could carry out, and a real backend cannot.

#include <hip/hip_runtime.h>
#include <mpi.h>

#include <rocshmem/rocshmem.hpp>

#include "scenario.h"

using namespace rocshmem;

__device__ int on_device;
int on_host;

__global__ void put(int* dest) { rocshmem_int_p(dest != nullptr ? dest : &on_device, 1, 0); }

__global__ void wait_for_own() { rocshmem_int_wait_until(&on_device, ROCSHMEM_CMP_EQ, 0); }

static void in_a_job(void (*body)()) {
  rocshmem_init();
  body();
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  rocshmem_finalize();
}

static void device_variable() {
  in_a_job([] { put<<<1, 1>>>(nullptr); });
}

static void device_variable_from_host() {
  in_a_job([] {
    void* address = nullptr;
    EXPECT(hipGetSymbolAddress(&address, on_device) == hipSuccess);
    rocshmem_int_p(static_cast<int*>(address), 1, 0);
  });
}

static void host_variable_in_kernel() {
  in_a_job([] { put<<<1, 1>>>(&on_host); });
}

static void own_device_variable() {
  in_a_job([] { wait_for_own<<<1, 1>>>(); });
}

static void scatter_from_registered() {
  in_a_job([] {
    int* source = nullptr;
    EXPECT(hipMalloc(&source, 2 * sizeof *source) == hipSuccess);
    EXPECT(rocshmem_buffer_register(source, 2 * sizeof *source) == ROCSHMEM_SUCCESS);
    rocshmem_ctx_int_sum_reduce_scatter(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD,
                                        static_cast<int*>(rocshmem_malloc(sizeof(int))), source, 1);
  });
}

/// Rank 0 makes the id, and the ranks from `first` on are the job.
static void join_by_id(int first) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rocshmem_uniqueid_t id;
  if (rank == 0) rocshmem_get_uniqueid(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (rank < first) return;
  rocshmem_init_attr_t attributes;
  rocshmem_set_attr_uniqueid_args(rank - first, size - first, &id, &attributes);
  rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attributes);
}

static void id_of_an_outsider() {
  MPI_Init(nullptr, nullptr);
  join_by_id(1);
}

static void id_beside_a_wildcard() {
  MPI_Init(nullptr, nullptr);
  int word = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  join_by_id(0);
}

int main(int argc, char** argv) {
  SCENARIO(device_variable);
  SCENARIO(device_variable_from_host);
  SCENARIO(host_variable_in_kernel);
  SCENARIO(own_device_variable);
  SCENARIO(scatter_from_registered);
  SCENARIO(id_of_an_outsider);
  SCENARIO(id_beside_a_wildcard);
  return no_scenario(argc, argv);
}
