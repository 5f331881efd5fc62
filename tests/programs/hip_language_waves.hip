// What threads do together, for either size of wave.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include "hip_language.h"

namespace cg = cooperative_groups;

constexpr uint64_t all_lanes = ~uint64_t{0};
constexpr uint64_t even_lanes = 0x5555555555555555;

__device__ int my_lane() { return threadIdx.x % warpSize; }
__device__ uint64_t in_wave(uint64_t mask) { return warpSize == 64 ? mask : mask & 0xffffffff; }

__global__ void shuffles() {
  const int lane = my_lane();
  for (int width = 1; width <= warpSize; width *= 2) {
    const int place = lane % width;
    CHECK(__shfl(lane, 3, width) == lane - place + 3 % width);
    CHECK(__shfl(lane, -1, width) == lane - place + width - 1);
    CHECK(__shfl_up(lane, 2, width) == (place >= 2 ? lane - 2 : lane));
    CHECK(__shfl_down(lane, 3, width) == (place + 3 < width ? lane + 3 : lane));
    // An earlier segment may be read, a later one may not.
    CHECK(__shfl_xor(lane, 4, width) == (width > 4 || (lane & 4) != 0 ? lane ^ 4 : lane));
  }
  CHECK(__shfl_xor(lane + 0.25, 1) == (lane ^ 1) + 0.25);
  CHECK(__shfl_sync(all_lanes, -(1LL << 40) - lane, 7) == -(1LL << 40) - 7);
  CHECK(__shfl_xor_sync(all_lanes, __half(lane), 1) == __half(lane ^ 1));
  CHECK(__shfl(make_int3(lane, -lane, 2 * lane), 5) == make_int3(5, -5, 10));
  if (lane % 2 == 0) {
    CHECK(__shfl(lane + 1, 1) == 0);
    CHECK(__shfl_down_sync(even_lanes, lane, 2) == (lane + 2 < warpSize ? lane + 2 : lane));
  }
}

__global__ void votes() {
  const int lane = my_lane();
  CHECK(__lane_id() == static_cast<unsigned>(lane));
  CHECK(__popcll(__lanemask_lt()) == __lane_id());
  CHECK((__lanemask_lt() ^ __lanemask_eq() ^ __lanemask_gt()) == in_wave(all_lanes));
  CHECK(__ballot(lane % 2 == 0) == in_wave(even_lanes));
  CHECK(__any(lane == 9) + 2 * __any(0) + 4 * __all(256) + 8 * __all(lane != 9) == 5);
  if (lane % 2 == 0) {
    CHECK(__activemask() == in_wave(even_lanes));
    CHECK(__all(lane % 2 == 0) == 1);
    __syncwarp(even_lanes);
  }
  const uint64_t octet = uint64_t{0xff} << lane / 8 * 8;
  CHECK(__ballot_sync(octet, lane % 2 == 0) == (octet & even_lanes));
  CHECK(__any_sync(octet, lane == 9) == (lane / 8 == 1));
  CHECK(__all_sync(octet, lane != 9) == (lane / 8 != 1));
  CHECK(__match_any(lane / 8 * 0.5) == octet);
  int same = -1;
  CHECK(__match_all(lane / 8, &same) == 0 && same == 0);
  CHECK(__match_all_sync(octet, lane / 8, &same) == octet && same == 1);
  CHECK(__reduce_add_sync(octet, lane) == lane / 8 * 64 + 28);
  CHECK(__reduce_min_sync(all_lanes, 5 - lane) == 6 - warpSize);
  CHECK(__reduce_max_sync(octet, lane * 1.0F) == (lane | 7));
  CHECK(__reduce_or_sync(all_lanes, 1U << lane % 5) == 31);
  CHECK(__reduce_and_sync(octet, lane) == (lane & ~7));
  CHECK(__reduce_xor_sync(octet, 1 << lane % 8 | 256) == 255);
}

