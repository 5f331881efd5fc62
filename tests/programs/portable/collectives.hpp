// The scenarios of rocshmem.hip for contexts, teams, collectives and streams.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include "gpu.hpp"

/// More are created than the pool holds at once.
inline void contexts() {
  constexpr int blocks = 4;
  constexpr int rounds = 260;
  rocshmem_team_t evens = split(0, 2, (pes + 1) / 2);
  long* words = zeros<long>(blocks + 2);
  run(blocks, 64, [=] __device__() {
    __shared__ rocshmem_ctx_t ctx;
    EACH(round, rounds) {
      VERIFY(rocshmem_wg_ctx_create(0, &ctx) == 0);
      if (threadIdx.x == 0 && round % 20 == 0)
        rocshmem_ctx_long_atomic_inc(ctx, words + blockIdx.x, neighbour(1));
      rocshmem_wg_ctx_destroy(&ctx);
      __syncthreads();
    }
    if (evens == ROCSHMEM_TEAM_INVALID || blockIdx.x != 0) return;
    VERIFY(rocshmem_wg_team_create_ctx(evens, 0, &ctx) == 0);
    const int rank_after = (rocshmem_ctx_my_pe(ctx) + 1) % rocshmem_ctx_n_pes(ctx);
    if (threadIdx.x == 0) rocshmem_ctx_long_p(ctx, words + blocks, my_pe() + 1, rank_after);
    rocshmem_ctx_barrier_wg(ctx, evens);
    rocshmem_wg_ctx_destroy(&ctx);
  });
  rocshmem_ctx_t on_host;
  EXPECT(rocshmem_ctx_create(0, &on_host) == 0);
  rocshmem_ctx_long_p(on_host, words + blocks + 1, me, next);
  rocshmem_ctx_quiet(on_host);
  rocshmem_ctx_destroy(on_host);
  rocshmem_sync_all();
  const std::vector<long> arrived = download(words, blocks + 2);
  EACH(block, blocks) RESULT(arrived[block], rounds / 20);
  const int last_even = (pes - 1) / 2 * 2;
  RESULT(arrived[blocks], me % 2 != 0 ? 0 : (me == 0 ? last_even : me - 2) + 1);
  RESULT(arrived[blocks + 1], previous);
  if (evens != ROCSHMEM_TEAM_INVALID) rocshmem_team_destroy(evens);
}

/// Each slot serves many teams, of other members, whose flags must start clean.
inline void many_teams() {
  const long* one = filled<long>(1, [](int) { return 1; });
  long* counts = zeros<long>(2);
  EACH(round, 2000) {
    const int first = round % pes;
    const int size = pes - first;
    rocshmem_team_t team = split(first, 1, size);
    if (team == ROCSHMEM_TEAM_INVALID) continue;
    if (round % 101 == 0) {
      rocshmem_ctx_long_sum_reduce(ROCSHMEM_CTX_DEFAULT, team, counts, one, 1);
      launch(1, 64, [=] __device__() {
        rocshmem_ctx_long_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, team, counts + 1, one, 1);
      });
      wait_for_kernels();
      for (const long count : download(counts, 2)) RESULT(count, size);
    }
    rocshmem_team_destroy(team);
  }
}

enum class Side { host, stream, wave, group };

struct Exchange {
  collective kind;
  rocshmem_team_t team;
  long* dest;
  long* source;
  int count;
  int root;
};

#define ON_TEAM ROCSHMEM_CTX_DEFAULT, call.team, call.dest, call.source, call.count
#define REDUCTIONS(S, ...) \
  if (call.kind == sum) rocshmem_ctx_long_sum_reduce##S(__VA_ARGS__); \
  if (call.kind == maximum) rocshmem_ctx_long_max_reduce##S(__VA_ARGS__); \
  if (call.kind == bit_xor) rocshmem_ctx_long_xor_reduce##S(__VA_ARGS__)
#define IN_KERNEL(S) \
  if (call.kind == broadcast) rocshmem_ctx_long_broadcast##S(ON_TEAM, call.root); \
  if (call.kind == fcollect) rocshmem_ctx_long_fcollect##S(ON_TEAM); \
  if (call.kind == alltoall) rocshmem_ctx_long_alltoall##S(ON_TEAM); \
  REDUCTIONS(S, ON_TEAM)

