// Work-group barriers and memory fences.
#ifndef SHMEMLAB_HIP_BARRIERS_HPP
#define SHMEMLAB_HIP_BARRIERS_HPP

#include <hip/hip_common.h>
#include <shmemlab/gpu.h>
#include <shmemlab/hip/scopes.hpp>

SHMEMLAB_ON_DEVICE void __syncthreads() { shmemlab_gpu_barrier(0, 1); }
SHMEMLAB_ON_DEVICE int __syncthreads_count(int predicate) {
  const int votes = __builtin_popcountll(shmemlab_wave_ballot(predicate));
  return static_cast<int>(shmemlab_gpu_barrier(static_cast<uint32_t>(votes), 1));
}
SHMEMLAB_ON_DEVICE int __syncthreads_or(int predicate) {
  return __syncthreads_count(predicate) != 0;
}
SHMEMLAB_ON_DEVICE int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }

SHMEMLAB_ON_DEVICE void __threadfence_block() {
  SHMEMLAB_FENCE(__ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_WORKGROUP);
}
SHMEMLAB_ON_DEVICE void __threadfence() {
  SHMEMLAB_FENCE(__ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_AGENT);
}
SHMEMLAB_ON_DEVICE void __threadfence_system() {
  SHMEMLAB_FENCE(__ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
}

#endif
