// What the parts of gpu.hip share: the two libraries' names, the job, and the clock.
#pragma once

#include <hip/hip_runtime.h>
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#if defined(WITH_NVSHMEM)
#include <nvshmem.h>
#include <nvshmemx.h>
#define SHMEM(name) nvshmem_##name
#define PUT_BY_BLOCK nvshmemx_putmem_nbi_block
#define GET_BY_BLOCK nvshmemx_getmem_nbi_block
#define PUT_BY_WAVE nvshmemx_putmem_nbi_warp
#define PUT_SIGNAL_BY_BLOCK nvshmemx_putmem_signal_nbi_block
#define BARRIER_BY_BLOCK nvshmemx_barrier_all_block
#define CONSTANT(name) NVSHMEM_##name
#define BY_BLOCK(name, ...) nvshmemx_float_##name##_block(NVSHMEM_TEAM_WORLD, __VA_ARGS__)
#define ON_STREAM(name, ...) nvshmemx_##name##_on_stream(NVSHMEM_TEAM_WORLD, __VA_ARGS__, nullptr)
#define SUM_ON_STREAM(...) ON_STREAM(float_sum_reduce, __VA_ARGS__)
#else
#include <rocshmem/rocshmem.hpp>
#define SHMEM(name) rocshmem::rocshmem_##name
#define PUT_BY_BLOCK rocshmem::rocshmem_putmem_nbi_wg
#define GET_BY_BLOCK rocshmem::rocshmem_getmem_nbi_wg
#define PUT_BY_WAVE rocshmem::rocshmem_putmem_nbi_wave
#define PUT_SIGNAL_BY_BLOCK rocshmem::rocshmem_putmem_signal_nbi_wg
#define BARRIER_BY_BLOCK rocshmem::rocshmem_barrier_all_wg
#define CONSTANT(name) rocshmem::ROCSHMEM_##name
#define BY_BLOCK(name, ...) \
  rocshmem_ctx_float_##name##_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, __VA_ARGS__)
#define ON_STREAM(name, ...) rocshmem_##name##_on_stream(ROCSHMEM_TEAM_WORLD, __VA_ARGS__, nullptr)
#define SUM_ON_STREAM(...) \
  rocshmem_ctx_float_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, __VA_ARGS__, \
                                          nullptr)
using namespace rocshmem;
#endif

#define REQUIRE(...) ((__VA_ARGS__) ? (void)0 : give_up(#__VA_ARGS__))

constexpr int repeats = 9;
constexpr unsigned usual_block = 256;
constexpr unsigned largest_block = 1024;
/// The rates' kernels go round this many parts of the buffers, which then stay in the GPU's cache.
constexpr unsigned parts = 4;

#if defined(WITH_NVSHMEM)
constexpr bool is_nvshmem = true;
#else
constexpr bool is_nvshmem = false;
#endif

constexpr unsigned collective_block = 512;
constexpr size_t least_for_streams = 1 << 20;

static int me;
static int pes;
static bool peer_is_far;
/// NVSHMEM then refuses collectives on a stream.
static bool shares_gpu;

static void give_up(const char* what) {
  std::fprintf(stderr, "PE %d: this does not hold: %s\n", me, what);
  std::exit(1);
}

/// All PEs call it. A first run, which is not counted, warms up.
template <class Work>
static double median_seconds(Work work) {
  hipEvent_t start = nullptr;
  hipEvent_t end = nullptr;
  REQUIRE(hipEventCreate(&start) == hipSuccess && hipEventCreate(&end) == hipSuccess);
  std::vector<float> milliseconds(repeats + 1);
  for (float& taken : milliseconds) {
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(hipEventRecord(start, nullptr) == hipSuccess);
    work();
    REQUIRE(hipGetLastError() == hipSuccess && hipEventRecord(end, nullptr) == hipSuccess);
    REQUIRE(hipEventSynchronize(end) == hipSuccess);
    REQUIRE(hipEventElapsedTime(&taken, start, end) == hipSuccess);
  }
  REQUIRE(hipEventDestroy(start) == hipSuccess && hipEventDestroy(end) == hipSuccess);
  SHMEM(barrier_all)();
  std::sort(milliseconds.begin() + 1, milliseconds.end());
  return milliseconds[1 + (repeats / 2)] / 1e3;
}

static void report(const char* name, double value) {
  if (me == 0) std::printf("%s %.4f\n", name, value);
}

template <class T = long>
static std::vector<T> download(const void* device, size_t bytes) {
  std::vector<T> words(bytes / sizeof(T));
  REQUIRE(hipMemcpy(words.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess);
  return words;
}

static void clear(void* device, size_t bytes) {
  REQUIRE(hipMemset(device, 0, bytes) == hipSuccess && hipDeviceSynchronize() == hipSuccess);
}

__global__ void barriers(int rounds) {
  for (int round = 0; round < rounds; ++round) SHMEM(barrier_all)();
}

__global__ void block_barriers(int rounds) {
  for (int round = 0; round < rounds; ++round) BARRIER_BY_BLOCK();
}
