// Collectives in kernels and on streams, tiles, the 16-bit types and the oldest spelling.

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <roc_shmem/roc_shmem.hpp>
#include <rocshmem/rocshmem_device.hpp>

#include "rocshmem_device.hpp"

#define ON_WORLD ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD

__host__ __device__ static int rank_sum() { return pes() * (pes() - 1) / 2; }

static void reductions() {
  for (const int count : {128, 129, 8192}) {
    const int* source = ramp<int>(count, 1);
    int* dest = zeros<int>(3 * count);
    run(1, 64, [=] __device__ {
      assert(rocshmem_ctx_int_sum_reduce_wg(ON_WORLD, dest, source, count) == 0);
      assert(rocshmem_ctx_int_sum_reduce_wave(ON_WORLD, dest + count, source, count) == 0);
      assert(rocshmem_ctx_int_sum_wg_reduce(ON_WORLD, dest + (2 * count), source, count) == 0);
    });
    for (int i = 0; i < 3 * count; ++i) EXPECT(dest[i] == pes() * (i % count) + rank_sum());
  }
}

static void exchanges() {
  const int size = pes();
  const long* source = ramp<long>(2 * size, 100);
  long* dest = zeros<long>(2 * size);
  run(1, 128, [=] __device__ {
    const auto expect = [=](int count, auto value_at) {
      for (int i = 0; i < count; ++i) assert(dest[i] == value_at(i));
      rocshmem_sync_all_wg();
    };
    const bool first_wave = int(threadIdx.x) < warpSize;
    const auto transposed = [](int i) { return (100 * (i / 2)) + (2 * me()) + (i % 2); };
    const auto gathered = [](int i) { return (100 * (i / 2)) + (i % 2); };
    rocshmem_long_alltoall_wg(ROCSHMEM_TEAM_WORLD, dest, source, 2);
    expect(2 * size, transposed);
    rocshmem_ctx_long_wg_fcollect(ON_WORLD, dest, source, 2);
    expect(2 * size, gathered);
    rocshmem_ctx_long_broadcast_wg(ON_WORLD, dest, source, 2, 1);
    expect(2, [](int i) { return me() == 1 ? i : 100 + i; });
    if (first_wave) assert(rocshmem_ctx_alltoallmem_wave(ON_WORLD, dest, source, 16) == 0);
    __syncthreads();
    expect(2 * size, transposed);
    if (!first_wave) assert(rocshmem_ctx_long_fcollect_wave(ON_WORLD, dest, source, 2) == 0);
    __syncthreads();
    expect(2 * size, gathered);
    rocshmem_ctx_long_max_reduce_scatter_wg(ON_WORLD, dest, source, 2);
    expect(2, [=](int i) { return (100 * (size - 1)) + (2 * me()) + i; });
  });
}

static void registered_source() {
  int* source = nullptr;
  const size_t bytes = pes() * sizeof(int);
  EXPECT(hipMalloc(&source, bytes) == hipSuccess && rocshmem_buffer_register(source, bytes) == 0);
  for (int i = 0; i < pes(); ++i) source[i] = (100 * me()) + i;
  int* dest = zeros<int>(pes());
  run(1, 64, [=] __device__ { rocshmem_ctx_int_alltoall_wg(ON_WORLD, dest, source, 1); });
  for (int i = 0; i < pes(); ++i) EXPECT(dest[i] == 100 * i + me());
}

/// PE p sends p + q elements to PE q, from a place that only p knows.
static void uneven_exchange() {
  const int* source = ramp<int>(64, 100);
  int* dest = zeros<int>(8 * pes());
  run(1, 128, [=] __device__ {
    size_t counts[4], from[4], to[4];
    for (int peer = 0; peer < pes(); ++peer) {
      counts[peer] = me() + peer;
      from[peer] = (8 * peer) + me();
      to[peer] = 8 * peer;
    }
    rocshmem_int_alltoallv_wg(ROCSHMEM_TEAM_WORLD, dest, counts, to, const_cast<int*>(source),
                              counts, from);
  });
  for (int i = 0; i < 8 * pes(); ++i) {
    const int peer = i / 8;
    EXPECT(dest[i] == (i % 8 < me() + peer ? 101 * peer + 8 * me() + i % 8 : 0));
  }
}

static void barriers() {
  int* words = zeros<int>(128);
  run(1, 128, [=] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    rocshmem_wg_ctx_create(0, &ctx);
    int round = 0;
    const auto completes = [&](rocshmem_ctx_t used, unsigned callers, auto barrier) {
      const bool calls = threadIdx.x < callers;
      ++round;
      if (calls) rocshmem_ctx_int_p(used, words + threadIdx.x, round, next());
      if (calls) barrier();
      if (calls) assert(words[callers - 1 - threadIdx.x] == round);
      rocshmem_wg_sync_all();
    };
    completes(ROCSHMEM_CTX_DEFAULT, 1, [] { rocshmem_barrier_all(); });
    completes(ROCSHMEM_CTX_DEFAULT, warpSize, [] { rocshmem_barrier_all_wave(); });
    completes(ROCSHMEM_CTX_DEFAULT, 128, [] { rocshmem_barrier_wg(); });
    completes(ctx, 1, [] { rocshmem_ctx_barrier(ctx, ROCSHMEM_TEAM_WORLD); });
    completes(ctx, 128, [] { rocshmem_ctx_wg_barrier_all(ctx); });
    rocshmem_wg_ctx_destroy(&ctx);
  });
}

