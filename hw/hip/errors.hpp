#pragma once

#include <fmt/core.h>
#include <hip/hip_runtime_api.h>

#include "hw/process/endings.hpp"

namespace shmemlab::hw {

/// Ends the job unless `result` is hipSuccess.
inline void check_hip(hipError_t result, const char* task) {
  if (result != hipSuccess)
    fail(fmt::format("the GPU failed in {}: {}", task, hipGetErrorString(result)));
}

}  // namespace shmemlab::hw
