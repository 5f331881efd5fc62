// Launching a kernel, and asking what it needs.
#pragma once

#include "sim/hip/api.hpp"

namespace shmemlab::sim::hip {

/// A module's handle of a kernel is the same pointer as the program's.
inline hipFunction_t function_of(const abi::Kernel& kernel) {
  return reinterpret_cast<hipFunction_t>(const_cast<abi::Kernel*>(&kernel));
}

/// It has no kernel yet.
Request request_for(const Call& call, dim3 grid, dim3 block, std::size_t shared_bytes,
                    hipStream_t stream, bool cooperative = false);
/// Gives the launch its kernel, and a copy of the arguments: either from the address of each, or
/// from the buffer that `extra` names.
void bind_kernel(gpu::Launch& launch, const void* function, void* const* arguments,
                 void* const* extra = nullptr);
/// Fails if the device cannot run it.
void check_launch(const gpu::Launch& launch);

}  // namespace shmemlab::sim::hip
