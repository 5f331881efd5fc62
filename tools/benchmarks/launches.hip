// `chain COUNT`: one kernel of that many blocks, each of which waits for the one before it, as in a
// single-pass scan. `small COUNT`: that many kernels of one block. Either way, each block adds one
// to a counter on the next PE.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <cstring>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

constexpr int threads = 64;

__device__ void count_block(long* counter) {
  rocshmem_long_atomic_inc(counter, (rocshmem_my_pe() + 1) % rocshmem_n_pes());
}

__global__ void chained(long* counter, int* totals) {
  if (threadIdx.x == 0) {
    int before = 0;
    while (blockIdx.x != 0 && before == 0) before = atomicAdd(&totals[blockIdx.x - 1], 0);
    count_block(counter);
    __threadfence();
    atomicExch(&totals[blockIdx.x], before + 1);
  }
  __syncthreads();
}

__global__ void small(long* counter, int* totals) {
  ++totals[threadIdx.x];
  if (threadIdx.x == 0) count_block(counter);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int count = static_cast<int>(std::strtol(argv[2], nullptr, 10));
  const bool chains = std::strcmp(argv[1], "chain") == 0;
  rocshmem_init();
  auto* counter = static_cast<long*>(rocshmem_calloc(1, sizeof(long)));
  auto* totals = static_cast<int*>(rocshmem_calloc(count + threads, sizeof(int)));
  if (chains) chained<<<count, threads>>>(counter, totals);
  for (int launch = 0; !chains && launch < count; ++launch) small<<<1, threads>>>(counter, totals);
  bool right = hipDeviceSynchronize() == hipSuccess;
  rocshmem_barrier_all();
  right = right && *counter == count && totals[chains ? count - 1 : 0] == count;
  rocshmem_finalize();
  return right ? 0 : 1;
}
