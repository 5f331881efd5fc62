// What the programs that test rocSHMEM's device API share. Kernels check with `assert`.
#ifndef SHMEMLAB_TESTS_ROCSHMEM_DEVICE_HPP
#define SHMEMLAB_TESTS_ROCSHMEM_DEVICE_HPP

#include <rocshmem/rocshmem.hpp>

#include "scenario.h"

using namespace rocshmem;

/// Lives for the whole of `main`.
struct Library {
  Library() { rocshmem_init(); }
  ~Library() { rocshmem_finalize(); }
};

__host__ __device__ inline int me() { return rocshmem_my_pe(); }
__host__ __device__ inline int pes() { return rocshmem_n_pes(); }
__host__ __device__ inline int next() { return (me() + 1) % pes(); }
__host__ __device__ inline int previous() { return (me() + pes() - 1) % pes(); }

template <class T>
T* zeros(size_t count = 1) {
  return static_cast<T*>(rocshmem_calloc(count, sizeof(T)));
}

/// Element i of PE p's copy is `step * p + i`. All copies are ready on return.
template <class T>
T* ramp(int count, int step) {
  T* array = zeros<T>(count);
  for (int i = 0; i < count; ++i) array[i] = (static_cast<T>(step) * me()) + i;
  rocshmem_barrier_all();
  return array;
}

inline rocshmem_team_t split(int start, int stride, int size) {
  rocshmem_team_t team = nullptr;
  EXPECT(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, start, stride, size, nullptr, 0, &team) ==
         0);
  return team;
}

inline hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  EXPECT(hipStreamCreate(&stream) == hipSuccess);
  return stream;
}

/// Waits for the kernels of all PEs.
inline void finish() {
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  rocshmem_sync_all();
}

template <class Body>
__global__ void kernel_of(Body body) {
  body();
}

template <class Body>
void run(unsigned blocks, unsigned threads, Body body) {
  kernel_of<<<blocks, threads>>>(body);
  finish();
}

#endif
