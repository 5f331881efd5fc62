/* Launches that record an event before the kernel and another after it. */
#ifndef SHMEMLAB_HIP_EXT_H
#define SHMEMLAB_HIP_EXT_H

#include <hip/hip_runtime.h>
#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
template <class... Parameters, class... Arguments>
SHMEMLAB_WRAPPER void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), const dim3& grid,
                                            const dim3& block, uint32_t shared_bytes,
                                            hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                                            uint32_t flags, Arguments... arguments) {
  const auto launch = [&](void** addresses) __attribute__((always_inline)) {
    return hipExtLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses,
                              shared_bytes, stream, start, stop, static_cast<int>(flags));
  };
  shmemlab_hip::Converted<Parameters...>::pass(launch, arguments...);
}
#endif

#endif
