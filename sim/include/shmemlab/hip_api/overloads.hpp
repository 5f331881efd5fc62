// The C++ spellings of HIP's functions. Programs include <hip/hip_runtime_api.h>.
#ifndef SHMEMLAB_HIP_API_OVERLOADS_HPP
#define SHMEMLAB_HIP_API_OVERLOADS_HPP

namespace shmemlab_hip {

template <class T>
void** untyped(T** pointer) {
  return static_cast<void**>(static_cast<void*>(pointer));
}

template <class T>
const void* address_of(const T& object) {
  return const_cast<const void*>(static_cast<const volatile void*>(__builtin_addressof(object)));
}

/// An array of unknown bound has no limit.
template <class T>
struct Limit {
  static constexpr size_t bytes = sizeof(T);
};
template <class T>
struct Limit<T[]> {
  static constexpr size_t bytes = SIZE_MAX;
};

/// The runtime does not know the size of every symbol, but it refuses this offset for all.
template <class T>
size_t checked_offset(size_t offset, size_t bytes) {
  return offset > Limit<T>::bytes || bytes > Limit<T>::bytes - offset ? SIZE_MAX : offset;
}

/// Converts a launch's arguments to the kernel's parameter types.
template <class... Parameters>
struct Converted {
  template <class Launch>
  static SHMEMLAB_WRAPPER hipError_t pass(const Launch& launch, Parameters... values) {
    void* addresses[] = {const_cast<void*>(shmemlab_hip::address_of(values))..., nullptr};
    return launch(addresses);
  }
};

}  // namespace shmemlab_hip

