// Symbols, and mistakes with HIP's host API that ROCm 7 refuses or does not survive.

#include <hip/hip_runtime.h>

#include "scenario.h"

#define OK(...) EXPECT((__VA_ARGS__) == hipSuccess)

__device__ const int primes[3] = {2, 3, 5};
__device__ const int answer = 42;
__constant__ const double unused_by_kernels = 0.5;
__device__ int counter;
int host_global;

namespace settings {
static __device__ constexpr struct {
  short rows, columns;
} shape{7, 9};
}  // namespace settings

__global__ void read_constants(int* result) { *result = primes[threadIdx.x + 1] + answer; }

__global__ void give_address(int** address) {
  static __device__ int hidden = 11;
  *address = &hidden;
}

static int* device_word() {
  int* word = nullptr;
  OK(hipMalloc(&word, sizeof *word));
  return word;
}

static void constant_symbols() {
  int table[3] = {};
  int scalar = 0;
  double half = 0;
  short columns = 0;
  int* result = device_word();
  read_constants<<<1, 1>>>(result);
  OK(hipMemcpyFromSymbol(table, primes, sizeof table));
  OK(hipMemcpyFromSymbol(&scalar, HIP_SYMBOL(answer), sizeof scalar));
  OK(hipMemcpyFromSymbol(&half, unused_by_kernels, sizeof half));
  OK(hipMemcpyFromSymbol(&columns, settings::shape, sizeof columns, sizeof(short)));
  EXPECT(table[2] == 5 && scalar == 42 && half == 0.5 && columns == 9);
  OK(hipMemcpy(&scalar, result, sizeof scalar, hipMemcpyDeviceToHost));
  EXPECT(scalar == 45);
}

static void wrong_symbols() {
  int value = 1;
  EXPECT(hipMemcpyToSymbol(host_global, &value, sizeof value) == hipErrorInvalidSymbol);
  EXPECT(hipMemcpyToSymbol(counter, &value, sizeof value, 0, hipMemcpyDefault) ==
         hipErrorInvalidMemcpyDirection);
  EXPECT(hipMemset(&host_global, 0, sizeof host_global) == hipErrorInvalidValue);

  int** address = nullptr;
  OK(hipHostMalloc(&address, sizeof *address));
  give_address<<<1, 1>>>(address);
  OK(hipDeviceSynchronize());
  OK(hipMemcpy(&value, *address, sizeof value, hipMemcpyDeviceToHost));
  EXPECT(value == 11);
}

static void wrong_directions() {
  int* word = device_word();
  int local = 0;
  for (int* host : {&local, &host_global}) {
    EXPECT(hipMemcpy(host, word, sizeof local, hipMemcpyHostToDevice) == hipErrorInvalidValue);
    EXPECT(hipMemcpyAsync(word, host, sizeof local, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
  }
  // Pinned memory is the device's too.
  int* pinned = nullptr;
  OK(hipHostMalloc(&pinned, sizeof *pinned));
  OK(hipMemcpy(pinned, word, sizeof local, hipMemcpyHostToDevice));
}

static void other_device() {
  hipStream_t stream = nullptr;
  hipEvent_t events[2] = {};
  OK(hipStreamCreate(&stream));
  for (int device = 0; device < 2; ++device) {
    OK(hipSetDevice(device));
    OK(hipEventCreate(&events[device]));
    OK(hipEventRecord(events[device]));
    OK(hipEventSynchronize(events[device]));
  }
  read_constants<<<1, 1, 0, stream>>>(device_word());
  EXPECT(hipGetLastError() == hipErrorInvalidResourceHandle);
  float elapsed = 0;
  EXPECT(hipEventElapsedTime(&elapsed, events[0], events[1]) == hipErrorInvalidResourceHandle);
}

static hipStream_t destroyed_stream() {
  hipStream_t stream = nullptr;
  OK(hipStreamCreate(&stream));
  OK(hipStreamDestroy(stream));
  return stream;
}

static void stale_wait() { (void)hipStreamSynchronize(destroyed_stream()); }  // @stale_wait
static void stale_destroy() { (void)hipStreamDestroy(destroyed_stream()); }   // @stale_destroy

static void stale_after_reset() {
  hipStream_t stream = nullptr;
  OK(hipStreamCreate(&stream));
  OK(hipDeviceReset());
  (void)hipStreamQuery(stream);  // @stale_after_reset
}

static void stale_launch() {
  read_constants<<<1, 1, 0, destroyed_stream()>>>(device_word());  // @stale_launch
}

static void large_block() {
  int** address = nullptr;
  OK(hipMalloc(&address, sizeof *address));
  give_address<<<1, 512>>>(address);
  puts(hipGetErrorName(hipGetLastError()));
}

int main(int argc, char** argv) {
  SCENARIO(constant_symbols);
  SCENARIO(wrong_symbols);
  SCENARIO(wrong_directions);
  SCENARIO(other_device);
  SCENARIO(stale_wait);
  SCENARIO(stale_destroy);
  SCENARIO(stale_after_reset);
  SCENARIO(stale_launch);
  SCENARIO(large_block);
  return no_scenario(argc, argv);
}
