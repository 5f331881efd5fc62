// Times the calls of kernels and streams. Each line of output is a name and the median of the
// repeats. With -DWITH_NVSHMEM, nvcc builds the same for NVSHMEM.
//
//   gpu [MEBIBYTES [ROUNDS [BLOCKS]]]   transfers between two PEs
//   gpu collectives BYTES...            calls of all PEs; BYTES is the length of dest
#include "gpu/collectives.hpp"
#include "gpu/experts.hpp"
#include "gpu/transfers.hpp"

static void start() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  int devices = 0;
  REQUIRE(hipGetDeviceCount(&devices) == hipSuccess && hipSetDevice(me % devices) == hipSuccess);
#if defined(WITH_NVSHMEM)
  static MPI_Comm world = MPI_COMM_WORLD;
  nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
  attributes.mpi_comm = &world;
  REQUIRE(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attributes) == 0);
#else
  rocshmem::rocshmem_init();
#endif
  pes = SHMEM(n_pes)();
  shares_gpu = pes > devices;
}

int main(int argc, char** argv) {
  start();
  if (argc > 1 && std::string(argv[1]) == "collectives") {
    for (int i = 2; i < argc; ++i) {
      REQUIRE(pes >= 2 && std::atoi(argv[i]) >= 4);
      collective_times(static_cast<size_t>(std::atoi(argv[i])));
    }
    barrier_times();
    expert_time();
  } else {
    transfer_times(argc > 1 ? std::atol(argv[1]) : 256, argc > 2 ? std::atoi(argv[2]) : 2000,
                   argc > 3 ? std::atoi(argv[3]) : 1024);
  }
  SHMEM(finalize)();
  MPI_Finalize();
}
