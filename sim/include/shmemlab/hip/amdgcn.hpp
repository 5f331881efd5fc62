// The compiler's AMDGPU builtins, and the device library's `__ockl` functions. The builtins are
// macros, because the host pass knows the real ones and lets nothing else have their names.
#ifndef SHMEMLAB_HIP_AMDGCN_HPP
#define SHMEMLAB_HIP_AMDGCN_HPP

#include <shmemlab/hip/atomics.hpp>
#include <shmemlab/hip/barriers.hpp>
#include <shmemlab/hip/clocks.hpp>
#include <shmemlab/hip/instructions.hpp>
#include <shmemlab/hip/ocml.hpp>
#include <shmemlab/hip/permutes.hpp>
#include <shmemlab/hip/wave.hpp>

namespace shmemlab_hip {

// The compiler pass gives the assembly in this file its meaning.
SHMEMLAB_ON_DEVICE void s_waitcnt(int = 0) { __asm__ volatile("s_waitcnt 0" ::: "memory"); }
template <class... Operands>
SHMEMLAB_ON_DEVICE void hint(Operands...) {}

template <unsigned Message>
SHMEMLAB_ON_DEVICE uint64_t answer_to() {
  static_assert(Message == 0x83, "shmemlab has only the message MSG_RTN_GET_REALTIME");
  return ::wall_clock64();
}

template <class Value>
SHMEMLAB_ON_DEVICE Value write_lane(Value value, unsigned lane, Value old) {
  return (lane & (warpSize - 1)) == __lane_id() ? value : old;
}

/// `sum` plus the bits of one half of a mask that stand for lanes below the caller's.
template <unsigned FirstLane>
SHMEMLAB_ON_DEVICE unsigned count_below(unsigned mask, unsigned sum) {
  return sum + __popcll(uint64_t{mask} << FirstLane & __lanemask_lt());
}

SHMEMLAB_ON_DEVICE unsigned align_bits(unsigned high, unsigned low, unsigned shift) {
  return __funnelshift_r(low, high, shift);
}

/// Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of a 16-bit word, and 12 gives zero.
SHMEMLAB_ON_DEVICE unsigned permute_bytes(unsigned high, unsigned low, unsigned selectors) {
  const uint64_t bytes = joined(high, low);
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned selector = selectors >> shift & 0xff;
    uint64_t byte = selector == 12 ? 0 : 0xff;
    if (selector < 12) {
      byte = selector < 8 ? bytes >> 8 * selector : -(bytes >> (16 * (selector - 8) + 15) & 1);
    }
    result |= (byte & 0xff) << shift;
  }
  return result;
}

template <class Real>
SHMEMLAB_ON_DEVICE Real fraction(Real x) {
  return std::fmin(x - std::floor(x), std::nextafter(Real{1}, Real{0}));
}
/// With a NaN, it is the least of the others.
SHMEMLAB_ON_DEVICE float median(float x, float y, float z) {
  if (x != x || y != y || z != z) return fminf(fminf(x, y), z);
  return fmaxf(fminf(x, y), fminf(fmaxf(x, y), z));
}

SHMEMLAB_ON_DEVICE size_t along(unsigned axis, dim3 value, size_t beyond) {
  return axis == 0 ? value.x : axis == 1 ? value.y : axis == 2 ? value.z : beyond;
}

}  // namespace shmemlab_hip

// rocPRIM declares this builtin itself, so its macro must give a plain name with C linkage.
extern "C" SHMEMLAB_ON_DEVICE void __shmemlab_s_sleep(int) {
  __asm__ volatile("s_sleep 1" ::: "memory");
}