__global__ void builtins() {
  const int lane = my_lane();
  CHECK(__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)) == __lane_id());
  CHECK(__builtin_amdgcn_readlane(lane * 2, 7) == 14);
  if (lane > 4) CHECK(__builtin_amdgcn_readfirstlane(lane) == 5);
  CHECK(__builtin_amdgcn_ballot_w32(lane < 3) == 7);
  CHECK(__builtin_amdgcn_ds_bpermute(4 * (lane + 1), lane) == (lane + 1) % warpSize);
  CHECK(__builtin_amdgcn_ds_permute(4 * (lane + 1), lane) == (lane + warpSize - 1) % warpSize);
  CHECK(__builtin_amdgcn_ds_swizzle(lane, 0x101f) == (lane ^ 4));
  CHECK(__builtin_amdgcn_ds_swizzle(lane, 0x801b) == (lane ^ 3));
  CHECK(__builtin_amdgcn_mov_dpp(lane, 0xb1, 15, 15, true) == (lane ^ 1));
  CHECK(__builtin_amdgcn_update_dpp(-1, lane, 0x112, 15, 15, false) ==
        (lane % 16 >= 2 ? lane - 2 : -1));
  CHECK(__builtin_amdgcn_update_dpp(-1, lane, 0x142, 0xa, 15, false) ==
        (lane / 16 % 2 == 1 ? lane / 16 * 16 - 1 : -1));
  CHECK(__ockl_wfred_add_i32(2) == 2 * warpSize);
  CHECK(__ockl_get_global_id(0) == blockIdx.x * blockDim.x + __builtin_amdgcn_workitem_id_x());

  __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  if (threadIdx.x == blockDim.x - 1) atomicExch(&ready, 1);
  while (threadIdx.x == 0 && atomicAdd(&ready, 0) == 0) __builtin_amdgcn_s_sleep(1);
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP);
  __builtin_amdgcn_s_waitcnt(0);
  __builtin_amdgcn_sched_barrier(0);
}

__global__ void barriers() {
  CHECK(__syncthreads_count(threadIdx.x % 10 == 0) == 10);
  CHECK(__syncthreads_or(threadIdx.x == 99) == 1);
  CHECK(__syncthreads_or(0) == 0);
  CHECK(__syncthreads_and(threadIdx.x != 99) == 0);
  CHECK(__syncthreads_and(7) == 1);
  __shared__ unsigned slots[100];
  slots[threadIdx.x] = threadIdx.x;
  __syncwarp();
  CHECK(slots[threadIdx.x ^ 1] == (threadIdx.x ^ 1));
}

template <class Value>
__device__ void number_atomics() {
  __shared__ Value sum, least, most, owner;
  const Value mine = static_cast<Value>(threadIdx.x + 1);
  if (threadIdx.x == 0) sum = most = owner = 0, least = 1000;
  __syncthreads();
  atomicAdd(&sum, mine);
  atomicSub_system(&sum, 1);
  atomicMin(&least, mine);
  atomicMax_system(&most, mine);
  CHECK(__syncthreads_count(atomicCAS(&owner, 0, mine) == 0) == 1);
  CHECK(sum == 4950 && least == 1 && most == 100);
  __syncthreads();
}

__global__ void atomics() {
  number_atomics<int>();
  number_atomics<unsigned>();
  number_atomics<uint64_t>();
  number_atomics<unsigned long long>();
  number_atomics<float>();
  number_atomics<double>();
  __shared__ unsigned up, down, bits;
  __shared__ float unsafe;
  __shared__ __half2 pair;
  if (threadIdx.x == 0) up = down = bits = 0, unsafe = 0, pair = __float2half2_rn(0);
  __syncthreads();
  atomicInc(&up, 6);
  atomicDec(&down, 6);
  atomicXor(&bits, 1U << threadIdx.x % 3);
  unsafeAtomicAdd(&unsafe, 0.5F);
  unsafeAtomicAdd(&pair, __floats2half2_rn(1, -2));
  __syncthreads();
  CHECK(up == 2 && down == 5 && bits == 6 && unsafe == 50);
  CHECK(pair == __floats2half2_rn(100, -200));
}

__device__ int sum_by_sharing(cg::thread_group group, int* slots, int value) {
  slots[group.thread_rank()] = value;
  group.sync();
  int sum = 0;
  for (unsigned rank = 0; rank < group.size(); ++rank) sum += slots[rank];
  cg::sync(group);
  return sum;
}

