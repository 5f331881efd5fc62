// Kernels that rely on a wave's lock-step, and some that only seem to.
#include <hip/hip_runtime.h>

#include <cassert>
#include <rocshmem/rocshmem.hpp>

#include "tests/programs/scenario.h"

using namespace rocshmem;

int* memory;

void finish() { EXPECT(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess); }

int wave_size() {
  int size = 0;
  EXPECT(hipDeviceGetAttribute(&size, hipDeviceAttributeWarpSize, 0) == hipSuccess);
  return size;
}

__global__ void sum_by_tree(int* out) {
  __shared__ int sums[64];
  const int lane = static_cast<int>(threadIdx.x);
  sums[lane] = lane;
  for (int step = 1; step < warpSize; step *= 2) {
    if (lane % (2 * step) == 0) sums[lane] += sums[lane + step];  // @tree
  }
  if (lane == 0) *out = sums[0];
}

void tree() {
  sum_by_tree<<<1, wave_size()>>>(memory);
  finish();
  EXPECT(*memory == wave_size() * (wave_size() - 1) / 2);
}

// A compiler for one thread would hoist the load out of the loop, and drop the early stores.
__global__ void pass_down(int* __restrict__ slots, float4* quads) {
  const unsigned lane = threadIdx.x;
  int value = static_cast<int>(lane);
  for (int round = 0; round < 5; ++round) {
    slots[lane] = value;
    value = slots[lane + 1];
  }
  assert(value == (lane + 5 < blockDim.x ? static_cast<int>(lane) + 5 : 0));
  quads[lane] = make_float4(1, 2, 3, static_cast<float>(lane));
  quads[lane + 1] = quads[lane];
  assert(quads[lane + 1].w == static_cast<float>(lane));
}

__global__ void count_in_step(int* count) {
  atomicAdd(count, 1);
  assert(atomicAdd(count, 0) == warpSize);
}

void plain_memory() {
  pass_down<<<1, wave_size()>>>(memory, reinterpret_cast<float4*>(memory + 128));
  count_in_step<<<1, wave_size()>>>(memory + 100);
  finish();
}

__global__ void elect(int* winners) {
  __shared__ unsigned ballot_box;
  ballot_box = threadIdx.x;  // @elect
  if (ballot_box == threadIdx.x) atomicAdd(winners, 1);
}

void one_store_wins() {
  elect<<<1, wave_size()>>>(memory);
  finish();
  EXPECT(*memory == 1);
}

struct Row {
  long cells[5];
};
__device__ int pass_left(int* slots, int value);
extern "C" __device__ int lanes_here();
__device__ Row doubled(Row row);

struct Counter {
  __device__ virtual int count() const { return lanes_here(); }
};
struct Negated : Counter {
  __device__ int count() const override { return -lanes_here(); }
};

__global__ void call_elsewhere(int* slots) {
  const int lane = static_cast<int>(threadIdx.x);
  assert(pass_left(slots, lane) == (lane + 1) % warpSize);
  const Counter plain;
  const Negated negated;
  const Counter* mine = lane < 3 ? &negated : &plain;
  assert(mine->count() == (lane < 3 ? -3 : warpSize - 3));
  const Row row{{lane, 0, 0, 0, 7}};
  assert(doubled(row).cells[0] == 2 * lane && row.cells[4] == 7);
  double (*const functions[])(double) = {floor, ceil};
  assert(functions[lane % 2](0.5) == lane % 2);
}

void other_files() {
  call_elsewhere<<<1, wave_size()>>>(memory);
  finish();
}

__global__ void wait_and_clear(int* flag, int* agreed) {
  if (blockIdx.x == 1) {
    for (int round = 0; round < 20 && threadIdx.x == 0; ++round) {
      atomicExch(flag, 1);
      rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 0);
    }
    return;
  }
  for (int round = 0; round < 20; ++round) {
    if (round % 2 == 0) {
      rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 1);
    } else {
      while (rocshmem_int_test(flag, ROCSHMEM_CMP_EQ, 1) == 0) {
        if (__ballot(1) != ~0ULL >> (64 - warpSize)) *agreed = 0;
      }
    }
    __hip_atomic_store(flag, 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
}

void library_waits() {
  rocshmem_init();
  *memory = 1;
  wait_and_clear<<<2, wave_size()>>>(static_cast<int*>(rocshmem_calloc(1, sizeof(int))), memory);
  finish();
  EXPECT(*memory == 1);
  rocshmem_finalize();
}

__global__ void fetch(const int* from, int* to, long long* took) {
  const long long start = wall_clock64();
  to[threadIdx.x] = rocshmem_int_g(from + threadIdx.x, 1 - rocshmem_my_pe());
  if (threadIdx.x == 0) *took = wall_clock64() - start;
}

