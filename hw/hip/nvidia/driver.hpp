// Calls of CUDA's driver. They are looked up through the run-time, so that a program also loads on
// a machine without the driver, and can then say that it has no GPU.
#pragma once

#include <cuda.h>

#include "hw/hip/errors.hpp"

namespace shmemlab::hw::vendor {

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check_hip(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault),
            name);
  if (function == nullptr) fail(fmt::format("the GPU's driver has no {}", name));
  return reinterpret_cast<Function*>(function);
}

/// The driver numbers its errors as the run-time does.
inline void check_driver(CUresult result, const char* task) {
  check_hip(static_cast<hipError_t>(result), task);
}

}  // namespace shmemlab::hw::vendor

/// Declares the member `NAME##_`, which points to the driver's function of that name.
#define SHMEMLAB_DRIVER_FUNCTION(NAME) \
  decltype(NAME)* NAME##_ = ::shmemlab::hw::vendor::driver_function<decltype(NAME)>(#NAME)