// Allocation.

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMalloc(T** pointer, size_t bytes) {
  return hipMalloc(shmemlab_hip::untyped(pointer), bytes);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipExtMallocWithFlags(T** pointer, size_t bytes, unsigned flags) {
  return hipExtMallocWithFlags(shmemlab_hip::untyped(pointer), bytes, flags);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocPitch(T** pointer, size_t* pitch, size_t width,
                                           size_t height) {
  return hipMallocPitch(shmemlab_hip::untyped(pointer), pitch, width, height);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocManaged(T** pointer, size_t bytes,
                                             unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged(shmemlab_hip::untyped(pointer), bytes, flags);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipHostMalloc(T** pointer, size_t bytes,
                                          unsigned flags = hipHostMallocDefault) {
  return hipHostMalloc(shmemlab_hip::untyped(pointer), bytes, flags);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipHostAlloc(T** pointer, size_t bytes,
                                         unsigned flags = hipHostAllocDefault) {
  return hipHostAlloc(shmemlab_hip::untyped(pointer), bytes, flags);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocHost(T** pointer, size_t bytes) {
  return hipMallocHost(shmemlab_hip::untyped(pointer), bytes);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipHostGetDevicePointer(T** device_pointer, void* pointer,
                                                    unsigned flags) {
  return hipHostGetDevicePointer(shmemlab_hip::untyped(device_pointer), pointer, flags);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocAsync(T** pointer, size_t bytes, hipStream_t stream) {
  return hipMallocAsync(shmemlab_hip::untyped(pointer), bytes, stream);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocFromPoolAsync(T** pointer, size_t bytes, hipMemPool_t pool,
                                                   hipStream_t stream) {
  return hipMallocFromPoolAsync(shmemlab_hip::untyped(pointer), bytes, pool, stream);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMallocAsync(T** pointer, size_t bytes, hipMemPool_t pool,
                                           hipStream_t stream) {
  return hipMallocFromPoolAsync(pointer, bytes, pool, stream);
}

// Symbols.

template <class T>
SHMEMLAB_WRAPPER hipError_t hipGetSymbolAddress(void** pointer, const T& symbol) {
  return hipGetSymbolAddress(pointer, shmemlab_hip::address_of(symbol));
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipGetSymbolSize(size_t* bytes, const T& symbol) {
  const hipError_t error = hipGetSymbolSize(bytes, shmemlab_hip::address_of(symbol));
  if (error == hipSuccess && *bytes > shmemlab_hip::Limit<T>::bytes) {
    *bytes = shmemlab_hip::Limit<T>::bytes;
  }
  return error;
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMemcpyToSymbol(const T& symbol, const void* from, size_t bytes,
                                              size_t offset = 0,
                                              hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol(shmemlab_hip::address_of(symbol), from, bytes,
                           shmemlab_hip::checked_offset<T>(offset, bytes), kind);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMemcpyFromSymbol(void* to, const T& symbol, size_t bytes,
                                                size_t offset = 0,
                                                hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol(to, shmemlab_hip::address_of(symbol), bytes,
                             shmemlab_hip::checked_offset<T>(offset, bytes), kind);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes,
                                                   size_t offset, hipMemcpyKind kind,
                                                   hipStream_t stream = nullptr) {
  return hipMemcpyToSymbolAsync(shmemlab_hip::address_of(symbol), from, bytes,
                                shmemlab_hip::checked_offset<T>(offset, bytes), kind, stream);
}

template <class T>
SHMEMLAB_WRAPPER hipError_t hipMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes,
                                                     size_t offset, hipMemcpyKind kind,
                                                     hipStream_t stream = nullptr) {
  return hipMemcpyFromSymbolAsync(to, shmemlab_hip::address_of(symbol), bytes,
                                  shmemlab_hip::checked_offset<T>(offset, bytes), kind, stream);
}

// Kernels.

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipLaunchKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments,
                                            size_t shared_bytes = 0, hipStream_t stream = nullptr) {
  return hipLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block,
                                                       void** arguments, unsigned shared_bytes = 0,
                                                       hipStream_t stream = nullptr) {
  return hipLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared_bytes,
                                    stream);
}

template <class... Parameters, class... Arguments>
SHMEMLAB_WRAPPER hipError_t hipLaunchKernelEx(const hipLaunchConfig_t* config,
                                              void (*kernel)(Parameters...),
                                              Arguments&&... arguments) {
  const auto launch = [&](void** addresses) __attribute__((always_inline)) {
    return hipLaunchKernelExC(config, (const void*)kernel, addresses);
  };
  return shmemlab_hip::Converted<Parameters...>::pass(launch, arguments...);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, Kernel kernel) {
  return hipFuncGetAttributes(attributes, (const void*)kernel);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipFuncSetAttribute(Kernel kernel, hipFuncAttribute attribute,
                                                int value) {
  return hipFuncSetAttribute((const void*)kernel, attribute, value);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipFuncSetCacheConfig(Kernel kernel, hipFuncCache_t config) {
  return hipFuncSetCacheConfig((const void*)kernel, config);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel,
                                                                         int threads,
                                                                         size_t shared_bytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads,
                                                      shared_bytes);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, Kernel kernel, int threads, size_t shared_bytes, unsigned flags) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, threads,
                                                               shared_bytes, flags);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads,
                                                              Kernel kernel,
                                                              size_t shared_bytes = 0,
                                                              int most_threads = 0) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, (const void*)kernel, shared_bytes,
                                           most_threads);
}

template <class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads,
                                                                       Kernel kernel,
                                                                       size_t shared_bytes = 0,
                                                                       int most_threads = 0,
                                                                       unsigned /*flags*/ = 0) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, kernel, shared_bytes, most_threads);
}

/// `shared_bytes_for` gives the dynamic shared memory that a block of so many threads needs.
template <class Function, class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int* blocks, int* threads, Kernel kernel, Function shared_bytes_for, int most_threads = 0,
    unsigned flags = 0) {
  if (blocks == nullptr || threads == nullptr || kernel == nullptr || most_threads < 0 ||
      flags > hipOccupancyDisableCachingOverride)
    return hipErrorInvalidValue;
  hipFuncAttributes attributes;
  hipError_t error = hipFuncGetAttributes(&attributes, kernel);
  if (error != hipSuccess) return error;
  *blocks = *threads = 0;
  const bool limited = most_threads != 0 && most_threads < attributes.maxThreadsPerBlock;
  // For each amount of memory, the runtime gives the best size up to the one that needs it.
  for (int limit = limited ? most_threads : attributes.maxThreadsPerBlock;
       limit > 0 && error == hipSuccess; limit = (limit - 1) / 32 * 32) {
    int grid = 0;
    int size = 0;
    error = hipOccupancyMaxPotentialBlockSize(&grid, &size, kernel, shared_bytes_for(limit), limit);
    if (size != limit || grid * size <= *blocks * *threads) continue;
    *blocks = grid;
    *threads = size;
  }
  return error;
}

template <class Function, class Kernel>
SHMEMLAB_WRAPPER hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads,
                                                                          Kernel kernel,
                                                                          Function shared_bytes_for,
                                                                          int most_threads = 0) {
  return hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(blocks, threads, kernel,
                                                                shared_bytes_for, most_threads);
}

#endif
