/* HIP's attributes and feature macros. To a plain C or C++ compiler the attributes are empty. */
#ifndef SHMEMLAB_HIP_COMMON_H
#define SHMEMLAB_HIP_COMMON_H

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

/* ROCm's include guard. Without it, rocThrust takes the attributes below for its own and drops
 * them. */
#define HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H

#if defined(__HIP__)
#define __HIP_CLANG_ONLY__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
/* The alignment tells the plugin an `extern __shared__` array from an `extern __device__` one. */
#define __shared__ __attribute__((shared, aligned(256)))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
/* The plugin reads these bounds, which clang drops when it compiles for the CPU. The sum makes a
 * value of a temporary's member, which the attribute would refuse. */
#define SHMEMLAB_LAUNCH_BOUNDS(threads, waves, ...) \
  __attribute__((annotate("shmemlab.launch_bounds", 0 + (threads)), \
                 annotate("shmemlab.least_waves", 0 + (waves))))
#define __launch_bounds__(...) SHMEMLAB_LAUNCH_BOUNDS(__VA_ARGS__, 0, 0)
#define amdgpu_waves_per_eu(...) annotate("shmemlab.least_waves", 0 + __VA_ARGS__)
#define amdgpu_num_vgpr(...) annotate("shmemlab.max_registers", 0 + __VA_ARGS__)
/* Without lines of their own, these headers' functions are reported at the line that calls them. */
#define SHMEMLAB_WRAPPER inline __attribute__((always_inline, nodebug))
#else
#define __HIP_CLANG_ONLY__ 0
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define SHMEMLAB_WRAPPER inline
#endif

#define SHMEMLAB_ON_DEVICE __device__ SHMEMLAB_WRAPPER
#define SHMEMLAB_ANYWHERE __host__ __device__ SHMEMLAB_WRAPPER
/* For a function that only some versions of HIP have: a template gives way to a program's own. */
#define SHMEMLAB_FALLBACK template <class = void>

#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

#if defined(__HIP_DEVICE_COMPILE__)
#define SHMEMLAB_DEVICE_PASS 1
#else
#define SHMEMLAB_DEVICE_PASS 0
#endif
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_DOUBLES__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_WARP_VOTE__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_WARP_BALLOT__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_3DGRID__ SHMEMLAB_DEVICE_PASS
#define __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__ 0
#define __HIP_ARCH_HAS_SYNC_THREAD_EXT__ 0
#define __HIP_ARCH_HAS_SURFACE_FUNCS__ 0
#define __HIP_ARCH_HAS_DYNAMIC_PARALLEL__ 0

#endif
