// A module, which hip_modules.hip loads.
#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>

__device__ int offset[2] = {100, 0};

// The program has a kernel of this name too.
extern "C" __global__ void add(int* sum, char small, long large) {
  atomicAdd(sum, offset[0] + small + static_cast<int>(large));
}

extern "C" __global__ void __launch_bounds__(128) send(int* word) {
  using namespace rocshmem;
  rocshmem_int_p(word, offset[0], (rocshmem_my_pe() + 1) % rocshmem_n_pes());
  rocshmem_quiet();
}

extern "C" __global__ void clash(int* word) { *word = static_cast<int>(blockIdx.x); }  // @clash
