// Compiling for the CPU drops the scope of an atomic or a fence, and the race detector needs it. So
// a call marks it, which the compiler pass reads and removes.
#ifndef SHMEMLAB_HIP_SCOPES_HPP
#define SHMEMLAB_HIP_SCOPES_HPP

#include <hip/hip_common.h>

// Both take a __HIP_MEMORY_SCOPE_ constant.
extern "C" __host__ __device__ void shmemlab_atomic_scope(int scope) noexcept;
extern "C" __host__ __device__ void shmemlab_fence_scope(int scope) noexcept;
/// Keeps a scope from being a constant until the compiler pass has replaced the call.
extern "C" __host__ __device__ int shmemlab_late_zero() noexcept;

#define SHMEMLAB_FENCE(order, scope) (shmemlab_fence_scope(scope), __atomic_thread_fence(order))
/// From a __MEMORY_SCOPE_ constant, which count the other way.
#define SHMEMLAB_HIP_SCOPE(scope) (__HIP_MEMORY_SCOPE_SYSTEM - static_cast<int>(scope))
/// From a name such as "agent".
#define SHMEMLAB_NAMED_SCOPE(name) \
  ((name)[0] == 'a'   ? __HIP_MEMORY_SCOPE_AGENT \
   : (name)[0] == 's' ? __HIP_MEMORY_SCOPE_SINGLETHREAD \
   : (name)[0] != 'w' ? __HIP_MEMORY_SCOPE_SYSTEM \
   : (name)[1] == 'o' ? __HIP_MEMORY_SCOPE_WORKGROUP \
                      : __HIP_MEMORY_SCOPE_WAVEFRONT)

// A template's comma splits a macro's argument, so only a call with the builtin's own number of
// them is marked. For the others clang is made to write a switch, whose arms the pass tells apart.
#define SHMEMLAB_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen
#define SHMEMLAB_UNMARKED(builtin, as, ...) builtin(__VA_ARGS__ + shmemlab_late_zero())
#define SHMEMLAB_UNMARKED_5 \
  SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED
#define SHMEMLAB_PICK_FROM(...) SHMEMLAB_PICK(__VA_ARGS__)
#define SHMEMLAB_MARK_BY_COUNT(of_6, of_4, of_3, ...) \
  SHMEMLAB_PICK_FROM(__VA_ARGS__, SHMEMLAB_UNMARKED_5, SHMEMLAB_UNMARKED_5, of_6, \
                     SHMEMLAB_UNMARKED, of_4, of_3, SHMEMLAB_UNMARKED_5)
#define SHMEMLAB_MARKED(builtin, mark, ...) (shmemlab_atomic_scope(mark), builtin(__VA_ARGS__))
#define SHMEMLAB_MARK_3(builtin, as, a, b, scope) SHMEMLAB_MARKED(builtin, as(scope), a, b, scope)
#define SHMEMLAB_MARK_4(builtin, as, a, b, c, scope) \
  SHMEMLAB_MARKED(builtin, as(scope), a, b, c, scope)
#define SHMEMLAB_MARK_6(builtin, as, a, b, c, d, e, scope) \
  SHMEMLAB_MARKED(builtin, as(scope), a, b, c, d, e, scope)
#define SHMEMLAB_LOAD(builtin, as, ...) \
  SHMEMLAB_MARK_BY_COUNT(SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED, SHMEMLAB_MARK_3, __VA_ARGS__)( \
      builtin, as, __VA_ARGS__)
#define SHMEMLAB_UPDATE(builtin, as, ...) \
  SHMEMLAB_MARK_BY_COUNT(SHMEMLAB_UNMARKED, SHMEMLAB_MARK_4, SHMEMLAB_UNMARKED, __VA_ARGS__)( \
      builtin, as, __VA_ARGS__)
#define SHMEMLAB_SWAP(builtin, as, ...) \
  SHMEMLAB_MARK_BY_COUNT(SHMEMLAB_MARK_6, SHMEMLAB_UNMARKED, SHMEMLAB_UNMARKED, __VA_ARGS__)( \
      builtin, as, __VA_ARGS__)

// clang-format off
#define __hip_atomic_load(...) SHMEMLAB_LOAD(__hip_atomic_load, int, __VA_ARGS__)
#define __hip_atomic_store(...) SHMEMLAB_UPDATE(__hip_atomic_store, int, __VA_ARGS__)
#define __hip_atomic_exchange(...) SHMEMLAB_UPDATE(__hip_atomic_exchange, int, __VA_ARGS__)
#define __hip_atomic_fetch_add(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_add, int, __VA_ARGS__)
#define __hip_atomic_fetch_sub(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_sub, int, __VA_ARGS__)
#define __hip_atomic_fetch_and(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_and, int, __VA_ARGS__)
#define __hip_atomic_fetch_or(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_or, int, __VA_ARGS__)
#define __hip_atomic_fetch_xor(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_xor, int, __VA_ARGS__)
#define __hip_atomic_fetch_min(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_min, int, __VA_ARGS__)
#define __hip_atomic_fetch_max(...) SHMEMLAB_UPDATE(__hip_atomic_fetch_max, int, __VA_ARGS__)
#define __hip_atomic_compare_exchange_strong(...) \
  SHMEMLAB_SWAP(__hip_atomic_compare_exchange_strong, int, __VA_ARGS__)
#define __hip_atomic_compare_exchange_weak(...) \
  SHMEMLAB_SWAP(__hip_atomic_compare_exchange_weak, int, __VA_ARGS__)
#define __scoped_atomic_load_n(...) \
  SHMEMLAB_LOAD(__scoped_atomic_load_n, SHMEMLAB_HIP_SCOPE, __VA_ARGS__)
#define __scoped_atomic_store_n(...) \
  SHMEMLAB_UPDATE(__scoped_atomic_store_n, SHMEMLAB_HIP_SCOPE, __VA_ARGS__)
#define __scoped_atomic_exchange_n(...) \
  SHMEMLAB_UPDATE(__scoped_atomic_exchange_n, SHMEMLAB_HIP_SCOPE, __VA_ARGS__)
#define __scoped_atomic_fetch_add(...) \
  SHMEMLAB_UPDATE(__scoped_atomic_fetch_add, SHMEMLAB_HIP_SCOPE, __VA_ARGS__)
// clang-format on

#endif
