// The device library's `__ocml` functions, which are HIP's mathematics under other names.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

// A half is computed in double.
#define OCML_SCALARS(name, hip, parameters, arguments) \
  EXPORTED f16 __ocml_##name##_f16 parameters(f16) { \
    return nearest<f16>(::hip arguments(value_of)); \
  } \
  EXPORTED f32 __ocml_##name##_f32 parameters(f32) { return ::hip##f arguments(value_of); } \
  EXPORTED f64 __ocml_##name##_f64 parameters(f64) { return ::hip arguments(value_of); }
#define OCML_ALL(name, hip, parameters, arguments) \
  OCML_SCALARS(name, hip, parameters, arguments) \
  EXPORTED Pair<f16> __ocml_##name##_2f16 parameters(Pair<f16>) { \
    return {__ocml_##name##_f16 arguments(LOW_HALF), __ocml_##name##_f16 arguments(HIGH_HALF)}; \
  }
#define LOW_HALF(pair) (pair)[0]
#define HIGH_HALF(pair) (pair)[1]

#define PARAMETERS_1(T) (T x)
#define PARAMETERS_2(T) (T x, T y)
#define PARAMETERS_3(T) (T x, T y, T z)
#define PARAMETERS_BY(T) (T x, int power)
#define ARGUMENTS_1(of) (of(x))
#define ARGUMENTS_2(of) (of(x), of(y))
#define ARGUMENTS_3(of) (of(x), of(y), of(z))
#define ARGUMENTS_BY(of) (of(x), power)
#define OCML_UNARY(name, hip) OCML_ALL(name, hip, PARAMETERS_1, ARGUMENTS_1)
#define OCML_BINARY(name, hip) OCML_ALL(name, hip, PARAMETERS_2, ARGUMENTS_2)
#define OCML_TERNARY(name, hip) OCML_ALL(name, hip, PARAMETERS_3, ARGUMENTS_3)
#define OCML_SCALING(name, hip) OCML_SCALARS(name, hip, PARAMETERS_BY, ARGUMENTS_BY)
SHMEMLAB_OCML_UNARY(OCML_UNARY)
SHMEMLAB_OCML_BINARY(OCML_BINARY)
SHMEMLAB_OCML_TERNARY(OCML_TERNARY)
SHMEMLAB_OCML_SCALING(OCML_SCALING)

#define OCML_QUERY_OF(suffix, T, name, hip) \
  EXPORTED int __ocml_##name##_##suffix(T x) { return ::hip(value_of(x)); }
#define OCML_QUERY(name, hip) SHMEMLAB_OCML_SCALARS(OCML_QUERY_OF, name, hip)
SHMEMLAB_OCML_QUERIES(OCML_QUERY)

template <class Target>
SHMEMLAB_ON_DEVICE Target* generic(SHMEMLAB_PRIVATE Target* pointer) {
  return (Target*)pointer;
}
#define OCML_REST(T, f) \
  EXPORTED int __ocml_ilogb_##T(T x) { return ilogb(x); } \
  EXPORTED T __ocml_nextafter_##T(T x, T y) { return nextafter(x, y); } \
  EXPORTED T __ocml_len4_##T(T x, T y, T z, T w) { return norm4d##f(x, y, z, w); } \
  EXPORTED T __ocml_rlen4_##T(T x, T y, T z, T w) { return rnorm4d##f(x, y, z, w); } \
  EXPORTED T __ocml_frexp_##T(T x, SHMEMLAB_PRIVATE int* power) { \
    return frexp(x, generic(power)); \
  } \
  EXPORTED T __ocml_modf_##T(T x, SHMEMLAB_PRIVATE T* whole) { return modf(x, generic(whole)); } \
  EXPORTED T __ocml_remquo_##T(T x, T y, SHMEMLAB_PRIVATE int* bits) { \
    return remquo(x, y, generic(bits)); \
  } \
  EXPORTED T __ocml_sincos_##T(T x, SHMEMLAB_PRIVATE T* cosine) { \
    return *generic(cosine) = cos(x), sin(x); \
  } \
  EXPORTED T __ocml_sincospi_##T(T x, SHMEMLAB_PRIVATE T* cosine) { \
    return *generic(cosine) = cospi##f(x), sinpi##f(x); \
  }
OCML_REST(f32, f)
OCML_REST(f64, )

#define OCML_ROUNDED_STEP(step, T, letter, mode, hip) \
  EXPORTED T __ocml_##step##_##mode##_##T(T x, T y) { return __##letter##step##_##hip(x, y); }
#define OCML_ROUNDED_OF(T, letter, fused, mode, hip) \
  OCML_ROUNDED_STEP(add, T, letter, mode, hip) \
  OCML_ROUNDED_STEP(sub, T, letter, mode, hip) \
  OCML_ROUNDED_STEP(mul, T, letter, mode, hip) \
  OCML_ROUNDED_STEP(div, T, letter, mode, hip) \
  EXPORTED T __ocml_sqrt_##mode##_##T(T x) { return __##letter##sqrt_##hip(x); } \
  EXPORTED T __ocml_fma_##mode##_##T(T x, T y, T z) { return fused##_##hip(x, y, z); }
#define OCML_ROUNDED(mode, hip) \
  OCML_ROUNDED_OF(f32, f, __fmaf, mode, hip) OCML_ROUNDED_OF(f64, d, __fma, mode, hip)
SHMEMLAB_OCML_ROUNDINGS(OCML_ROUNDED)

EXPORTED f16 __ocml_cvtrtz_f16_f32(f32 x) { return bit_cast<f16>(half_bits(x, Rounding::rz)); }
EXPORTED f16 __ocml_cvtrtp_f16_f32(f32 x) { return bit_cast<f16>(half_bits(x, Rounding::ru)); }
EXPORTED f16 __ocml_cvtrtn_f16_f32(f32 x) { return bit_cast<f16>(half_bits(x, Rounding::rd)); }

}  // namespace shmemlab_isa
