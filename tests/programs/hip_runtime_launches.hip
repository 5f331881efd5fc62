// The ways to launch a kernel, and the ways to get it wrong.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include "tests/programs/hip_runtime.h"

namespace {

struct Pair {
  char small;
  double large;
};

__device__ int total;
__constant__ int weights[2];

__global__ void add(int* sum, char a, Pair b, long c) {
  atomicAdd(sum, a + b.small + static_cast<int>(b.large) + static_cast<int>(c));
}

__global__ void count() { atomicAdd(&total, weights[1]); }

__global__ void __launch_bounds__(128) bounded(int* out) {
  __shared__ int staged[4096];
  staged[threadIdx.x] = 1;
  __syncthreads();
  *out = staged[0];
}

__global__ void store(int* to, int value) { *to = value; }

__global__ void await(volatile int* flag) {
  while (*flag == 0) {
  }
}

/// No block ends before `all` have started.
__global__ void meet(int* arrived, int all) {
  atomicAdd_system(arrived, 1);
  while (atomicAdd_system(arrived, 0) < all) {
  }
}

int store_and_return(int* to, int value) {
  store<<<1, 1>>>(to, value);
  return value;
}

void spellings() {
  int* sum = device_ints(1);
  char a = 1;
  Pair b{2, 3.0};
  long c = 4;
  void* arguments[] = {&sum, &a, &b, &c};
  add<<<2, 3>>>(sum, a, b, c);
  OK(hipLaunchKernel(reinterpret_cast<const void*>(add), 1, dim3(2, 2), arguments));
  OK(hipLaunchCooperativeKernel(add, 2, 1, arguments, 0, nullptr));
  const hipLaunchConfig_t config{dim3(1), dim3(1)};
  OK(hipLaunchKernelEx(&config, add, sum, 1, b, 4));

  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  float elapsed = 0;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  hipExtLaunchKernelGGL(add, 1, 1, 0, nullptr, start, stop, 0, sum, 1, b, 4);
  OK(hipEventSynchronize(stop));
  OK(hipEventElapsedTime(&elapsed, start, stop));
  EXPECT(*sum == 140 && elapsed > 0);

  int* words = device_ints(2);
  store<<<1, 1>>>(words, store_and_return(words + 1, 7) + 1);
  OK(hipDeviceSynchronize());
  EXPECT(words[0] == 8 && words[1] == 7);
}

void symbols() {
  const int values[] = {0, 3};
  int result = 0;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(weights), values, sizeof values));
  count<<<2, 2>>>();
  OK(hipMemcpyFromSymbol(&result, HIP_SYMBOL(total), sizeof result));
  EXPECT(result == 12);
}

void bad_launches() {
  int* out = device_ints(1);
  const auto error_of = [&](dim3 grid, dim3 block, size_t shared_bytes = 0,
                            hipStream_t stream = nullptr) {
    bounded<<<grid, block, shared_bytes, stream>>>(out);
    return hipGetLastError();
  };
  EXPECT(error_of(0, 1) == hipErrorInvalidConfiguration);
  EXPECT(error_of(1, {1, 0}) == hipErrorInvalidConfiguration);
  EXPECT(error_of(1, {32, 33}) == hipErrorInvalidConfiguration);
  EXPECT(error_of(1U << 26U, 64) == hipErrorInvalidConfiguration);
  EXPECT(error_of(1, 129) == hipErrorLaunchFailure);
  EXPECT(error_of(1, 1, (48 * 1024) + 1) == hipErrorInvalidValue);

  void* arguments[] = {&out};
  FAILS(hipErrorInvalidDeviceFunction, hipLaunchKernel(bad_launches, 1, 1, arguments));
  FAILS(hipErrorInvalidDeviceFunction, hipLaunchKernel(out, 1, 1, arguments));
  FAILS(hipErrorInvalidValue, hipLaunchKernel(bounded, 1, 1, nullptr));
  FAILS(hipErrorCooperativeLaunchTooLarge,
        hipLaunchCooperativeKernel(bounded, (4 * 304) + 1, 1, arguments));
  FAILS(hipErrorMissingConfiguration, hipLaunchByPtr(reinterpret_cast<const void*>(count)));
  OK(hipDeviceSynchronize());
  EXPECT(*out == 0);

  OK(error_of(1, 128, 48 * 1024));
  OK(hipLaunchCooperativeKernel(bounded, 4 * 304, 1, arguments));
  OK(hipDeviceSynchronize());
  EXPECT(*out == 1);
}