void lanes_overlap() {
  rocshmem_init();
  const int* from = static_cast<int*>(rocshmem_calloc(64, sizeof(int)));
  auto* took = reinterpret_cast<long long*>(memory + 64);
  fetch<<<1, 1>>>(from, memory, &took[0]);
  fetch<<<1, 64>>>(from, memory, &took[1]);
  finish();
  EXPECT(took[0] > 0 && took[1] >= took[0] && took[1] < 8 * took[0]);
  rocshmem_finalize();
}

__global__ void lock_then_work(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {  // @lock
  }
  ++*total;
  atomicExch(lock, 0);
}

__global__ void work_inside_loop(int* lock, int* total) {
  for (bool done = false; !done;) {
    if (atomicCAS(lock, 0, 1) == 0) {
      __threadfence();
      ++*total;
      __threadfence();
      atomicExch(lock, 0);
      done = true;
    }
  }
}

void lock_that_hangs() {
  lock_then_work<<<1, 64>>>(memory, memory + 1);
  finish();
}

void lock_that_works() {
  work_inside_loop<<<3, 128>>>(memory, memory + 1);
  finish();
  EXPECT(memory[1] == 3 * 128);
}

__global__ void leave_from_loops(int* counts) {
  for (int i = 0; i < 4; ++i) {
    if (threadIdx.x < 70) {
      if (i < 2) continue;
      return;
    }
  }
  while (threadIdx.x >= 200) return;
  if (threadIdx.x == 199) goto out;
  atomicAdd(&counts[__syncthreads_count(1)], 1);
out:
  atomicAdd(counts, 1);
}

/// The first wave comes to the barrier twice, once in each arm, and the second once in each line.
__global__ void count_waves(int* order) {
  const int lane = static_cast<int>(threadIdx.x);
  if (lane >= warpSize) {
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_s_barrier();
    assert(atomicAdd(order, 0) >= 1);
  } else if (lane % 2 == 0) {
    __builtin_amdgcn_s_barrier();
    if (lane == 0) atomicAdd(order, 1);
  } else {
    __builtin_amdgcn_s_barrier();
    if (lane == 1) atomicAdd(order, 1);
  }
}

void sound_barriers() {
  leave_from_loops<<<1, 256>>>(memory);
  count_waves<<<1, 2 * wave_size()>>>(memory + 300);
  finish();
  EXPECT(memory[129] == 129 && memory[0] == 130);
}

__global__ void alternate(unsigned boundary) {
  for (int i = 0; i < 4; ++i) {
    if ((threadIdx.x >= boundary) == (i % 2 != 0)) continue;
    __syncthreads();  // @alternating
  }
}

void waves_alternate() {
  alternate<<<1, 128>>>(64);
  finish();
}

void lanes_alternate() {
  alternate<<<1, 64>>>(10);
  finish();
}

__global__ void increment(int* count) { ++*count; }  // @increment

void lost_updates() {
  increment<<<1, 32>>>(memory);
  finish();
}

__global__ void use_in_arms(int* words, bool rejoins) {
  if (threadIdx.x == 0) {
    words[0] = 1;  // @first_arm
  } else if (!rejoins) {
    words[threadIdx.x] = words[0];  // @second_arm
  }
  if (rejoins && threadIdx.x != 0) words[threadIdx.x] = words[0];
}

void arms() {
  use_in_arms<<<1, 32>>>(memory, false);
  finish();
}

void after_arms() {
  use_in_arms<<<1, 32>>>(memory, true);
  finish();
}

__global__ void scale(float* values) { values[threadIdx.x] *= 2; }  // @scale

void null_array() {
  scale<<<1, 64>>>(nullptr);
  finish();
}

__global__ void index_locals(int* out, unsigned last) {
  int own[4] = {};
  own[threadIdx.x == 9 ? last : 0] = 1;  // @locals
  out[threadIdx.x] = own[out[100]];
}

void local_overrun() {
  index_locals<<<1, 64>>>(memory, 3);
  finish();
  index_locals<<<1, 64>>>(memory, 4);
  finish();
}

int main(int argc, char** argv) {
  EXPECT(hipMallocManaged(&memory, 4096) == hipSuccess);
  memset(memory, 0, 4096);
  SCENARIO(tree);
  SCENARIO(plain_memory);
  SCENARIO(one_store_wins);
  SCENARIO(other_files);
  SCENARIO(library_waits);
  SCENARIO(lanes_overlap);
  SCENARIO(lock_that_hangs);
  SCENARIO(lock_that_works);
  SCENARIO(sound_barriers);
  SCENARIO(waves_alternate);
  SCENARIO(lanes_alternate);
  SCENARIO(lost_updates);
  SCENARIO(arms);
  SCENARIO(after_arms);
  SCENARIO(null_array);
  SCENARIO(local_overrun);
  return no_scenario(argc, argv);
}
