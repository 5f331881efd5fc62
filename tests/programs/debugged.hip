// Bugs for gdb, the sanitizers and Valgrind to find, in kernels.
#include <hip/hip_runtime.h>

#include <climits>
#include <rocshmem/rocshmem.hpp>

#include "tests/programs/scenario.h"

using namespace rocshmem;

int label;

__global__ void wait_in_block(long* words, int secret) {
  const int doubled = (2 * secret) + static_cast<int>(threadIdx.x);
  if (threadIdx.x == 0) rocshmem_long_wait_until(words, ROCSHMEM_CMP_EQ, doubled);  // @waits
  __syncthreads();
}

__global__ void add_one(int* values, int count) {
  __shared__ int staged[8];
  const int i = static_cast<int>(threadIdx.x);
  if (i < count) staged[i % 8] = values[i] + 1;  // @adds
  __syncthreads();
  if (count < 0) {
    values[0] = 0;  // @never
  }
  values[i % 8] = staged[i % 8];
}

template <class Body>
void on_every_pe(const Body& body) {
  rocshmem_init();
  label = 100 + rocshmem_my_pe();
  body(static_cast<long*>(rocshmem_calloc(2, sizeof(long))));
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  rocshmem_finalize();
}

void add_to_eight(int threads, int value) {
  on_every_pe([&](long*) {
    int* values = nullptr;
    EXPECT(hipMalloc(&values, 8 * sizeof(int)) == hipSuccess);
    for (int i = 0; i < 8; ++i) values[i] = value;
    add_one<<<1, threads>>>(values, threads);
    EXPECT(hipFree(values) == hipSuccess);
  });
}

void clean() { add_to_eight(8, 1); }
void overrun() { add_to_eight(9, 1); }
void overflow() { add_to_eight(8, INT_MAX); }

void overrun_heap() {
  on_every_pe([](long* words) { add_one<<<1, 8>>>(reinterpret_cast<int*>(words), 8); });
}

void use_freed() {
  on_every_pe([](long*) {
    auto* values = static_cast<int*>(rocshmem_malloc(std::size_t{512} << 20U));
    rocshmem_free(values);
    add_one<<<1, 8>>>(values, 8);
  });
}

void hang() {
  on_every_pe([](long* words) { wait_in_block<<<1, 16>>>(words, 10 + rocshmem_my_pe()); });
}

void bad_pe() {
  on_every_pe([](long* words) {
    const int target = rocshmem_my_pe() == 1 ? 7 : 1;
    rocshmem_long_p(words, 5, 0);       // @put
    rocshmem_long_p(words, 5, target);  // @misuse
  });
}

int main(int argc, char** argv) {
  SCENARIO(clean);
  SCENARIO(overrun);
  SCENARIO(overflow);
  SCENARIO(overrun_heap);
  SCENARIO(use_freed);
  SCENARIO(hang);
  SCENARIO(bad_pe);
  return no_scenario(argc, argv);
}