/// Each group has its own team, and the host has its own flags on all of them.
static void side_by_side() {
  auto* teams = zeros<rocshmem_team_t>(3);
  for (int i = 0; i < 3; ++i) teams[i] = i == 0 ? ROCSHMEM_TEAM_WORLD : split(0, 1, pes());
  const int* source = ramp<int>(3, 1);
  int* dest = zeros<int>(3);
  kernel_of<<<3, 64>>>([=] __device__ {
    const unsigned own = blockIdx.x;
    rocshmem_ctx_int_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, teams[own], dest + own, source + own, 1);
  });
  rocshmem_barrier_all();
  finish();
  for (int i = 0; i < 3; ++i) EXPECT(dest[i] == pes() * i + rank_sum());
}

static void on_streams() {
  const int size = pes();
  const int* source = ramp<int>(size, 100);
  int* dest = zeros<int>(size + 2);
  hipStream_t stream = new_stream();
  rocshmem_barrier_all_on_stream(stream);
  rocshmem_alltoallmem_on_stream(ROCSHMEM_TEAM_WORLD, dest, source, sizeof(int), stream);
  rocshmem_barrier_all_kernel<<<1, 1, 0, stream>>>();
  rocshmem_broadcastmem_on_stream(ROCSHMEM_TEAM_WORLD, dest + size, source, sizeof(int), 1, stream);
  EXPECT(rocshmem_ctx_int_sum_reduce_on_stream(ON_WORLD, dest + size + 1, dest, 1, stream) == 0);
  rocshmem_team_sync_on_stream(ROCSHMEM_TEAM_WORLD, stream);
  rocshmem_team_sync_on_stream(ROCSHMEM_TEAM_INVALID, stream);
  rocshmem_barrier_on_stream(ROCSHMEM_TEAM_INVALID, stream);
  finish();
  for (int i = 0; i < size; ++i) EXPECT(dest[i] == 100 * i + me());
  EXPECT(dest[size] == (me() == 1 ? 0 : 100) && dest[size + 1] == rank_sum());
}

template <class T, int axes>
struct Tensor {
  using element_type = T;
  static constexpr int ndim = axes;
  T* data;
  int strides[axes];
  __device__ T* data_handle() const { return data; }
  __device__ int stride(int axis) const { return strides[axis]; }
};
using Matrix = Tensor<int, 2>;

struct Point {
  int along[3];
  __device__ int get(int axis) const { return along[axis]; }
};

static void tile_transfers() {
  int* source = ramp<int>(64, 100);
  int* dest = zeros<int>(3 * 64);
  run(1, 128, [=] __device__ {
    const Matrix rows{source, {8, 1}};
    const Point start{1, 2};
    const Point boundary{4, 7};
    assert(rocshmem_tile_put_wg(Matrix{dest, {8, 1}}, rows, start, boundary, next(), 0) == 0);
    if (int(threadIdx.x) < warpSize) {
      rocshmem_tile_get_wave(Matrix{dest + 64, {1, 8}}, rows, start, boundary, previous(), 0);
    } else if (threadIdx.x == 100) {
      using Cube = Tensor<int, 3>;
      rocshmem_ctx_tile_put(ROCSHMEM_CTX_DEFAULT, Cube{dest + 128, {16, 4, 1}},
                            Cube{source, {16, 4, 1}}, Point{1, 1, 1}, Point{3, 3, 3}, next(), 0);
    }
  });
  for (int i = 0; i < 64; ++i) {
    const int value = (100 * previous()) + i;
    const bool in_box = i / 8 >= 1 && i / 8 < 4 && i % 8 >= 2 && i % 8 < 7;
    const auto inner = [](int index) { return index % 4 == 1 || index % 4 == 2; };
    EXPECT(dest[i] == (in_box ? value : 0) && dest[64 + (i % 8 * 8) + (i / 8)] == dest[i]);
    EXPECT(dest[128 + i] == (inner(i) && inner(i / 4) && inner(i / 16) ? value : 0));
  }
}

