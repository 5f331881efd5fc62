// The part of the device library's platform that all GPUs share.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>

#include "src/support/host_device.hpp"

#define SHMEMLAB_KERNEL_CODE __device__
#define SHMEMLAB_KERNEL_CONSTANT __constant__
#define SHMEMLAB_CALL_SITE nullptr

namespace shmemlab::platform {

SHMEMLAB_KERNEL_CODE inline unsigned thread() {
  return threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
}

SHMEMLAB_KERNEL_CODE inline unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }

SHMEMLAB_KERNEL_CODE constexpr unsigned threads_a_worker() { return 1; }

template <class Scope, class Action>
[[gnu::always_inline]] SHMEMLAB_KERNEL_CODE inline std::uint64_t as_worker(Scope scope,
                                                                           const Action& action) {
  return action(scope);
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t group() {
  return blockIdx.x + (gridDim.x * (blockIdx.y + (std::uint64_t{gridDim.y} * blockIdx.z)));
}

SHMEMLAB_KERNEL_CODE inline unsigned count_bits(std::uint64_t bits) { return __popcll(bits); }

SHMEMLAB_KERNEL_CODE inline std::uint64_t& group_word() {
  __shared__ std::uint64_t word;
  return word;
}

SHMEMLAB_KERNEL_CODE inline void let_others_run() {}
SHMEMLAB_KERNEL_CODE inline void wait_for_host() {}

SHMEMLAB_KERNEL_CODE inline bool is_stream_work(const void* site) { return site != nullptr; }
SHMEMLAB_KERNEL_CODE inline void offer_trace() {}

SHMEMLAB_KERNEL_CODE inline std::uint64_t noise() { return static_cast<std::uint64_t>(clock64()); }

}  // namespace shmemlab::platform