#define __builtin_amdgcn_fence(order, scope, ...) SHMEMLAB_FENCE(order, SHMEMLAB_NAMED_SCOPE(scope))
// ROCm's compiler has this one, and clang 19 does not.
#define __scoped_atomic_thread_fence(order, scope) SHMEMLAB_FENCE(order, SHMEMLAB_HIP_SCOPE(scope))
#define __builtin_amdgcn_s_barrier() static_cast<void>(shmemlab_gpu_barrier(0, 0))
#define __builtin_amdgcn_wave_barrier shmemlab_wave_join
#define __builtin_amdgcn_s_sleep __shmemlab_s_sleep
#define __builtin_amdgcn_s_waitcnt shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_buffer_wbinvl1 shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_buffer_wbinvl1_vol shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_s_dcache_inv shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_s_dcache_inv_vol shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_s_dcache_wb shmemlab_hip::s_waitcnt
#define __builtin_amdgcn_sched_barrier shmemlab_hip::hint
#define __builtin_amdgcn_sched_group_barrier shmemlab_hip::hint
#define __builtin_amdgcn_iglp_opt shmemlab_hip::hint
#define __builtin_amdgcn_s_setprio shmemlab_hip::hint
#define __builtin_amdgcn_s_nop shmemlab_hip::hint
#define __builtin_amdgcn_s_memtime() static_cast<uint64_t>(::clock64())
#define __builtin_amdgcn_s_memrealtime() static_cast<uint64_t>(::wall_clock64())
#ifdef __HIP_DEVICE_COMPILE__
#define __builtin_readsteadycounter __builtin_amdgcn_s_memrealtime
#endif
#define __builtin_amdgcn_s_sendmsg_rtnl(...) shmemlab_hip::answer_to<(__VA_ARGS__)>()

#define __builtin_amdgcn_wavefrontsize() static_cast<unsigned>(::warpSize)
#define __builtin_amdgcn_workitem_id_x() (+::threadIdx.x)
#define __builtin_amdgcn_workitem_id_y() (+::threadIdx.y)
#define __builtin_amdgcn_workitem_id_z() (+::threadIdx.z)
#define __builtin_amdgcn_workgroup_id_x() (+::blockIdx.x)
#define __builtin_amdgcn_workgroup_id_y() (+::blockIdx.y)
#define __builtin_amdgcn_workgroup_id_z() (+::blockIdx.z)
#define __builtin_amdgcn_workgroup_size_x() (+::blockDim.x)
#define __builtin_amdgcn_workgroup_size_y() (+::blockDim.y)
#define __builtin_amdgcn_workgroup_size_z() (+::blockDim.z)
#define __builtin_amdgcn_grid_size_x() (::gridDim.x * ::blockDim.x)
#define __builtin_amdgcn_grid_size_y() (::gridDim.y * ::blockDim.y)
#define __builtin_amdgcn_grid_size_z() (::gridDim.z * ::blockDim.z)

#define __builtin_amdgcn_readfirstlane shmemlab_hip::read_first_lane<int>
#define __builtin_amdgcn_readlane(...) \
  shmemlab_hip::read_lane<shmemlab_hip::AnyLanes, int>({}, __VA_ARGS__)
#define __builtin_amdgcn_writelane shmemlab_hip::write_lane<int>
#define __builtin_amdgcn_mbcnt_lo shmemlab_hip::count_below<0>
#define __builtin_amdgcn_mbcnt_hi shmemlab_hip::count_below<32>
#define __builtin_amdgcn_ballot_w64(...) shmemlab_hip::ballot(shmemlab_hip::AnyLanes{}, __VA_ARGS__)
#define __builtin_amdgcn_ballot_w32(...) \
  static_cast<uint32_t>(__builtin_amdgcn_ballot_w64(__VA_ARGS__))
#define __builtin_amdgcn_read_exec() __builtin_amdgcn_ballot_w64(true)
#define __builtin_amdgcn_read_exec_lo() __builtin_amdgcn_ballot_w32(true)
#define __builtin_amdgcn_read_exec_hi() static_cast<uint32_t>(__builtin_amdgcn_read_exec() >> 32)
#define __mbcnt_lo __builtin_amdgcn_mbcnt_lo
#define __mbcnt_hi __builtin_amdgcn_mbcnt_hi

#define __builtin_amdgcn_alignbit shmemlab_hip::align_bits
#define __builtin_amdgcn_perm shmemlab_hip::permute_bytes
#define __builtin_amdgcn_ubfe ::__bitextract_u32

