// A library with a kernel, which host_idioms.hip loads after init.

#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>

namespace roc = rocshmem;

__global__ void add_from_kernel(long* word, long amount) {
  roc::rocshmem_long_atomic_add(word, amount, (roc::rocshmem_my_pe() + 1) % roc::rocshmem_n_pes());
  roc::rocshmem_quiet();
}

/// Adds the amount twice: once from a kernel, and once from the host.
extern "C" void add_to_next(long* word, long amount) {
  add_from_kernel<<<1, 1>>>(word, amount);
  roc::rocshmem_long_atomic_add(word, amount, (roc::rocshmem_my_pe() + 1) % roc::rocshmem_n_pes());
  if (hipDeviceSynchronize() != hipSuccess) roc::rocshmem_global_exit(1);
}