/// The tile is the middle two columns of a matrix of two rows by four.
static void tile_collectives() {
  int* source = ramp<int>(8, 100);
  int* dest = zeros<int>(8 * (pes() + 3));
  run(1, 64, [=] __device__ {
    const auto at = [](int* data) { return Matrix{data, {4, 1}}; };
    const Point start{0, 1};
    const Point end{2, 3};
    rocshmem_tile_broadcast_wave(ROCSHMEM_TEAM_WORLD, at(dest), at(source), start, end, 1, 0);
    rocshmem_ctx_tile_sum_reduce_wg(ON_WORLD, at(dest + 8), at(source), start, end, 1, 0);
    if (threadIdx.x == 0)
      rocshmem_ctx_tile_max_reduce(ON_WORLD, at(dest + 16), at(source), start, end, 0, 0);
    rocshmem_sync_all_wg();
    rocshmem_tile_allgather_wg(ROCSHMEM_TEAM_WORLD, at(dest + 24), at(source), start, end, 0);
    assert(rocshmem_tile_collective_wait(ROCSHMEM_TEAM_WORLD, 0) == 0);
  });
  for (int i = 0; i < 8; ++i) {
    const bool in_box = i % 4 == 1 || i % 4 == 2;
    EXPECT(dest[i] == (in_box && me() != 1 ? 100 + i : 0));
    EXPECT(dest[8 + i] == (in_box && me() == 1 ? 100 * rank_sum() + pes() * i : 0));
    EXPECT(dest[16 + i] == (in_box && me() == 0 ? 100 * (pes() - 1) + i : 0));
    for (int pe = 0; pe < pes(); ++pe)
      EXPECT(dest[24 + (8 * pe) + i] == (in_box ? 100 * pe + i : 0));
  }
}

/// On two PEs, sums round as the type's own arithmetic does: ties, subnormals and overflow too.
template <class T, class Sum>
static void check_sums(Sum sum) {
  constexpr int count = 1 << 16;
  const auto operand = [](int pe, int index) {
    const auto bits =
        static_cast<uint16_t>(pe == 0 ? index : index ^ (index * 40503L >> 7 & 0x9fff));
    return __builtin_bit_cast(T, bits);
  };
  T* values = zeros<T>(count);
  for (int i = 0; i < count; ++i) values[i] = operand(me(), i);
  run(1, 1, [=] __device__ { sum(values, count); });
  for (int i = 0; i < count; ++i) {
    const float expected = float(T(float(operand(0, i)) + float(operand(1, i))));
    EXPECT(float(values[i]) == expected ||
           (expected != expected && float(values[i]) != float(values[i])));
  }
}

static void short_floats() {
  check_sums<__half>([] __device__(__half * values, int count) {
    rocshmem_ctx_half_sum_reduce_wg(ON_WORLD, values, values, count);
  });
  check_sums<__hip_bfloat16>([] __device__(__hip_bfloat16 * values, int count) {
    rocshmem_ctx_bfloat16_sum_reduce_wave(ON_WORLD, values, values, count);
  });
  auto* half = zeros<__half>();
  auto* brain = zeros<__hip_bfloat16>();
  run(1, 1, [=] __device__ {
    rocshmem_bfloat16_p(brain, __hip_bfloat16(3.0F), next());
    rocshmem_fence();
    rocshmem_half_p(half, __half(-2.5F), next());
    rocshmem_half_wait_until(half, ROCSHMEM_CMP_LT, __half(-2.0F));
    assert(float(*brain) == 3.0F && float(rocshmem_half_g(half, me())) == -2.5F);
  });
}

static void oldest_spelling() {
  const int* source = ramp<int>(1, 1);
  int* dest = zeros<int>(3);
  long* sync = zeros<long>(ROC_SHMEM_REDUCE_SYNC_SIZE);
  run(1, 128, [=] __device__ {
    __shared__ roc_shmem_ctx_t ctx;
    roc_shmem_wg_init();
    roc_shmem_wg_ctx_create(ROC_SHMEM_CTX_WG_PRIVATE, &ctx);
    roc_shmemx_ctx_int_put_wg(ctx, dest, source, 1, next());
    roc_shmem_ctx_int_sum_wg_to_all(ctx, dest + 1, source, 1, 0, 0, pes(), nullptr, sync);
    roc_shmem_ctx_int_max_wg_to_all(ctx, ROC_SHMEM_TEAM_WORLD, dest + 2, source, 1);
    roc_shmem_wg_ctx_destroy(ctx);
    roc_shmem_wg_finalize();
  });
  EXPECT(dest[0] == previous() && dest[1] == rank_sum() && dest[2] == pes() - 1);
}

int main(int argc, char** argv) {
  const Library library;
  SCENARIO(reductions);
  SCENARIO(exchanges);
  SCENARIO(registered_source);
  SCENARIO(uneven_exchange);
  SCENARIO(barriers);
  SCENARIO(side_by_side);
  SCENARIO(on_streams);
  SCENARIO(tile_transfers);
  SCENARIO(tile_collectives);
  SCENARIO(short_floats);
  SCENARIO(oldest_spelling);
  return no_scenario(argc, argv);
}
