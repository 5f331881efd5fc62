// The vector instructions on floating-point numbers. `v_pk_NAME` is `v_NAME` on each half.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

SHMEMLAB_ON_DEVICE f16 multiply_add(f16 a, f16 b, f16 c) {
  return nearest<f16>(fused(value_of(a), value_of(b), value_of(c)));
}
SHMEMLAB_ON_DEVICE f32 multiply_add(f32 a, f32 b, f32 c) { return fmaf(a, b, c); }
SHMEMLAB_ON_DEVICE f64 multiply_add(f64 a, f64 b, f64 c) { return fma(a, b, c); }

/// The mask's bits are the classes from signalling NaN, quiet NaN and -infinity to +infinity.
template <class Real>
SHMEMLAB_ON_DEVICE bool is_of_class(Real x, u32 mask) {
  if (x != x) return (mask & (__builtin_issignaling(x) ? 1 : 2)) != 0;
  const int size = __builtin_fpclassify(0, 3, 2, 1, 0, x);
  return (mask >> (__builtin_signbit(x) ? 5 - size : 6 + size) & 1) != 0;
}
template <class Real>
SHMEMLAB_ON_DEVICE Real significand_of(Real x) {
  int exponent = 0;
  return frexp(x, &exponent);
}
template <class Real>
SHMEMLAB_ON_DEVICE int exponent_of(Real x) {
  return x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;
}

// The results are in terms of x, y and z, which are wide enough to be rounded once more.
#define UNARY(T, name, ...) \
  EXPORTED T MNEMONIC(v_##name##_##T)(T a) { \
    const auto x = value_of(a); \
    return nearest<T>(__VA_ARGS__); \
  }
#define OF_TWO(Result, T, name, ...) \
  EXPORTED Result MNEMONIC(v_##name##_##T)(T a, T b) { \
    const auto x = value_of(a), y = value_of(b); \
    return __VA_ARGS__; \
  }
#define BINARY(T, name, ...) OF_TWO(T, T, name, nearest<T>(__VA_ARGS__))
#define TERNARY(T, name, ...) \
  EXPORTED T MNEMONIC(v_##name##_##T)(T a, T b, T c) { \
    const auto x = value_of(a), y = value_of(b), z = value_of(c); \
    return nearest<T>(__VA_ARGS__); \
  }
