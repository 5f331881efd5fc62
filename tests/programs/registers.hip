// Grids that wait for all their blocks, while each thread holds many values.
#include <hip/hip_runtime.h>

#include "scenario.h"

namespace {

constexpr int many = 160;
constexpr int lanes = 64;

__device__ float rows[(many * lanes) + 1];
__device__ float sums[lanes];
__device__ int arrived, released;

template <int count, class Wait>
__device__ void hold_over(Wait wait) {
  float held[count];
#pragma unroll
  for (int i = 0; i < count; ++i) held[i] = rows[(i * lanes) + threadIdx.x];
  wait();
  float sum = 0;
#pragma unroll
  for (int i = 0; i < count; ++i) sum = (sum * rows[many * lanes]) + held[i];
  if (blockIdx.x == 0) sums[threadIdx.x] = sum;
}

__device__ void await(int* word, int value) {
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value) {
  }
}

__device__ void meet() {
  __shared__ int votes[lanes];
  votes[threadIdx.x] = __shfl_xor(static_cast<int>(sinf(rows[0])), 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&arrived, 1 + votes[1]);
  await(&arrived, gridDim.x);
}

struct Large {
  long words[8];
};

__global__ __launch_bounds__(lanes) void heavy(Large large) {
  hold_over<many>([&] { meet(), await(&released, large.words[7]); });
}
__global__ __launch_bounds__(lanes) void light() { hold_over<8>(meet); }
__global__ __launch_bounds__(lanes, 4) void bounded() { hold_over<many>(meet); }
__global__ __launch_bounds__(lanes) __attribute__((amdgpu_waves_per_eu(4))) void with_attribute() {
  hold_over<many>(meet);
}
__global__ __launch_bounds__(lanes) void never_waits() {
  hold_over<many>([] { __syncthreads(); });
}
/// The back end has no such division, which must not cost the other kernels their counts.
__global__ void not_for_a_card(long double* number) {
  meet();
  number[0] /= number[1];
}
__global__ void release() {
  await(&arrived, 1);
  __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
}

int units() {
  int count = 0;
  EXPECT(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount, 0) == hipSuccess);
  return count;
}

template <class Kernel>
int occupancy(Kernel kernel) {
  int blocks = 0;
  EXPECT(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, lanes, 0) == hipSuccess);
  return blocks;
}

void finish() { EXPECT(hipDeviceSynchronize() == hipSuccess); }

void occupancies() {
  hipFuncAttributes attributes{};
  EXPECT(hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(heavy)) == hipSuccess);
  EXPECT(attributes.numRegs == 0 || (attributes.numRegs > 128 && attributes.numRegs <= many));
  printf("%d %d %d %d %d %d\n", occupancy(heavy), occupancy(light), occupancy(bounded),
         occupancy(with_attribute), occupancy(never_waits), occupancy(not_for_a_card));
}

void one_too_many() {
  const int blocks = (occupancy(heavy) * units()) + 1;
  Large large{};
  void* arguments[] = {&large};
  EXPECT(hipLaunchCooperativeKernel(heavy, blocks, lanes, arguments, 0, nullptr) ==
         hipErrorCooperativeLaunchTooLarge);
  heavy<<<blocks, lanes>>>(large);  // @too_many
  finish();
}

/// The small kernel runs in the registers that the full grid leaves over.
void full() {
  hipStream_t other = nullptr;
  EXPECT(hipStreamCreateWithFlags(&other, hipStreamNonBlocking) == hipSuccess);
  heavy<<<occupancy(heavy) * units(), lanes>>>({{0, 0, 0, 0, 0, 0, 0, 1}});
  for (int count = 0; count < occupancy(heavy) * units();) {
    EXPECT(hipMemcpyFromSymbolAsync(&count, arrived, sizeof count, 0, hipMemcpyDeviceToHost,
                                    other) == hipSuccess);
    EXPECT(hipStreamSynchronize(other) == hipSuccess);
  }
  release<<<1, 1, 0, other>>>();
  finish();
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(occupancies);
  SCENARIO(one_too_many);
  SCENARIO(full);
  return no_scenario(argc, argv);
}