__global__ void groups() {
  __shared__ int slots[96];
  const cg::thread_block block = cg::this_thread_block();
  const unsigned rank = threadIdx.y * 12 + threadIdx.x;
  CHECK(block.size() == 96 && block.thread_rank() == rank);
  CHECK(sum_by_sharing(block, slots, 1) == 96);
  CHECK(sum_by_sharing(cg::tiled_partition(block, 8), slots + rank / 8 * 8, rank % 8) == 28);

  const cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  CHECK(tile.thread_rank() == rank % 16 && tile.meta_group_rank() == rank / 16);
  CHECK(tile.meta_group_size() == 6);
  CHECK(tile.shfl(rank, 2) == rank / 16 * 16 + 2);
  CHECK(tile.shfl_xor(rank, 1) == (rank ^ 1));
  CHECK(tile.ballot(rank % 16 < 3) == 7);
  CHECK(tile.any(rank == 20) == (rank / 16 == 1));
  CHECK(cg::reduce(tile, rank, cg::greater<unsigned>()) == (rank | 15));
  CHECK(cg::tiled_partition<4>(tile).meta_group_rank() == rank % 16 / 4);
  CHECK(cg::binary_partition(tile, rank % 4 == 0).size() == (rank % 4 == 0 ? 4 : 12));

  if (rank % 2 == 1 && rank < 32) {
    const cg::coalesced_group odd = cg::coalesced_threads();
    CHECK(odd.size() == 16 && odd.thread_rank() == rank / 2);
    CHECK(odd.shfl(rank, 2) == 5);
    CHECK(odd.shfl_down(rank, 1) == (rank < 31 ? rank + 2 : rank));
    CHECK(odd.shfl_up(rank, 1) == (rank > 1 ? rank - 2 : rank));
    CHECK(odd.match_any(rank / 8) == 15ULL << rank / 8 * 4);
    CHECK(cg::tiled_partition(odd, 4).shfl(rank, 0) == rank / 8 * 8 + 1);
  }
}

__device__ unsigned arrived;
__global__ void whole_grid() {
  const cg::grid_group grid = cg::this_grid();
  CHECK(grid.is_valid() && grid.size() == 210);
  atomicAdd(&arrived, grid.thread_rank());
  grid.sync();
  CHECK(arrived == 209 * 210 / 2);
}
void grid_sync() {
  EXPECT(hipLaunchCooperativeKernel(whole_grid, dim3(3), dim3(70), nullptr, 0, nullptr) ==
         hipSuccess);
  finish();
}

__global__ void clocks(int kilohertz) {
  const long long cycles = clock64(), ticks = wall_clock64();
  while (wall_clock64() - ticks < 100000) __builtin_amdgcn_s_sleep(1);
  const double rate = 1e5 * (clock64() - cycles) / (wall_clock64() - ticks);
  CHECK(fabs(rate / kilohertz - 1) < 0.05);
}
void clock_rates() {
  int kilohertz = 0;
  EXPECT(hipDeviceGetAttribute(&kilohertz, hipDeviceAttributeClockRate, 0) == hipSuccess);
  clocks<<<1, 1>>>(kilohertz);
  finish();
}

__global__ void absent_lanes() {
  if (threadIdx.x < 8) __shfl_sync(all_lanes, 1, 0);  // @absent
}
__global__ void failed_assertion() { assert(threadIdx.x != 3); }  // @assertion

int main(int argc, char** argv) {
  KERNEL_SCENARIO(shuffles, 2, 128)
  KERNEL_SCENARIO(votes, 2, 128)
  KERNEL_SCENARIO(builtins, 2, 128)
  KERNEL_SCENARIO(barriers, 2, 100)
  KERNEL_SCENARIO(atomics, 2, 100)
  KERNEL_SCENARIO(groups, 2, dim3(12, 8))
  KERNEL_SCENARIO(absent_lanes, 1, 64)
  KERNEL_SCENARIO(failed_assertion, 1, 64)
  SCENARIO(grid_sync);
  SCENARIO(clock_rates);
  return no_scenario(argc, argv);
}
