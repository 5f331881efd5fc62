// What the HIP language programs share. A scenario is a kernel that checks its own results.
#pragma once

#include <hip/hip_runtime.h>

#include "scenario.h"

// A failure only prints, so that the thread stays in step with its wave.
#define CHECK(...) \
  ((__VA_ARGS__) \
       ? 0 \
       : printf("%s:%d: thread %u expected %s\n", __FILE__, __LINE__, threadIdx.x, #__VA_ARGS__))

#define KERNEL_SCENARIO(name, grid, block) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) { \
    hipLaunchKernelGGL(name, grid, block, 0, nullptr); \
    return finish(); \
  }

inline int finish() {
  EXPECT(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess);
  puts("done");
  return 0;
}
