// A library for ctypes, with kernels. python_pes.py calls it.
#include <hip/hip_runtime.h>
#include <shmem.h>

namespace {

thread_local int calls_of_thread;

__global__ void double_all(float* values) { values[threadIdx.x] *= 2; }
__global__ void store_number(int* place) {
  *place = static_cast<int>(blockIdx.x);  // @kernel_store
}

}  // namespace

extern "C" {

int calls;

int count_call() { return (10 * ++calls) + ++calls_of_thread; }

int double_on_gpu(float* values, unsigned count) {
  if (const hipError_t error = hipHostRegister(values, count * sizeof(float), 0)) return error;
  double_all<<<1, count>>>(values);
  const hipError_t error = hipDeviceSynchronize();
  return error != hipSuccess ? error : hipHostUnregister(values);
}

int race_in_kernel(int* place) {
  store_number<<<2, 1>>>(place);
  return hipDeviceSynchronize();
}

void put(int* place, int value, int pe) { shmem_int_p(place, value, pe); }  // @put
void crash(volatile int* place) { *place = 1; }                             // @crash
}
