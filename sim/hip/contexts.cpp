// As in ROCm, a context is only another name for a device.

#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/streams.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::hip {
namespace {

hipCtx_t context_of(int device) { return pointer_of<hipCtx_t>(checked_device(device) + 1); }

int device_of(hipCtx_t context) {
  require(address_of(context) - 1 < static_cast<std::size_t>(device_count()),
          hipErrorInvalidContext);
  return static_cast<int>(address_of(context) - 1);
}

void push_context(hipCtx_t context) {
  HostThread& thread = this_host_thread();
  thread.pushed_over.push_back(std::exchange(thread.device, device_of(context)));
}

void pop_context(hipCtx_t* popped) {
  HostThread& thread = this_host_thread();
  require(!thread.pushed_over.empty(), hipErrorInvalidContext);
  if (popped != nullptr) *popped = context_of(thread.device);
  thread.device = thread.pushed_over.back();
  thread.pushed_over.pop_back();
}

void set_context(hipCtx_t context) {
  if (context != nullptr) {
    this_host_thread().device = device_of(context);
  } else if (!this_host_thread().pushed_over.empty()) {
    pop_context(nullptr);
  }
}

void destroy_context(hipCtx_t context) {
  require(context != nullptr);
  if (device_of(context) == current_device()) set_context(nullptr);
}

void give_state(int device, unsigned& flags, int& active) {
  flags = 0;
  active = has_had_memory(device) || has_had_streams(device) ? 1 : 0;
}

void refuse_flags(int device) {
  checked_device(device);
  fail(hipErrorContextAlreadyInUse);
}

}  // namespace

SHMEMLAB_HIP(hipCtxCreate, (hipCtx_t * context, unsigned /*flags*/, hipDevice_t device),
             push_context(given(context) = context_of(device)))
SHMEMLAB_HIP(hipCtxDestroy, (hipCtx_t context), destroy_context(context))
SHMEMLAB_HIP(hipCtxPushCurrent, (hipCtx_t context), push_context(context))
SHMEMLAB_HIP(hipCtxPopCurrent, (hipCtx_t * context), pop_context(context))
SHMEMLAB_HIP(hipCtxGetCurrent, (hipCtx_t * context), given(context) = context_of(current_device()))
SHMEMLAB_HIP(hipCtxSetCurrent, (hipCtx_t context), set_context(context))
SHMEMLAB_HIP(hipCtxGetDevice, (hipDevice_t * device), given(device) = current_device())
SHMEMLAB_HIP(hipDevicePrimaryCtxRetain, (hipCtx_t * context, hipDevice_t device),
             given(context) = context_of(device))
SHMEMLAB_HIP(hipDevicePrimaryCtxRelease, (hipDevice_t device),
             static_cast<void>(checked_device(device)))
SHMEMLAB_HIP(hipDevicePrimaryCtxGetState, (hipDevice_t device, unsigned* flags, int* active),
             give_state(checked_device(device), given(flags), given(active)))

// In ROCm these succeed, and do nothing.
SHMEMLAB_HIP(hipDevicePrimaryCtxReset, (hipDevice_t device),
             static_cast<void>(checked_device(device)))
SHMEMLAB_HIP(hipCtxEnablePeerAccess, (hipCtx_t /*peer*/, unsigned /*flags*/), hipSuccess)
SHMEMLAB_HIP(hipCtxDisablePeerAccess, (hipCtx_t /*peer*/), hipSuccess)

// ROCm refuses these.
SHMEMLAB_HIP(hipDevicePrimaryCtxSetFlags, (hipDevice_t device, unsigned /*flags*/),
             refuse_flags(device))
SHMEMLAB_HIP(hipCtxGetApiVersion, (hipCtx_t, int*), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxGetCacheConfig, (hipFuncCache_t*), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxSetCacheConfig, (hipFuncCache_t), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxGetSharedMemConfig, (hipSharedMemConfig*), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxSetSharedMemConfig, (hipSharedMemConfig), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxGetFlags, (unsigned*), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipCtxSynchronize, (), fail(hipErrorNotSupported))

}  // namespace shmemlab::sim::hip