inline void carry_out(const Exchange call, Side side) {
  const size_t bytes = call.count * sizeof(long);
  if (side == Side::host) {
    if (call.kind == broadcast) rocshmem_ctx_long_broadcast(ON_TEAM, call.root);
    REDUCTIONS(, ON_TEAM);
  } else if (side == Side::stream) {
    if (call.kind == broadcast)
      rocshmem_broadcastmem_on_stream(call.team, call.dest, call.source, bytes, call.root, nullptr);
    if (call.kind == alltoall)
      rocshmem_alltoallmem_on_stream(call.team, call.dest, call.source, bytes, nullptr);
    REDUCTIONS(_on_stream, ON_TEAM, nullptr);
  } else {
    launch(1, group_size, [=] __device__() {
      if (side == Side::group) {
        IN_KERNEL(_wg);
      } else if (takes_part(Scope::wave)) {
        IN_KERNEL(_wave);
      }
    });
  }
  wait_for_kernels();
}

inline void check_collective(Exchange call, Side side) {
  if (call.team == ROCSHMEM_TEAM_INVALID) return;
  const int rank = rocshmem_team_my_pe(call.team);
  const int size = rocshmem_team_n_pes(call.team);
  const int length = result_length(call.kind, size, call.count);
  std::vector<long> values(length + 1, 77);
  upload(call.dest, values);
  EACH(i, length) values[i] = contribution(rank, i);
  upload(call.source, values);
  call.root = size - 1;
  rocshmem_team_sync(call.team);
  carry_out(call, side);
  values = download(call.dest, length + 1);
  const bool is_left_alone = call.kind == broadcast && rank == call.root;
  EACH(i, length)
  RESULT(values[i], is_left_alone ? 77 : collective_result(call.kind, rank, size, call.count, i));
  RESULT(values[length], 77);
  rocshmem_team_sync(call.team);
}

inline void collectives() {
  constexpr int large = 140001;
  long* dest = zeros<long>(large + (1031 * pes));
  long* source = zeros<long>(large + (1031 * pes));
  rocshmem_team_t evens = split(0, 2, (pes + 1) / 2);
  for (const Side side : {Side::host, Side::stream, Side::wave, Side::group}) {
    for (const collective kind : {broadcast, fcollect, alltoall, sum, maximum, bit_xor}) {
      if ((kind == fcollect && side < Side::wave) || (kind == alltoall && side == Side::host))
        continue;
      check_collective({kind, ROCSHMEM_TEAM_WORLD, dest, source, kind == maximum ? 1 : 1031, 0},
                       side);
      check_collective({kind, evens, dest, source, 5, 0}, side);
    }
    check_collective({sum, ROCSHMEM_TEAM_WORLD, dest, source, large, 0}, side);
    check_collective({broadcast, ROCSHMEM_TEAM_WORLD, dest, source, large, 0}, side);
    if (side != Side::stream) continue;
    check_collective({alltoall, ROCSHMEM_TEAM_WORLD, dest, source, large / pes, 0}, side);
    check_collective({maximum, evens, dest, source, large / 3, 0}, side);
  }
  if (evens != ROCSHMEM_TEAM_INVALID) rocshmem_team_destroy(evens);
}

/// One round of the next scenario. `fold` is the reduction, and `folded` its value for an index.
template <class T, class Fold, class Folded>
__device__ void exchange_in_turn(T* source, T* dest, int round, Fold fold, Folded folded) {
  const int lengths[] = {1, 3, 2, 41, 1, 300, 1501};
  const int count = lengths[round % 7];
  const int size = rocshmem_n_pes();
  const int root = round % size;
  const auto each = [&](int length, auto action) {
    for (int i = threadIdx.x; i < length; i += blockDim.x) action(i);
    __syncthreads();
  };
  const auto value = [&](int pe, int i) { return static_cast<T>(contribution(pe, i + round)); };
  each(count * size, [&](int i) { source[i] = value(my_pe(), i); });
  for (int repeat = 0; repeat < 2; ++repeat)
    rocshmem_ctx_broadcastmem_wg(ON_WORLD, dest, source, count * sizeof(T), root);
  each(count, [&](int i) { VERIFY(my_pe() == root || dest[i] == value(root, i)); });
  if (round % 3 == 0) return;
  rocshmem_ctx_alltoallmem_wg(ON_WORLD, dest, source, count * sizeof(T));
  each(count * size,
       [&](int i) { VERIFY(dest[i] == value(i / count, (my_pe() * count) + (i % count))); });
  rocshmem_ctx_fcollectmem_wg(ON_WORLD, dest, source, count * sizeof(T));
  each(count * size, [&](int i) { VERIFY(dest[i] == value(i / count, i % count)); });
  fold(source, count);
  each(count, [&](int i) {
    T expected = value(0, i);
    for (int pe = 1; pe < size; ++pe) expected = folded(expected, value(pe, i));
    VERIFY(source[i] == expected);
  });
}

