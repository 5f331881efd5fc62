// A kernel's mathematics, beyond what <cmath> declares.
#ifndef SHMEMLAB_HIP_MATH_HPP
#define SHMEMLAB_HIP_MATH_HPP

#include <hip/hip_common.h>

#include <cmath>
#include <shmemlab/hip/float_format.hpp>
#include <shmemlab/hip/special_functions.hpp>
#include <type_traits>

// In HIP the overloads for float need no `std::`.
// clang-format off
using std::abs; using std::acos; using std::acosh; using std::asin; using std::asinh;
using std::atan; using std::atan2; using std::atanh; using std::cbrt; using std::ceil;
using std::copysign; using std::cos; using std::cosh; using std::erf; using std::erfc;
using std::exp; using std::exp2; using std::expm1; using std::fabs; using std::fdim;
using std::floor; using std::fma; using std::fmax; using std::fmin; using std::fmod;
using std::fpclassify; using std::frexp; using std::hypot; using std::ilogb; using std::isfinite;
using std::isgreater; using std::isgreaterequal; using std::isinf; using std::isless;
using std::islessequal; using std::islessgreater; using std::isnan; using std::isnormal;
using std::isunordered; using std::ldexp; using std::lgamma; using std::llrint; using std::llround;
using std::log; using std::log10; using std::log1p; using std::log2; using std::logb;
using std::lrint; using std::lround; using std::modf; using std::nearbyint; using std::nextafter;
using std::pow; using std::remainder; using std::remquo; using std::rint; using std::round;
using std::scalbln; using std::scalbn; using std::signbit; using std::sin; using std::sinh;
using std::sqrt; using std::tan; using std::tanh; using std::tgamma; using std::trunc;

// libstdc++ has these only from version 14 on, and hipcc adds them.
namespace std {
using ::acosf; using ::asinf; using ::atanf; using ::atan2f; using ::ceilf; using ::cosf;
using ::coshf; using ::expf; using ::fabsf; using ::floorf; using ::fmodf; using ::frexpf;
using ::ldexpf; using ::logf; using ::log10f; using ::modff; using ::powf; using ::sinf;
using ::sinhf; using ::sqrtf; using ::tanf; using ::tanhf;
}
// clang-format on

// The fast forms are the accurate ones. The C library declares these names without exporting them.
#define __cosf cosf
#define __exp10f exp10f
#define __exp2f exp2f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf

// `name` for double and `namef` for float. Templates give way to a C library that has the name.
#define SHMEMLAB_MATH(name, parameters, ...) \
  template <class Real = double> \
  SHMEMLAB_ON_DEVICE Real name parameters { \
    return __VA_ARGS__; \
  } \
  template <class Real = float> \
  SHMEMLAB_ON_DEVICE Real name##f parameters { \
    return static_cast<Real>(__VA_ARGS__); \
  }