#define COMPARISON(T, name, opposite, ...) \
  OF_TWO(bool, T, cmp_##name, __VA_ARGS__) \
  OF_TWO(bool, T, cmp_##opposite, !(__VA_ARGS__))
#define ALSO_INTRINSIC(T, name, mnemonic) \
  INTRINSIC(T, name##_##T, (T a), MNEMONIC(v_##mnemonic##_##T)(a))

// `suffix` is that of the builtins for the type of x.
#define FLOAT_ARITHMETIC(T, suffix) \
  BINARY(T, add, x + y) \
  BINARY(T, mul, (x * y)) \
  BINARY(T, min, smaller(x, y)) \
  BINARY(T, max, larger(x, y)) \
  INSTRUCTION(T, v_fma_##T, (T a, T b, T c), multiply_add(a, b, c)) \
  INSTRUCTION(void, v_fmac_##T, (T & sum, T a, T b), void(sum = multiply_add(a, b, sum))) \
  UNARY(T, rcp, __builtin_amdgcn_rcp##suffix(x)) \
  UNARY(T, rsq, __builtin_amdgcn_rsq##suffix(x)) \
  UNARY(T, sqrt, __builtin_amdgcn_sqrt##suffix(x)) \
  UNARY(T, floor, floor(x)) \
  UNARY(T, ceil, ceil(x)) \
  UNARY(T, trunc, trunc(x)) \
  UNARY(T, rndne, rint(x)) \
  UNARY(T, clamp, saturated(x)) /* No instruction, but the modifier. */ \
  ALSO_INTRINSIC(T, rcp, rcp) \
  ALSO_INTRINSIC(T, rsq, rsq) \
  ALSO_INTRINSIC(T, sqrt, sqrt) \
  COMPARISON(T, eq, neq, x == y) \
  COMPARISON(T, lg, nlg, (x < y) || (x > y)) \
  COMPARISON(T, lt, nlt, x < y) \
  COMPARISON(T, le, nle, x <= y) \
  COMPARISON(T, gt, ngt, x > y) \
  COMPARISON(T, ge, nge, x >= y) \
  COMPARISON(T, u, o, isunordered(x, y))
FLOAT_ARITHMETIC(f16, )
FLOAT_ARITHMETIC(f32, f)
FLOAT_ARITHMETIC(f64, )

#define NARROW_ARITHMETIC(T) \
  BINARY(T, sub, x - y) \
  BINARY(T, subrev, y - x) \
  TERNARY(T, min3, smaller(smaller(x, y), z)) \
  TERNARY(T, max3, larger(larger(x, y), z)) \
  TERNARY(T, med3, __builtin_amdgcn_fmed3f(x, y, z)) \
  UNARY(T, exp, __builtin_amdgcn_exp2f(x)) \
  UNARY(T, log, __builtin_amdgcn_logf(x)) \
  UNARY(T, sin, __builtin_amdgcn_sinf(x)) \
  UNARY(T, cos, __builtin_amdgcn_cosf(x)) \
  ALSO_INTRINSIC(T, exp2, exp) \
  ALSO_INTRINSIC(T, log, log) \
  ALSO_INTRINSIC(T, sin, sin) \
  ALSO_INTRINSIC(T, cos, cos) \
  INTRINSIC(T, fmed3_##T, (T a, T b, T c), MNEMONIC(v_med3_##T)(a, b, c))
NARROW_ARITHMETIC(f16)
NARROW_ARITHMETIC(f32)
INSTRUCTION(f32, v_mad_f32, (f32 a, f32 b, f32 c), (a * b) + c)
INSTRUCTION(void, v_mac_f32, (f32 & sum, f32 a, f32 b), void(sum += a * b))
BUILTIN(f16, fmed3h, (f16 a, f16 b, f16 c), MNEMONIC(v_med3_f16)(a, b, c))
BUILTIN(f16, rcph, (f16 a), MNEMONIC(v_rcp_f16)(a))
BUILTIN(f16, rsqh, (f16 a), MNEMONIC(v_rsq_f16)(a))
BUILTIN(f16, sqrth, (f16 a), MNEMONIC(v_sqrt_f16)(a))

#define WIDE_ARITHMETIC(T, suffix) \
  UNARY(T, fract, __builtin_amdgcn_fract##suffix(x)) \
  UNARY(T, frexp_mant, significand_of(x)) \
  INSTRUCTION(i32, v_frexp_exp_i32_##T, (T a), exponent_of(a)) \
  INSTRUCTION(T, v_ldexp_##T, (T a, i32 power), __builtin_amdgcn_ldexp##suffix(a, power)) \
  INSTRUCTION(bool, v_cmp_class_##T, (T a, u32 mask), is_of_class(a, mask)) \
  BUILTIN(T, frexp_mant##suffix, (T a), significand_of(a)) \
  BUILTIN(i32, frexp_exp##suffix, (T a), exponent_of(a)) \
  BUILTIN(bool, class##suffix, (T a, i32 mask), is_of_class(a, mask)) \
  ALSO_INTRINSIC(T, fract, fract) \
  ALSO_INTRINSIC(T, frexp_mant, frexp_mant) \
  INTRINSIC(i32, frexp_exp_i32_##T, (T a), exponent_of(a)) \
  INTRINSIC(bool, class_##T, (T a, u32 mask), is_of_class(a, mask))
WIDE_ARITHMETIC(f32, f)
WIDE_ARITHMETIC(f64, )

}  // namespace shmemlab_isa