/// Nothing syncs between the calls, they reuse their buffers at once, and some are misaligned.
inline void collectives_in_a_row() {
  const int room = (1501 * pes) + 4;
  auto* floats = zeros<float>(2 * room);
  auto* shorts = zeros<short>(2 * room);
  run(1, group_size, [=] __device__() {
    EACH(round, 14) {
      const int shift = round % 4;
      exchange_in_turn(
          floats + shift, floats + room, round,
          [](float* values, int count) {
            rocshmem_ctx_float_sum_reduce_wg(ON_WORLD, values, values, count);
          },
          [](float a, float b) { return a + b; });
      exchange_in_turn(
          shorts + shift, shorts + room, round + 1,
          [](short* values, int count) {
            rocshmem_ctx_short_min_reduce_wg(ON_WORLD, values, values, count);
          },
          [](short a, short b) { return b < a ? b : a; });
    }
  });
}

/// In the alltoallv, PE p sends (p + q) % 4 elements to PE q.
inline void uneven_collectives() {
  long* source = filled<long>(4 * pes, [](int i) { return contribution(me, i); });
  auto* counts = filled<size_t>(pes, [](int pe) { return (me + pe) % 4; });
  auto* places = filled<size_t>(pes, [](int pe) { return 4 * pe; });
  long* dest = zeros<long>(4 * pes);
  long* shares = zeros<long>(12);
  rocshmem_ctx_long_sum_reduce_scatter(ON_WORLD, shares, source, 4);
  run(1, group_size, [=] __device__() {
    rocshmem_long_alltoallv_wg(ROCSHMEM_TEAM_WORLD, dest, counts, places, source, counts, places);
    rocshmem_ctx_long_sum_reduce_scatter_wg(ON_WORLD, shares + 4, source, 4);
    if (takes_part(Scope::wave))
      rocshmem_ctx_long_sum_reduce_scatter_wave(ON_WORLD, shares + 8, source, 4);
  });
  const std::vector<long> arrived = download(dest, 4 * pes);
  EACH(i, 4 * pes)
  RESULT(arrived[i], i % 4 < (me + (i / 4)) % 4 ? contribution(i / 4, (4 * me) + (i % 4)) : 0);
  const std::vector<long> sums = download(shares, 12);
  EACH(i, 12) RESULT(sums[i], collective_result(sum, me, pes, 4, (4 * me) + (i % 4)));
}

/// Each barrier completes the puts of all who call it. Three groups do so side by side.
inline void barriers() {
  constexpr int blocks = 3;
  const std::vector<rocshmem_team_t> own{ROCSHMEM_TEAM_WORLD, split(0, 1, pes), split(0, 1, pes)};
  auto* teams = filled<rocshmem_team_t>(blocks, [&](int i) { return own[i]; });
  int* words = zeros<int>(blocks * group_size);
  run(blocks, group_size, [=] __device__() {
    rocshmem_team_t team = teams[blockIdx.x];
    EACH(round, 6) {
      const auto scope = static_cast<Scope>(round % 3);
      if (takes_part(scope)) {
        rocshmem_int_p(words + thread_in_grid(), round + 1, neighbour(1));
        if (scope == Scope::thread) rocshmem_ctx_barrier(ROCSHMEM_CTX_DEFAULT, team);
        if (scope == Scope::wave) rocshmem_ctx_barrier_wave(ROCSHMEM_CTX_DEFAULT, team);
        if (scope == Scope::group) rocshmem_ctx_barrier_wg(ROCSHMEM_CTX_DEFAULT, team);
        VERIFY(words[thread_in_grid() ^ (scope == Scope::thread ? 0 : 31)] == round + 1);
      }
      rocshmem_ctx_sync_wg(ROCSHMEM_CTX_DEFAULT, team);
    }
  });
  for (const int word : download(words, blocks * group_size)) RESULT(word, 6);
  rocshmem_team_destroy(own[1]);
  rocshmem_team_destroy(own[2]);
}

