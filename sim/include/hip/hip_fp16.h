// IEEE half precision: __half and __half2.
#ifndef SHMEMLAB_HIP_FP16_H
#define SHMEMLAB_HIP_FP16_H

#include <shmemlab/hip/small_float.hpp>

#ifdef SHMEMLAB_HAS_FLOAT16
typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));
#endif

struct __half_raw {
  union {
    unsigned short x;
#ifdef SHMEMLAB_HAS_FLOAT16
    _Float16 data;
#endif
  };
};

struct alignas(4) __half2_raw {
  __extension__ union {
    __extension__ struct {
      __half_raw x, y;
    };
#ifdef SHMEMLAB_HAS_FLOAT16
    _Float16_2 data;
#endif
  };
};

namespace shmemlab_hip {
#ifdef __HIP_NO_HALF_CONVERSIONS__
using Half = bases::SmallFloat<5, 10, Specials::ieee, false>;
#else
using Half = bases::SmallFloat<5, 10, Specials::ieee>;
#endif
#ifdef __HIP_NO_HALF_OPERATORS__
constexpr bool half_has_operators = false;
#else
constexpr bool half_has_operators = true;
#endif
}  // namespace shmemlab_hip

struct __half : shmemlab_hip::Half,
                shmemlab_hip::bases::ScalarOperators<__half, shmemlab_hip::half_has_operators> {
  using shmemlab_hip::Half::SmallFloat;
  SHMEMLAB_RAW_FORM(__half, __half_raw)
};

struct alignas(4) __half2
    : shmemlab_hip::bases::PairOperators<__half2, shmemlab_hip::half_has_operators> {
  __half2() = default;
  SHMEMLAB_ANYWHERE constexpr __half2(const __half& low, const __half& high) : x(low), y(high) {}
  SHMEMLAB_ANYWHERE constexpr __half2(const __half2_raw& raw) : x(raw.x), y(raw.y) {}
  SHMEMLAB_ANYWHERE operator __half2_raw() const {
    return shmemlab_hip::bit_cast<__half2_raw>(*this);
  }

#ifdef SHMEMLAB_HAS_FLOAT16
  SHMEMLAB_ANYWHERE __half2(_Float16_2 both) : data(both) {}
  SHMEMLAB_ANYWHERE operator _Float16_2() const { return data; }

  __extension__ union {
    __extension__ struct {
      __half x, y;
    };
    _Float16_2 data;
  };
#else
  __half x, y;
#endif
};

using half = __half;
using half2 = __half2;

#define SHMEMLAB_SCALAR __half
#define SHMEMLAB_PAIR __half2
#define SHMEMLAB_NAMED(before, after) before##half##after
#include <shmemlab/hip/small_functions.hpp>

SHMEMLAB_SMALL(__half2, __half2half2(__half x), {x, x})
#if defined(__HIP__)
SHMEMLAB_MIXED_DOT(fdot2, float, __half2, SHMEMLAB_PACKED(_Float16, 2))
#endif

#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

#endif