void occupancy() {
  int blocks = 0;
  int threads = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 256, 0));
  EXPECT(blocks == 8);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 16 * 1024));
  EXPECT(blocks == 2);
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, count));
  EXPECT(threads == 1024 && blocks == 2 * 304);
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
  EXPECT(threads == 128 && blocks == 4 * 304);
  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, bounded));
  EXPECT(attributes.maxThreadsPerBlock == 128 && attributes.sharedSizeBytes == 16 * 1024);
  EXPECT(attributes.binaryVersion == 94);
  FAILS(hipErrorInvalidValue,
        hipFuncSetAttribute(bounded, hipFuncAttributeMaxDynamicSharedMemorySize, 64 * 1024));
}

void two_streams() {
  int* flag = device_ints(1);                              // @flag
  await<<<1, 1, 0, new_stream(hipStreamDefault)>>>(flag);  // @await
  store<<<1, 1, 0, new_stream(hipStreamDefault)>>>(flag, 1);
  OK(hipDeviceSynchronize());
}

void masked() {
  const uint32_t wanted[] = {0b1001, 0b10};
  uint32_t mask[10] = {};
  hipStream_t stream = nullptr;
  OK(hipExtStreamCreateWithCUMask(&stream, 2, wanted));
  OK(hipExtStreamGetCUMask(stream, 10, mask));
  EXPECT(mask[0] == wanted[0] && mask[1] == wanted[1] && mask[2] == 0);
  OK(hipExtStreamGetCUMask(nullptr, 10, mask));
  EXPECT(mask[0] == ~0U && mask[9] == 0xffff);
  FAILS(hipErrorInvalidValue, hipExtStreamGetCUMask(stream, 9, mask));
  for (const int blocks : {3, 4}) {
    meet<<<blocks, 1, 64 * 1024, stream>>>(pinned_ints(1), blocks);
    OK(hipStreamSynchronize(stream));
    printf("%d met\n", blocks);
  }
}

/// Each kernel fills its device.
void two_devices() {
  int* arrived = pinned_ints(1);
  int all = 2 * 304;
  void* arguments[] = {&arrived, &all};
  hipLaunchParams parts[2];
  for (const int device : {0, 1}) {
    OK(hipSetDevice(device));
    parts[device] = {reinterpret_cast<void*>(meet), 304, 1, arguments, 64 * 1024, new_stream(0)};
  }
  OK(hipExtLaunchMultiKernelMultiDevice(parts, 2, 0));
  EXPECT(*arrived == all);
  parts[0].stream = parts[1].stream;
  FAILS(hipErrorInvalidDevice, hipLaunchCooperativeKernelMultiDevice(parts, 2, 0));
}

void other_stream() {
  hipStream_t stream = new_stream(0);
  OK(hipSetDevice(1));
  count<<<1, 1, 0, stream>>>();  // @other_stream
  EXPECT(hipGetLastError() == hipErrorInvalidResourceHandle);
}

void batch() {
  int* words = pinned_ints(4);
  hipStreamBatchMemOpParams steps[2] = {};
  steps[0].waitValue = {hipStreamMemOpWaitValue32, words, {1}, hipStreamWaitValueGte};
  steps[1].writeValue = {hipStreamMemOpWriteValue64, words + 2};
  steps[1].writeValue.value64 = 0x200000003;
  hipStream_t stream = new_stream(hipStreamNonBlocking);
  hipGraph_t graph = nullptr;
  hipGraphExec_t exec = nullptr;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipStreamBatchMemOp(stream, 2, steps, 0));
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
  OK(hipGraphLaunch(exec, stream));
  store<<<1, 1>>>(words + 1, 1);
  OK(hipStreamSynchronize(nullptr));
  EXPECT(hipStreamQuery(stream) == hipErrorNotReady && words[2] == 0);
  store<<<1, 1>>>(words, 5);
  OK(hipStreamSynchronize(stream));
  EXPECT(words[2] == 3 && words[3] == 2);
  steps[1].operation = hipStreamMemOpBarrier;
  FAILS(hipErrorInvalidValue, hipStreamBatchMemOp(stream, 2, steps, 0));
}

void forgotten_wait() {
  int* word = pinned_ints(1);
  store<<<1, 1>>>(word, 1);
  printf("%d", *word);
}

#ifdef NEEDS_WAVE_SIZE
static_assert(warpSize == 64);
#endif

void first_launch() {
  count<<<1, 1>>>();  // @first_launch
  fputs(hipGetErrorName(hipGetLastError()), stdout);
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(spellings);
  SCENARIO(symbols);
  SCENARIO(bad_launches);
  SCENARIO(occupancy);
  SCENARIO(two_streams);
  SCENARIO(masked);
  SCENARIO(two_devices);
  SCENARIO(other_stream);
  SCENARIO(batch);
  SCENARIO(forgotten_wait);
  SCENARIO(first_launch);
  return no_scenario(argc, argv);
}