#define __builtin_amdgcn_rcp ::__drcp_rn
#define __builtin_amdgcn_rcpf ::__frcp_rn
#define __builtin_amdgcn_rsq ::rsqrt<double>
#define __builtin_amdgcn_rsqf ::rsqrtf
#define __builtin_amdgcn_sqrt ::__dsqrt_rn
#define __builtin_amdgcn_sqrtf ::sqrtf
#define __builtin_amdgcn_exp2f ::exp2f
#define __builtin_amdgcn_logf ::log2f
#define __builtin_amdgcn_ldexp __builtin_ldexp
#define __builtin_amdgcn_ldexpf ::ldexpf
#define __builtin_amdgcn_fract shmemlab_hip::fraction<double>
#define __builtin_amdgcn_fractf shmemlab_hip::fraction<float>
#define __builtin_amdgcn_fmed3f shmemlab_hip::median
// These two take an angle in whole turns.
#define __builtin_amdgcn_sinf(...) ::sinpif(2 * (__VA_ARGS__))
#define __builtin_amdgcn_cosf(...) ::cospif(2 * (__VA_ARGS__))

SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE void __trap() { abort(); }

// Programs declare these themselves too, so they have the device library's linkage and types.
extern "C" {
#define SHMEMLAB_OCKL(Result, signature, ...) \
  SHMEMLAB_ON_DEVICE Result __ockl_##signature { return __VA_ARGS__; }
SHMEMLAB_OCKL(size_t, get_local_id(unsigned axis), shmemlab_hip::along(axis, threadIdx, 0))
SHMEMLAB_OCKL(size_t, get_group_id(unsigned axis), shmemlab_hip::along(axis, blockIdx, 0))
SHMEMLAB_OCKL(size_t, get_local_size(unsigned axis), shmemlab_hip::along(axis, blockDim, 1))
SHMEMLAB_OCKL(size_t, get_num_groups(unsigned axis), shmemlab_hip::along(axis, gridDim, 1))
SHMEMLAB_OCKL(size_t, get_global_size(unsigned axis),
              __ockl_get_num_groups(axis) * __ockl_get_local_size(axis))
SHMEMLAB_OCKL(size_t, get_global_id(unsigned axis),
              __ockl_get_group_id(axis) * __ockl_get_local_size(axis) + __ockl_get_local_id(axis))
SHMEMLAB_OCKL(unsigned, lane_u32(), __lane_id())
SHMEMLAB_OCKL(unsigned, activelane_u32(), __popcll(__ballot(1) & __lanemask_lt()))
SHMEMLAB_OCKL(bool, wfany_i32(int predicate), __any(predicate))
SHMEMLAB_OCKL(bool, wfall_i32(int predicate), __all(predicate))
SHMEMLAB_OCKL(unsigned, clz_u32(unsigned x), __clz(x))
SHMEMLAB_OCKL(uint64_t, clz_u64(uint64_t x), __clzll(x))
SHMEMLAB_OCKL(uint64_t, cyclectr_u64(), clock64())
SHMEMLAB_OCKL(uint64_t, steadyctr_u64(), wall_clock64())
SHMEMLAB_OCKL(void, grid_sync(), shmemlab_gpu_grid_barrier())
SHMEMLAB_OCKL(int, grid_is_valid(), shmemlab_gpu_is_cooperative())

#define SHMEMLAB_OCKL_REDUCE(name, combined, suffix, Value) \
  SHMEMLAB_OCKL(Value, wfred_##name##_##suffix(Value value), \
                shmemlab_hip::reduce(shmemlab_hip::AnyLanes{}, value, \
                                     [](Value x, Value y) { return combined; }))
#define SHMEMLAB_OCKL_REDUCE_WORDS(name, combined) \
  SHMEMLAB_OCKL_REDUCE(name, combined, i32, int) \
  SHMEMLAB_OCKL_REDUCE(name, combined, u32, unsigned)
SHMEMLAB_WAVE_REDUCTIONS(SHMEMLAB_OCKL_REDUCE_WORDS)
SHMEMLAB_OCKL_REDUCE(add, x + y, f32, float)
SHMEMLAB_OCKL_REDUCE(min, fminf(x, y), f32, float)
SHMEMLAB_OCKL_REDUCE(max, fmaxf(x, y), f32, float)
}

#endif
