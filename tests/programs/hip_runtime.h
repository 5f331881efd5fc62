/* What the programs that test the HIP runtime share. */
#ifndef SHMEMLAB_TESTS_HIP_RUNTIME_H
#define SHMEMLAB_TESTS_HIP_RUNTIME_H

#include <hip/hip_runtime_api.h>

#include "tests/programs/scenario.h"

#define OK(...) EXPECT((__VA_ARGS__) == hipSuccess)
#define FAILS(ERROR, ...) EXPECT((__VA_ARGS__) == ERROR && hipGetLastError() == ERROR)

static inline int* device_ints(size_t count) {
  void* memory = NULL; /* NOLINT(modernize-use-nullptr) */
  OK(hipMalloc(&memory, count * sizeof(int)));
  return (int*)memory;
}

static inline int* pinned_ints(size_t count) {
  void* memory = NULL; /* NOLINT(modernize-use-nullptr) */
  OK(hipHostMalloc(&memory, count * sizeof(int), hipHostMallocDefault));
  return (int*)memory;
}

static inline hipStream_t new_stream(unsigned flags) {
  hipStream_t stream = NULL; /* NOLINT(modernize-use-nullptr) */
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

#endif
