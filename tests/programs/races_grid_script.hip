// The first argument is the number of blocks. Each other one is a statement: its fields, with
// commas between them.
#include <hip/hip_runtime.h>

#include "races_grid_script.h"
#include "scenario.h"

using namespace grid_script;

__managed__ Statement script[most_statements];
__device__ int data[words];
__device__ int flags[most_statements];

__global__ void interpret(int length, int* sums) {
  __shared__ int tile[words];
  const int lane = static_cast<int>(threadIdx.x) % 64;
  if (threadIdx.x < words) tile[threadIdx.x] = 0;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < length; ++i) {
    const Statement s = script[i];
    if (s.block != static_cast<int>(blockIdx.x)) continue;
    if (s.verb == barrier) __syncthreads();
    if (s.wave != static_cast<int>(threadIdx.x) / 64) continue;
    // No store repeats a value, which `check` would let pass.
    const int verb = lane < s.lanes ? s.verb : -1;
    if (verb == load) sum += data[s.first + lane];
    if (verb == store) data[s.first + lane] = i + 1;
    if (verb == update) atomicAdd(&data[s.first + lane], most_statements);
    if (verb == update_shared) atomicAdd(&tile[s.first + lane], most_statements);
    if (verb == load_shared) sum += tile[s.first + lane];
    if (verb == store_shared) tile[s.first + lane] = i + 1;

    if (s.verb == set_flag && lane == 0)
      __hip_atomic_store(&flags[s.flag], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    while (s.verb == wait_for_flag &&
           __hip_atomic_load(&flags[s.flag], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    }
  }
  sums[(blockIdx.x * blockDim.x) + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int blocks = atoi(argv[1]);
  for (int i = 2; i < argc; ++i) {
    Statement& s = script[i - 2];
    EXPECT(sscanf(argv[i], "%d,%d,%d,%d,%d,%d", &s.verb, &s.block, &s.wave, &s.first, &s.lanes,
                  &s.flag) == 6);
  }
  int* sums = nullptr;
  EXPECT(hipMalloc(&sums, sizeof(int) * blocks * waves * 64) == hipSuccess);
  interpret<<<blocks, waves * 64>>>(argc - 2, sums);
  EXPECT(hipFree(sums) == hipSuccess);
  return 0;
}