// A parameter that takes no part in deduction.
#define SHMEMLAB_REAL std::enable_if_t<true, Real>
#define SHMEMLAB_MATH_1(name, ...) SHMEMLAB_MATH(name, (SHMEMLAB_REAL x), __VA_ARGS__)
#define SHMEMLAB_LENGTH(name, parameters, ...) \
  SHMEMLAB_MATH(name, parameters, __VA_ARGS__) \
  SHMEMLAB_MATH(r##name, parameters, 1 / (__VA_ARGS__))

SHMEMLAB_MATH_1(rsqrt, 1 / __builtin_sqrt(x))
SHMEMLAB_MATH_1(rcbrt, 1 / __builtin_cbrt(x))
SHMEMLAB_MATH_1(sinpi, shmemlab_hip::sin_pi(x))
SHMEMLAB_MATH_1(cospi, shmemlab_hip::cos_pi(x))
SHMEMLAB_MATH_1(erfinv, shmemlab_hip::inverse_erf(x))
SHMEMLAB_MATH_1(erfcinv, shmemlab_hip::inverse_erfc(x))
SHMEMLAB_MATH_1(erfcx, shmemlab_hip::scaled_erfc(x))
SHMEMLAB_MATH_1(normcdf, __builtin_erfc(-M_SQRT1_2* x) / 2)
SHMEMLAB_MATH_1(normcdfinv, -M_SQRT2* shmemlab_hip::inverse_erfc(2.0 * x))
SHMEMLAB_MATH_1(cyl_bessel_i0, shmemlab_hip::bessel_i(0, x))
SHMEMLAB_MATH_1(cyl_bessel_i1, shmemlab_hip::bessel_i(1, x))
SHMEMLAB_MATH(powi, (SHMEMLAB_REAL x, int power), __builtin_pow(x, power))
SHMEMLAB_MATH(fdivide, (SHMEMLAB_REAL x, SHMEMLAB_REAL y), x / y)
SHMEMLAB_MATH(rhypot, (SHMEMLAB_REAL x, SHMEMLAB_REAL y), 1 / __builtin_hypot(x, y))
SHMEMLAB_LENGTH(norm3d, (SHMEMLAB_REAL x, SHMEMLAB_REAL y, SHMEMLAB_REAL z),
                __builtin_hypot(__builtin_hypot(x, y), z))
SHMEMLAB_LENGTH(norm4d, (SHMEMLAB_REAL x, SHMEMLAB_REAL y, SHMEMLAB_REAL z, SHMEMLAB_REAL w),
                __builtin_hypot(__builtin_hypot(x, y), __builtin_hypot(z, w)))
SHMEMLAB_LENGTH(norm, (int count, const Real* parts), shmemlab_hip::length(count, parts))

SHMEMLAB_ON_DEVICE void sincospi(double x, double* sine, double* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
SHMEMLAB_ON_DEVICE void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE void sincos(float x, float* sine, float* cosine) {
  sincosf(x, sine, cosine);
}
// Templates, so that no other type converts to _Float16 to reach them. As in <cmath>, a mix of
// types works in double.
template <class X, class Y, class Z,
          int Halves = std::is_same<X, _Float16>::value + std::is_same<Y, _Float16>::value +
                       std::is_same<Z, _Float16>::value,
          class Result = std::enable_if_t<Halves != 0, std::conditional_t<Halves == 3, X, double>>>
SHMEMLAB_ON_DEVICE Result fma(X x, Y y, Z z) {
  return static_cast<Result>(Halves == 3 ? shmemlab_hip::fused(x, y, z) : __builtin_fma(x, y, z));
}
template <class Half, std::enable_if_t<std::is_same<Half, _Float16>::value, int> = 0>
SHMEMLAB_ON_DEVICE Half pow(Half x, int power) {
  return static_cast<Half>(__builtin_pow(x, power));
}
SHMEMLAB_ON_DEVICE float __fdividef(float x, float y) { return x / y; }
SHMEMLAB_ON_DEVICE float __frsqrt_rn(float x) { return rsqrtf(x); }
SHMEMLAB_ON_DEVICE float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

namespace shmemlab_hip {

/// For `min` and `max` of two different types, which HIP compares by value: -1 is less than 1U.
template <
    class First, class Second, class Common = decltype(First{} + Second{}),
    class = std::enable_if_t<std::is_arithmetic<Common>::value && std::is_scalar<First>::value &&
                             std::is_scalar<Second>::value && !std::is_same<First, Second>::value>>
struct Mixed {
  static constexpr bool loses_sign =
      std::is_unsigned<Common>::value &&
      (std::is_signed<First>::value || std::is_signed<Second>::value);
  using Compared = std::conditional_t<loses_sign, __int128_t, Common>;
  using Larger = Common;
  using Smaller =
      std::conditional_t<loses_sign, std::conditional_t<sizeof(Common) == 4, int, long>, Common>;
};

}  // namespace shmemlab_hip

// The host has only the form for int, as in HIP.
#define SHMEMLAB_EXTREME(name, beats, Result) \
  template <class Value> \
  SHMEMLAB_ON_DEVICE Value name(Value x, Value y) { \
    return x beats y ? x : y; \
  } \
  SHMEMLAB_ON_DEVICE int name(int x, int y) { return x beats y ? x : y; } \
  SHMEMLAB_ON_DEVICE float name(float x, float y) { return __builtin_f##name##f(x, y); } \
  SHMEMLAB_ON_DEVICE double name(double x, double y) { return __builtin_f##name(x, y); } \
  template <class First, class Second, class Types = shmemlab_hip::Mixed<First, Second>> \
  SHMEMLAB_ON_DEVICE typename Types::Result name(First x, Second y) { \
    using Compared = typename Types::Compared; \
    return static_cast<typename Types::Result>( \
        ::name(static_cast<Compared>(x), static_cast<Compared>(y))); \
  } \
  __host__ static SHMEMLAB_WRAPPER int name(int x, int y) { return x beats y ? x : y; }
SHMEMLAB_EXTREME(min, <, Smaller)
SHMEMLAB_EXTREME(max, >, Larger)

#endif
