// Launching a grid, and a thread's place in it.
#ifndef SHMEMLAB_HIP_GRID_HPP
#define SHMEMLAB_HIP_GRID_HPP

#include <hip/hip_common.h>
#include <hip/hip_runtime_api.h>

// The compiler pass turns these into the running thread's values.
extern "C" {
extern const __device__ dim3 threadIdx, blockIdx, blockDim, gridDim;
}
#ifdef SHMEMLAB_CONSTANT_WARP_SIZE
__device__ static constexpr int warpSize = SHMEMLAB_CONSTANT_WARP_SIZE;
#else
extern "C" {
extern const __device__ int warpSize;
}
#endif

#define hipThreadIdx_x (::threadIdx.x)
#define hipThreadIdx_y (::threadIdx.y)
#define hipThreadIdx_z (::threadIdx.z)
#define hipBlockIdx_x (::blockIdx.x)
#define hipBlockIdx_y (::blockIdx.y)
#define hipBlockIdx_z (::blockIdx.z)
#define hipBlockDim_x (::blockDim.x)
#define hipBlockDim_y (::blockDim.y)
#define hipBlockDim_z (::blockDim.z)
#define hipGridDim_x (::gridDim.x)
#define hipGridDim_y (::gridDim.y)
#define hipGridDim_z (::gridDim.z)

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#ifndef HIP_SYMBOL
#define HIP_SYMBOL(variable) variable
#endif
#define HIP_DYNAMIC_SHARED(Type, name) extern __shared__ Type name[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE

// Two steps, so that a macro may supply several of the arguments.
#define hipLaunchKernelGGL(kernel, ...) hipLaunchKernelGGLInternal((kernel), __VA_ARGS__)
// clang-format off
#define hipLaunchKernelGGLInternal(kernel, grid, block, shared_bytes, stream, ...) \
  do { kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__); } while (0)
// clang-format on

#endif
