// The bfloat16 types that match CUDA's: __hip_bfloat16 and __hip_bfloat162.
#ifndef SHMEMLAB_HIP_BF16_H
#define SHMEMLAB_HIP_BF16_H

#include <shmemlab/hip/small_float.hpp>

struct __hip_bfloat16_raw {
  unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
  unsigned short x, y;
};

struct __hip_bfloat16 : shmemlab_hip::bases::SmallFloat<8, 7, shmemlab_hip::Specials::ieee>,
                        shmemlab_hip::bases::ScalarOperators<__hip_bfloat16> {
  using SmallFloat::SmallFloat;
  SHMEMLAB_RAW_FORM(__hip_bfloat16, __hip_bfloat16_raw)
};

struct alignas(4) __hip_bfloat162 : shmemlab_hip::bases::PairOperators<__hip_bfloat162> {
  __hip_bfloat162() = default;
  SHMEMLAB_ANYWHERE constexpr __hip_bfloat162(const __hip_bfloat16& low, const __hip_bfloat16& high)
      : x(low), y(high) {}
  SHMEMLAB_ANYWHERE constexpr __hip_bfloat162(const __hip_bfloat162_raw& raw)
      : x(__hip_bfloat16_raw{raw.x}), y(__hip_bfloat16_raw{raw.y}) {}
  SHMEMLAB_ANYWHERE operator __hip_bfloat162_raw() const { return {x.__x, y.__x}; }
  SHMEMLAB_ANYWHERE operator float2() const { return {x, y}; }

  __hip_bfloat16 x, y;
};

#define SHMEMLAB_SCALAR __hip_bfloat16
#define SHMEMLAB_PAIR __hip_bfloat162
#define SHMEMLAB_NAMED(before, after) before##bfloat16##after
#include <shmemlab/hip/small_functions.hpp>

SHMEMLAB_SMALL(__hip_bfloat162, __bfloat162bfloat162(__hip_bfloat16 x), {x, x})

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#endif
