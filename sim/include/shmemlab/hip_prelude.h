// shmemlab-hipcc includes this before each HIP source. It opens to kernels the parts of the C and
// C++ libraries that hipcc opens. That has to precede the libraries' own headers: `std::printf`
// only names the overloads that exist when <cstdio> is read.
#ifndef SHMEMLAB_HIP_PRELUDE_H
#define SHMEMLAB_HIP_PRELUDE_H
#if defined(__HIP__)
#pragma clang system_header

#include <hip/hip_common.h>
#include <stddef.h>

extern "C" {
__device__ int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
__device__ void* malloc(size_t bytes);
__device__ void free(void* memory);
__device__ void abort() __attribute__((noreturn));
__device__ void __assert_fail(const char* condition, const char* file, unsigned line,
                              const char* function) __attribute__((noreturn));
}

SHMEMLAB_ON_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
SHMEMLAB_ON_DEVICE void* memset(void* to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

SHMEMLAB_ON_DEVICE int abs(int x) { return __builtin_abs(x); }
SHMEMLAB_ON_DEVICE long labs(long x) { return __builtin_labs(x); }
SHMEMLAB_ON_DEVICE long long llabs(long long x) { return __builtin_llabs(x); }
namespace std {
SHMEMLAB_ON_DEVICE long abs(long x) { return ::labs(x); }
SHMEMLAB_ON_DEVICE long long abs(long long x) { return ::llabs(x); }
}  // namespace std

// These come first, so that they stay the host's.
#include <stdlib.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

// Kernels run on the CPU, so the host's mathematics serves them.
#pragma clang force_cuda_host_device begin
#include <cmath>
#pragma clang force_cuda_host_device end

#ifndef SHMEMLAB_LEAN_HEADERS
#include <sstream>
#include <stdexcept>
#pragma clang force_cuda_host_device begin
#include <complex>
#pragma clang force_cuda_host_device end
#endif

#include <shmemlab/hip/math.hpp>
#include <shmemlab/hip/rounding.hpp>

#ifdef SHMEMLAB_PROCESSOR_NUMBER
namespace shmemlab_hip {
/// rocPRIM tunes a kernel by the processor's name, and has the host launch it as tuned for the
/// card. So a source that uses the name instantiates this, and its kernels then refuse any other
/// card.
template <class = void>
struct NamesProcessor {
  __device__
      __attribute__((used, annotate("shmemlab.processor", SHMEMLAB_PROCESSOR_NUMBER))) static void
      mark() {}
};
}  // namespace shmemlab_hip
#define __amdgcn_processor__ \
  (static_cast<void>(sizeof(::shmemlab_hip::NamesProcessor<>)), __amdgcn_target_id__)
#endif

// The compiler declares the plain forms for the device by itself.
#ifndef __CLANG_CUDA_WRAPPERS_NEW
SHMEMLAB_ON_DEVICE void* operator new(size_t, void* place) noexcept { return place; }
SHMEMLAB_ON_DEVICE void* operator new[](size_t, void* place) noexcept { return place; }
SHMEMLAB_ON_DEVICE void operator delete(void*, void*) noexcept {}
SHMEMLAB_ON_DEVICE void operator delete[](void*, void*) noexcept {}
__device__ void* operator new(size_t, const std::nothrow_t&) noexcept;
__device__ void* operator new[](size_t, const std::nothrow_t&) noexcept;
__device__ void operator delete(void*, const std::nothrow_t&) noexcept;
__device__ void operator delete[](void*, const std::nothrow_t&) noexcept;
#endif

#endif
#endif
