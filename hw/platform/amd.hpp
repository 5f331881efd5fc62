// The device library's platform on AMD's GPUs. hw/platform/threads.hpp says what each name means.
#pragma once

#include <hip/hip_runtime.h>

#include "hw/platform/gpu_grid.hpp"

namespace shmemlab::platform {

using Wide [[gnu::may_alias]] = unsigned __attribute__((ext_vector_type(4)));

SHMEMLAB_KERNEL_CODE inline unsigned lane() { return __lane_id(); }

/// A wave's lanes are in step, so this only keeps the compiler from moving accesses across it.
SHMEMLAB_KERNEL_CODE inline void meet_lanes(std::uint64_t /*lanes*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t live_lanes() {
  meet_lanes(0);
  return __ballot(1);
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t read_lane(std::uint64_t /*lanes*/, std::uint64_t value,
                                                    unsigned from) {
  return __shfl(static_cast<unsigned long long>(value), static_cast<int>(from));
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t lanes_here() { return __ballot(1); }
SHMEMLAB_KERNEL_CODE inline bool all_lanes(std::uint64_t /*lanes*/, bool condition) {
  return __ballot(!condition) == 0;
}

SHMEMLAB_KERNEL_CODE inline bool any_in_step(bool condition) { return __ballot(condition) != 0; }

/// A group's barrier need not wait for a wave's stores, and another wave's release must cover them.
SHMEMLAB_KERNEL_CODE inline void meet_group() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
#if defined(__GFX9__)
  __builtin_amdgcn_s_waitcnt(0);
#elif defined(SHMEMLAB_ON_GPU)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
#endif
  __syncthreads();
}

SHMEMLAB_KERNEL_CODE inline void pause() { __builtin_amdgcn_s_sleep(1); }
SHMEMLAB_KERNEL_CODE inline void rest(unsigned turns = 1) {
  SHMEMLAB_ROLLED
  while (turns-- > 0) __builtin_amdgcn_s_sleep(16);
}

SHMEMLAB_KERNEL_CODE inline bool may_be_private([[maybe_unused]] const void* address) {
#ifdef SHMEMLAB_ON_GPU
  return __builtin_amdgcn_is_private(address);
#else
  return true;
#endif
}

/// The wait keeps it behind the loads whose results a trace has.
SHMEMLAB_KERNEL_CODE inline std::uint64_t clock() {
#if defined(__GFX9__)
  __builtin_amdgcn_s_waitcnt(0);
#endif
  return static_cast<std::uint64_t>(wall_clock64());
}

[[noreturn]] SHMEMLAB_KERNEL_CODE inline void refuse(const char* /*call*/, const void* /*site*/) {
  __builtin_trap();
}

}  // namespace shmemlab::platform
