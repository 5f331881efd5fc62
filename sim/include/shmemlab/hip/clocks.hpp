// A kernel's clocks. Both follow the virtual clock.
#ifndef SHMEMLAB_HIP_CLOCKS_HPP
#define SHMEMLAB_HIP_CLOCKS_HPP

#include <hip/hip_common.h>
#include <shmemlab/gpu.h>

/// Counts at the card's clock rate.
SHMEMLAB_ON_DEVICE long long clock64() { return static_cast<long long>(shmemlab_gpu_cycles()); }
SHMEMLAB_ON_DEVICE long long clock() { return clock64(); }
SHMEMLAB_ON_DEVICE long long __clock64() { return clock64(); }
SHMEMLAB_ON_DEVICE long long __clock() { return clock64(); }

/// Counts at 100 MHz.
SHMEMLAB_ON_DEVICE long long wall_clock64() {
  return static_cast<long long>(shmemlab_gpu_nanoseconds() / 10);
}

#endif