inline void streams() {
  constexpr int count = 5000;
  constexpr size_t bytes = count * sizeof(int);
  const int* source = filled<int>(count, [](int i) { return me + i; });
  int* stages = zeros<int>(3 * count);
  auto* signal = zeros<uint64_t>();
  hipStream_t stream = nullptr;
  HIP(hipStreamCreate(&stream));
  rocshmem_putmem_signal_on_stream(stages, source, bytes, signal, 7, ROCSHMEM_SIGNAL_SET, next,
                                   stream);
  rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 7, stream);
  rocshmem_putmem_on_stream(stages + count, stages, bytes, next, stream);
  rocshmem_quiet_on_stream(stream);
  rocshmem_sync_all_on_stream(stream);
  rocshmem_getmem_on_stream(stages + (2 * count), stages + count, bytes, next, stream);
  rocshmem_barrier_all_on_stream(stream);
  HIP(hipStreamSynchronize(stream));
  HIP(hipStreamDestroy(stream));
  const std::vector<int> arrived = download(stages + (2 * count), count);
  EACH(i, count) RESULT(arrived[i], previous + i);
}

struct Matrix {
  using element_type = int;
  static constexpr int ndim = 2;
  int* data;
  int strides[2];
  __device__ int* data_handle() const { return data; }
  __device__ int stride(int axis) const { return strides[axis]; }
};

struct Point {
  int along[2];
  __device__ int get(int axis) const { return along[axis]; }
};

/// The matrices are 8 by 8.
inline void tiles() {
  int* source = filled<int>(64, [](int i) { return (100 * me) + i; });
  int* dest = zeros<int>(64 * (4 + pes));
  run(1, group_size, [=] __device__() {
    const auto at = [=](int matrix) { return Matrix{dest + (64 * matrix), {8, 1}}; };
    const Matrix from{source, {8, 1}};
    const Point start{{0, 2}};
    const Point end{{8, 7}};
    VERIFY(rocshmem_tile_put_wg(at(0), from, start, end, neighbour(1), 0) == 0);
    if (takes_part(Scope::wave))
      rocshmem_tile_get_wave(Matrix{dest + 64, {1, 8}}, from, start, end, neighbour(-1), 0);
    rocshmem_barrier_all_wg();
    rocshmem_tile_broadcast_wg(ROCSHMEM_TEAM_WORLD, at(2), from, start, end, 0, 0);
    rocshmem_tile_sum_reduce_wg(ROCSHMEM_TEAM_WORLD, at(3), from, start, end, 0, 0);
    rocshmem_tile_allgather_wg(ROCSHMEM_TEAM_WORLD, at(4), from, start, end, 0);
  });
  const std::vector<int> arrived = download(dest, 64 * (4 + pes));
  EACH(i, 64) {
    const int inside = i % 8 >= 2 && i % 8 < 7 ? 1 : 0;
    RESULT(arrived[i], inside * ((100 * previous) + i));
    RESULT(arrived[64 + (i % 8 * 8) + (i / 8)], arrived[i]);
    RESULT(arrived[128 + i], me == 0 ? 0 : inside * i);
    RESULT(arrived[192 + i], me == 0 ? inside * pes * ((50 * (pes - 1)) + i) : 0);
    EACH(pe, pes) RESULT(arrived[256 + (64 * pe) + i], inside * ((100 * pe) + i));
  }
}

/// The values are small whole numbers, so that no order of summing rounds them.
inline void short_floats() {
  auto* halves = filled<__half>(4, [](int) { return __float2half(me % 4); });
  auto* brains = zeros<__hip_bfloat16>(3);
  rocshmem_ctx_half_sum_reduce(ON_WORLD, halves + 1, halves, 1);
  run(1, 64, [=] __device__() {
    if (threadIdx.x == 0) {
      rocshmem_bfloat16_p(brains, __float2bfloat16(my_pe() % 4), neighbour(1));
      rocshmem_fence();
      rocshmem_half_p(halves + 3, __float2half(-2.5F), neighbour(1));
      rocshmem_half_wait_until(halves + 3, ROCSHMEM_CMP_EQ, __float2half(-2.5F));
    }
    rocshmem_ctx_half_sum_reduce_wg(ON_WORLD, halves + 2, halves, 1);
    rocshmem_ctx_bfloat16_max_reduce_wg(ON_WORLD, brains + 1, brains, 1);
    VERIFY(__bfloat162float(brains[1]) == (rocshmem_n_pes() > 4 ? 3 : rocshmem_n_pes() - 1));
  });
  int total = 0;
  EACH(pe, pes) total += pe % 4;
  for (const __half value : download(halves + 1, 2)) RESULT(__half2float(value), total);
}
