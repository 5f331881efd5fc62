#pragma once

// Marks code that kernels call too. Such code allocates nothing and throws nothing.
#if defined(__HIP__) || defined(__CUDACC__)
#define SHMEMLAB_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define SHMEMLAB_HOST_DEVICE
#endif
