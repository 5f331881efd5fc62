// The 8-bit floating-point types, OCP's and the fnuz ones, alone and packed in twos and fours.
#ifndef SHMEMLAB_HIP_FP8_H
#define SHMEMLAB_HIP_FP8_H

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <shmemlab/hip/small_float.hpp>

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
using __hip_fp8_storage_t = unsigned char;
using __hip_fp8x2_storage_t = unsigned short;
using __hip_fp8x4_storage_t = unsigned;

namespace shmemlab_hip {

SHMEMLAB_ANYWHERE constexpr Format fp8_format(__hip_fp8_interpretation_t kind) {
  const int exponent_bits = kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ ? 4 : 5;
  const Specials ocp = kind == __HIP_E4M3 ? Specials::finite : Specials::ieee;
  return {exponent_bits, 7 - exponent_bits,
          kind >= __HIP_E4M3_FNUZ ? Specials::unsigned_zero : ocp};
}

namespace bases {

template <__hip_fp8_interpretation_t Kind>
using Fp8Base = SmallFloat<fp8_format(Kind).exponent_bits, fp8_format(Kind).fraction_bits,
                           fp8_format(Kind).specials>;

template <__hip_fp8_interpretation_t Kind>
struct Fp8Defaults {
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret = Kind;
};

template <__hip_fp8_interpretation_t Kind>
struct Fp8 : Fp8Base<Kind>, Fp8Defaults<Kind> {
  Fp8() = default;
  template <class Number, std::enable_if_t<IsNumber<Number>::value, int> = 0>
  SHMEMLAB_ANYWHERE constexpr Fp8(Number x) : Fp8Base<Kind>(x) {}
  SHMEMLAB_ANYWHERE Fp8(__half x) : Fp8(real(x)) {}
  SHMEMLAB_ANYWHERE Fp8(__hip_bfloat16 x) : Fp8(real(x)) {}
  SHMEMLAB_ANYWHERE operator __half() const { return rounded<__half>(real(*this)); }
  SHMEMLAB_ANYWHERE operator __hip_bfloat16() const { return rounded<__hip_bfloat16>(real(*this)); }
};

/// The first element is the lowest byte.
template <__hip_fp8_interpretation_t Kind, unsigned Count>
struct PackedFp8 : Fp8Defaults<Kind> {
  template <unsigned Size>
  using IfCount = std::enable_if_t<Size == Count, int>;

  PackedFp8() = default;
  template <class Real>
  SHMEMLAB_ANYWHERE PackedFp8(const HIP_vector_type<Real, Count>& values) : __x(0) {
    for (unsigned i = 0; i < Count; ++i) __x |= unsigned{Fp8<Kind>(values[i]).__x} << 8 * i;
  }
  template <unsigned Size = 2, IfCount<Size> = 0>
  SHMEMLAB_ANYWHERE PackedFp8(__half2 pair) : PackedFp8(__half22float2(pair)) {}
  template <unsigned Size = 2, IfCount<Size> = 0>
  SHMEMLAB_ANYWHERE PackedFp8(__hip_bfloat162 pair) : PackedFp8(__bfloat1622float2(pair)) {}
  template <class Pair, unsigned Size = 4, IfCount<Size> = 0>
  SHMEMLAB_ANYWHERE PackedFp8(Pair low, Pair high)
      : __x(PackedFp8<Kind, 2>(low).__x | unsigned{PackedFp8<Kind, 2>(high).__x} << 16) {}

  SHMEMLAB_ANYWHERE operator HIP_vector_type<float, Count>() const {
    HIP_vector_type<float, Count> values;
    for (unsigned i = 0; i < Count; ++i) values[i] = decode(fp8_format(Kind), __x >> 8 * i & 0xff);
    return values;
  }
  template <unsigned Size = 2, IfCount<Size> = 0>
  SHMEMLAB_ANYWHERE operator __half2() const {
    return __float22half2_rn(*this);
  }

  std::conditional_t<Count == 2, __hip_fp8x2_storage_t, __hip_fp8x4_storage_t> __x;
};

}  // namespace bases
}  // namespace shmemlab_hip

#define SHMEMLAB_FP8_TYPE(name, Base, ...) \
  struct name : shmemlab_hip::bases::Base<__VA_ARGS__> { \
    using Base::Base; \
  };
#define SHMEMLAB_FP8_TYPES(suffix, kind) \
  SHMEMLAB_FP8_TYPE(__hip_fp8_##suffix, Fp8, kind) \
  SHMEMLAB_FP8_TYPE(__hip_fp8x2_##suffix, PackedFp8, kind, 2) \
  SHMEMLAB_FP8_TYPE(__hip_fp8x4_##suffix, PackedFp8, kind, 4)
SHMEMLAB_FP8_TYPES(e4m3, __HIP_E4M3)
SHMEMLAB_FP8_TYPES(e5m2, __HIP_E5M2)
SHMEMLAB_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
SHMEMLAB_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)

// `value` is x as a number.
#define SHMEMLAB_TO_FP8(name, From, Pair, value) \
  SHMEMLAB_ANYWHERE __hip_fp8_storage_t __hip_cvt_##name##_to_fp8( \
      From x, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) { \
    return static_cast<__hip_fp8_storage_t>( \
        shmemlab_hip::encode(shmemlab_hip::fp8_format(kind), value, shmemlab_hip::Rounding::rn, \
                             saturation == __HIP_SATFINITE)); \
  } \
  SHMEMLAB_ANYWHERE __hip_fp8x2_storage_t __hip_cvt_##name##2_to_fp8x2( \
      Pair pair, __hip_saturation_t saturation, __hip_fp8_interpretation_t kind) { \
    return static_cast<__hip_fp8x2_storage_t>( \
        __hip_cvt_##name##_to_fp8(From{pair.x}, saturation, kind) | \
        __hip_cvt_##name##_to_fp8(From{pair.y}, saturation, kind) << 8); \
  }
SHMEMLAB_TO_FP8(float, float, float2, x)
SHMEMLAB_TO_FP8(double, double, double2, x)
SHMEMLAB_TO_FP8(halfraw, __half_raw, __half2_raw, __half2float(x))
SHMEMLAB_TO_FP8(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat162_raw, __bfloat162float(x))

SHMEMLAB_ANYWHERE __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t x,
                                                      __hip_fp8_interpretation_t kind) {
  return __float2half(shmemlab_hip::decode(shmemlab_hip::fp8_format(kind), x));
}
SHMEMLAB_ANYWHERE __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t pair,
                                                          __hip_fp8_interpretation_t kind) {
  return __half2(__hip_cvt_fp8_to_halfraw(pair & 0xff, kind),
                 __hip_cvt_fp8_to_halfraw(pair >> 8, kind));
}

#endif
