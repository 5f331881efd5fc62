// `free`: sixteen million kernel threads that never wait. `blocked`: a GPU full of threads on each
// PE, none of which may leave before all have started on all PEs.
#include <hip/hip_runtime.h>

#include <cstring>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

constexpr int blocks = 304;
constexpr int free_blocks = 16384;
constexpr int threads = 1024;

__global__ void run_free(unsigned long* counts) { atomicAdd(&counts[threadIdx.x], 1); }

__global__ void block_all(long* arrived) {
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int pe = 0; pe < rocshmem_n_pes(); ++pe) rocshmem_long_atomic_inc(arrived, pe);
  }
  rocshmem_long_wait_until(arrived, ROCSHMEM_CMP_EQ, long{blocks} * rocshmem_n_pes());
}

int main(int argc, char** argv) {
  const bool blocked = argc > 1 && std::strcmp(argv[1], "blocked") == 0;
  rocshmem_init();
  auto* counts = static_cast<long*>(rocshmem_calloc(threads, sizeof(long)));
  if (blocked) {
    block_all<<<blocks, threads>>>(counts);
  } else {
    run_free<<<free_blocks, threads>>>(reinterpret_cast<unsigned long*>(counts));
  }
  const bool right = hipDeviceSynchronize() == hipSuccess &&
                     counts[0] == (blocked ? blocks * rocshmem_n_pes() : free_blocks);
  rocshmem_finalize();
  return right ? 0 : 1;
}
