// Kernels whose loops read a flag. The first two end by themselves, and the last never does.

#include <hip/hip_runtime.h>

#include "scenario.h"

__device__ volatile int stop;

__global__ void compute(long turns, long* total) {
  long sum = 0;
  for (long i = 0; i < turns && stop == 0; ++i) sum += i & 1;
  if (threadIdx.x == 0) *total = sum;
}

__global__ void iterate(long turns, long* total) {
  __shared__ int cancelled;
  long turn = 0;
  do {
    __syncthreads();
    if (threadIdx.x == 0) cancelled = stop;
    __syncthreads();
  } while (cancelled == 0 && (turns == 0 || ++turn < turns));
  if (threadIdx.x == 0) *total = turn / 2;
}

static void check(void (*kernel)(long, long*), long turns) {
  long* total = nullptr;
  EXPECT(hipHostMalloc(&total, sizeof *total) == hipSuccess);
  hipLaunchKernelGGL(kernel, 1, 8, 0, nullptr, turns, total);
  EXPECT(hipDeviceSynchronize() == hipSuccess && *total == turns / 2);
}

static void counted() { check(compute, 3000000); }
static void with_barriers() { check(iterate, 100000); }
static void endless() { check(iterate, 0); }

int main(int argc, char** argv) {
  SCENARIO(counted);
  SCENARIO(with_barriers);
  SCENARIO(endless);
  return no_scenario(argc, argv);
}
