// What the suite's rocSHMEM programs share. They must suit nvcc too, and waves of 32 or 64.
#pragma once

#define SHMEMLAB_HOST_EXTENSIONS

#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>
#include <vector>

#include "suite.h"

using namespace rocshmem;

#define ON_WORLD ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD
#define HIP(...) EXPECT((__VA_ARGS__) == hipSuccess)
/// For kernels. The host reports the first line that failed, when it has waited for them.
#define VERIFY(...) ((__VA_ARGS__) ? 0 : atomicCAS(&failed_line, 0, __LINE__))

constexpr unsigned group_size = 128;

static __device__ int failed_line;
static std::vector<void*> allocations;

__device__ inline int my_pe() { return rocshmem_my_pe(); }
__device__ inline int neighbour(int distance) {
  return (my_pe() + rocshmem_n_pes() + distance) % rocshmem_n_pes();
}
__device__ inline int thread_in_grid() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

enum class Scope { thread, wave, group };

/// Whether this thread is one of those that make a call of that scope. They are not the first.
__device__ inline bool takes_part(Scope scope) {
  if (scope == Scope::thread) return threadIdx.x == 70;
  return scope == Scope::group || static_cast<int>(threadIdx.x) / warpSize == 1;
}

template <class T>
void upload(T* device, const std::vector<T>& values) {
  HIP(hipMemcpy(device, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
}

template <class T>
std::vector<T> download(const T* device, size_t count) {
  std::vector<T> values(count);
  HIP(hipMemcpy(values.data(), device, count * sizeof(T), hipMemcpyDeviceToHost));
  return values;
}

/// Symmetric, and ready on all PEs. It lasts until the scenario ends.
template <class T>
T* zeros(size_t count = 1) {
  EXPECT(allocations.emplace_back(rocshmem_calloc(count, sizeof(T))) != nullptr);
  return static_cast<T*>(allocations.back());
}

/// The same, with `value_at(index)` in each element.
template <class T, class Values>
T* filled(size_t count, Values value_at) {
  std::vector<T> values(count);
  EACH(i, count) values[i] = value_at(i);
  T* array = zeros<T>(count);
  upload(array, values);
  rocshmem_sync_all();
  return array;
}

inline void tidy_up() {
  for (void* block : allocations) rocshmem_free(block);
  allocations.clear();
}

inline rocshmem_team_t split(int first, int stride, int size) {
  rocshmem_team_t team = ROCSHMEM_TEAM_INVALID;
  EXPECT(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, first, stride, size, nullptr, 0, &team) ==
         0);
  return team;
}

template <class Body>
__global__ void __launch_bounds__(group_size) kernel_of(Body body) {
  body();
}

template <class Body>
void launch(unsigned blocks, unsigned threads, Body body) {
  kernel_of<<<blocks, threads>>>(body);
  HIP(hipGetLastError());
}

inline void wait_for_kernels() {
  HIP(hipDeviceSynchronize());
  int line = 0;
  HIP(hipMemcpyFromSymbol(&line, HIP_SYMBOL(failed_line), sizeof line));
  if (line == 0) return;
  fprintf(stderr, "in %s, a kernel of PE %d failed the check on line %d\n", running, me, line);
  exit(1);
}

/// Returns when the kernel has ended on all PEs.
template <class Body>
void run(unsigned blocks, unsigned threads, Body body) {
  launch(blocks, threads, body);
  wait_for_kernels();
  rocshmem_sync_all();
}
