// The device library's `__ocml` functions. The compiler pass takes their code from
// sim/instructions.
#ifndef SHMEMLAB_HIP_OCML_HPP
#define SHMEMLAB_HIP_OCML_HPP

#include <shmemlab/hip/instructions.hpp>

// X(name, HIP's name for it)
// clang-format off
#define SHMEMLAB_OCML_UNARY(X) \
  X(acos, acos) X(acosh, acosh) X(asin, asin) X(asinh, asinh) X(atan, atan) X(atanh, atanh) \
  X(cbrt, cbrt) X(ceil, ceil) X(cos, cos) X(cosh, cosh) X(cospi, cospi) X(erf, erf) X(erfc, erfc) \
  X(erfcinv, erfcinv) X(erfcx, erfcx) X(erfinv, erfinv) X(exp, exp) X(exp10, exp10) X(exp2, exp2) \
  X(expm1, expm1) X(fabs, fabs) X(floor, floor) X(i0, cyl_bessel_i0) X(i1, cyl_bessel_i1) \
  X(j0, j0) X(j1, j1) X(lgamma, lgamma) X(log, log) X(log10, log10) X(log1p, log1p) X(log2, log2) \
  X(logb, logb) X(ncdf, normcdf) X(ncdfinv, normcdfinv) X(nearbyint, nearbyint) X(rcbrt, rcbrt) \
  X(rint, rint) X(round, round) X(rsqrt, rsqrt) X(sin, sin) X(sinh, sinh) X(sinpi, sinpi) \
  X(sqrt, sqrt) X(tan, tan) X(tanh, tanh) X(tgamma, tgamma) X(trunc, trunc) X(y0, y0) X(y1, y1) \
  X(native_cos, cos) X(native_exp, exp) X(native_exp10, exp10) X(native_exp2, exp2) \
  X(native_log, log) X(native_log10, log10) X(native_log2, log2) X(native_rsqrt, rsqrt) \
  X(native_sin, sin) X(native_sqrt, sqrt)
#define SHMEMLAB_OCML_BINARY(X) \
  X(atan2, atan2) X(copysign, copysign) X(fdim, fdim) X(fmax, fmax) X(fmin, fmin) X(fmod, fmod) \
  X(hypot, hypot) X(pow, pow) X(remainder, remainder) X(rhypot, rhypot)
#define SHMEMLAB_OCML_TERNARY(X) X(fma, fma) X(mad, fma) X(len3, norm3d) X(rlen3, rnorm3d)
#define SHMEMLAB_OCML_SCALING(X) X(ldexp, ldexp) X(scalbn, scalbn) X(pown, powi)
#define SHMEMLAB_OCML_QUERIES(X) \
  X(isfinite, isfinite) X(isinf, isinf) X(isnan, isnan) X(signbit, signbit)
// clang-format on

// Each use of `Shape` declares or defines one function, for the type that its suffix names.
#define SHMEMLAB_OCML_WIDE(Shape, ...) \
  Shape(f32, float, __VA_ARGS__) Shape(f64, double, __VA_ARGS__)
#define SHMEMLAB_OCML_SCALARS(Shape, ...) \
  Shape(f16, _Float16, __VA_ARGS__) SHMEMLAB_OCML_WIDE(Shape, __VA_ARGS__)
#define SHMEMLAB_OCML_ALL(Shape, ...) \
  Shape(2f16, shmemlab_hip::Pair<_Float16>, __VA_ARGS__) SHMEMLAB_OCML_SCALARS(Shape, __VA_ARGS__)
#define SHMEMLAB_PRIVATE __attribute__((address_space(5)))

#define SHMEMLAB_OCML_1(suffix, Real, name) __device__ Real __ocml_##name##_##suffix(Real);
#define SHMEMLAB_OCML_2(suffix, Real, name) __device__ Real __ocml_##name##_##suffix(Real, Real);
#define SHMEMLAB_OCML_3(suffix, Real, name) \
  __device__ Real __ocml_##name##_##suffix(Real, Real, Real);
#define SHMEMLAB_OCML_BY(suffix, Real, name) __device__ Real __ocml_##name##_##suffix(Real, int);
#define SHMEMLAB_OCML_IS(suffix, Real, name) __device__ int __ocml_##name##_##suffix(Real);
#define SHMEMLAB_OCML_REST(suffix, Real, ...) \
  __device__ int __ocml_ilogb_##suffix(Real); \
  __device__ Real __ocml_nextafter_##suffix(Real, Real); \
  __device__ Real __ocml_len4_##suffix(Real, Real, Real, Real); \
  __device__ Real __ocml_rlen4_##suffix(Real, Real, Real, Real); \
  __device__ Real __ocml_frexp_##suffix(Real, SHMEMLAB_PRIVATE int*); \
  __device__ Real __ocml_modf_##suffix(Real, SHMEMLAB_PRIVATE Real*); \
  __device__ Real __ocml_sincos_##suffix(Real, SHMEMLAB_PRIVATE Real*); \
  __device__ Real __ocml_sincospi_##suffix(Real, SHMEMLAB_PRIVATE Real*); \
  __device__ Real __ocml_remquo_##suffix(Real, Real, SHMEMLAB_PRIVATE int*);

#define SHMEMLAB_OCML_DECLARE_1(name, hip) SHMEMLAB_OCML_ALL(SHMEMLAB_OCML_1, name)
#define SHMEMLAB_OCML_DECLARE_2(name, hip) SHMEMLAB_OCML_ALL(SHMEMLAB_OCML_2, name)
#define SHMEMLAB_OCML_DECLARE_3(name, hip) SHMEMLAB_OCML_ALL(SHMEMLAB_OCML_3, name)
#define SHMEMLAB_OCML_DECLARE_BY(name, hip) SHMEMLAB_OCML_SCALARS(SHMEMLAB_OCML_BY, name)
#define SHMEMLAB_OCML_DECLARE_IS(name, hip) SHMEMLAB_OCML_SCALARS(SHMEMLAB_OCML_IS, name)
// X(its name for a rounding, HIP's)
#define SHMEMLAB_OCML_ROUNDINGS(X) X(rte, rn) X(rtz, rz) X(rtp, ru) X(rtn, rd)
#define SHMEMLAB_OCML_DECLARE_ROUNDED(mode, hip) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_2, add_##mode) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_2, sub_##mode) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_2, mul_##mode) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_2, div_##mode) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_1, sqrt_##mode) \
  SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_3, fma_##mode)

extern "C" {
SHMEMLAB_OCML_UNARY(SHMEMLAB_OCML_DECLARE_1)
SHMEMLAB_OCML_BINARY(SHMEMLAB_OCML_DECLARE_2)
SHMEMLAB_OCML_TERNARY(SHMEMLAB_OCML_DECLARE_3)
SHMEMLAB_OCML_SCALING(SHMEMLAB_OCML_DECLARE_BY)
SHMEMLAB_OCML_QUERIES(SHMEMLAB_OCML_DECLARE_IS)
SHMEMLAB_OCML_WIDE(SHMEMLAB_OCML_REST, )
SHMEMLAB_OCML_ROUNDINGS(SHMEMLAB_OCML_DECLARE_ROUNDED)
__device__ _Float16 __ocml_cvtrtz_f16_f32(float);
__device__ _Float16 __ocml_cvtrtp_f16_f32(float);
__device__ _Float16 __ocml_cvtrtn_f16_f32(float);
__device__ float __ockl_fdot2(shmemlab_hip::Pair<_Float16>, shmemlab_hip::Pair<_Float16>, float,
                              bool);
}

#endif
