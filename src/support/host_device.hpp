#pragma once

// SHMEMLAB_HOST_DEVICE marks code that kernels call too. Such code allocates nothing and throws
// nothing. SHMEMLAB_OUTLINED is the same, for code that thousands of host functions would inline.
#if defined(__CUDACC__)
// nvcc lets code for both sides call no device function, and it compiles no host code of ours.
#define SHMEMLAB_HOST_DEVICE __attribute__((device))
#define SHMEMLAB_OUTLINED SHMEMLAB_HOST_DEVICE
#elif defined(__HIP__)
#define SHMEMLAB_HOST_DEVICE __attribute__((host)) __attribute__((device))
#define SHMEMLAB_OUTLINED SHMEMLAB_HOST_DEVICE
#else
#define SHMEMLAB_HOST_DEVICE
#define SHMEMLAB_OUTLINED __attribute__((noinline))
#endif

// Set while code is compiled for a GPU, which lacks some types and built-ins.
#if defined(__CUDA_ARCH__) || (defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__))
#define SHMEMLAB_ON_GPU 1
// Comes before a loop that is not worth unrolling: every program's link compiles this code again.
#define SHMEMLAB_ROLLED _Pragma("unroll 1")
#else
#define SHMEMLAB_ROLLED
#endif

// A GPU's compiler would copy such a function into each caller, and every program's link compiles
// the copies again.
#ifdef SHMEMLAB_ON_GPU
#define SHMEMLAB_ONE_COPY __attribute__((noinline)) SHMEMLAB_HOST_DEVICE
#else
#define SHMEMLAB_ONE_COPY SHMEMLAB_HOST_DEVICE
#endif
