// The functions of one 16-bit type and its pair. The including header defines SHMEMLAB_SCALAR,
// SHMEMLAB_PAIR, and SHMEMLAB_NAMED(before, after), which spells a name around the type's own.
// HIP's versions differ in which of these they have, so all give way to a program's own.

#include <shmemlab/hip/small_float.hpp>
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#ifndef SHMEMLAB_SMALL
#define SHMEMLAB_SMALL(Result, signature, ...) \
  SHMEMLAB_FALLBACK SHMEMLAB_ANYWHERE Result signature { return __VA_ARGS__; }
#define SHMEMLAB_NEAREST shmemlab_hip::rounded<SHMEMLAB_SCALAR>

// `result` is in terms of the doubles x, y and z.
#define SHMEMLAB_UNARY(name, paired, result) \
  SHMEMLAB_FALLBACK SHMEMLAB_ANYWHERE SHMEMLAB_SCALAR name(SHMEMLAB_SCALAR a) { \
    const double x = shmemlab_hip::real(a); \
    return SHMEMLAB_NEAREST(result); \
  } \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, paired(SHMEMLAB_PAIR a), {name(a.x), name(a.y)})
#define SHMEMLAB_OF_TWO(Result, name, result) \
  SHMEMLAB_FALLBACK SHMEMLAB_ANYWHERE Result name(SHMEMLAB_SCALAR a, SHMEMLAB_SCALAR b) { \
    const double x = shmemlab_hip::real(a), y = shmemlab_hip::real(b); \
    return result; \
  }
#define SHMEMLAB_BINARY(name, paired, result) \
  SHMEMLAB_OF_TWO(SHMEMLAB_SCALAR, name, SHMEMLAB_NEAREST(result)) \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, paired(SHMEMLAB_PAIR a, SHMEMLAB_PAIR b), \
                 {name(a.x, b.x), name(a.y, b.y)})
#define SHMEMLAB_ARITHMETIC(name, result) \
  SHMEMLAB_BINARY(__h##name, __h##name##2, result) \
  SHMEMLAB_BINARY(__h##name##_rn, __h##name##2_rn, result) \
  SHMEMLAB_BINARY(__h##name##_sat, __h##name##2_sat, shmemlab_hip::saturated(result))
#define SHMEMLAB_FUSED(suffix, result) \
  SHMEMLAB_FALLBACK SHMEMLAB_ANYWHERE SHMEMLAB_SCALAR __hfma##suffix( \
      SHMEMLAB_SCALAR a, SHMEMLAB_SCALAR b, SHMEMLAB_SCALAR c) { \
    using shmemlab_hip::real; \
    const double x = shmemlab_hip::fused(real(a), real(b), real(c)); \
    return SHMEMLAB_NEAREST(result); \
  } \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, \
                 __hfma2##suffix(SHMEMLAB_PAIR a, SHMEMLAB_PAIR b, SHMEMLAB_PAIR c), \
                 {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)})
#define SHMEMLAB_ELEMENTARY(name, result) SHMEMLAB_UNARY(h##name, h2##name, result)

#define SHMEMLAB_PREDICATE(name, result) \
  SHMEMLAB_OF_TWO(bool, __h##name, result) \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, __h##name##2(SHMEMLAB_PAIR a, SHMEMLAB_PAIR b), \
                 {SHMEMLAB_NEAREST(__h##name(a.x, b.x)), SHMEMLAB_NEAREST(__h##name(a.y, b.y))}) \
  SHMEMLAB_SMALL(bool, __hb##name##2(SHMEMLAB_PAIR a, SHMEMLAB_PAIR b), \
                 __h##name(a.x, b.x) && __h##name(a.y, b.y))
// The form with `u` is also true if an operand is NaN.
#define SHMEMLAB_COMPARISON(name, result) \
  SHMEMLAB_PREDICATE(name, result) \
  SHMEMLAB_PREDICATE(name##u, __builtin_isunordered(x, y) || (result))
#define SHMEMLAB_CLASS(name) \
  SHMEMLAB_SMALL(bool, __h##name(SHMEMLAB_SCALAR a), __builtin_##name(shmemlab_hip::real(a))) \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, __h##name##2(SHMEMLAB_PAIR a), \
                 {SHMEMLAB_NEAREST(__h##name(a.x)), SHMEMLAB_NEAREST(__h##name(a.y))})

#define SHMEMLAB_FROM_NUMBER(mode, name, Number) \
  SHMEMLAB_SMALL(SHMEMLAB_SCALAR, SHMEMLAB_NAMED(__##name##2, _##mode)(Number x), \
                 shmemlab_hip::rounded<SHMEMLAB_SCALAR>(shmemlab_hip::widened(x), \
                                                        shmemlab_hip::Rounding::mode))
#define SHMEMLAB_WITH_INTEGER(mode, name, Integer) \
  SHMEMLAB_FROM_NUMBER(mode, name, Integer) \
  SHMEMLAB_SMALL( \
      Integer, SHMEMLAB_NAMED(__, 2##name##_##mode)(SHMEMLAB_SCALAR a), \
      shmemlab_hip::to_integer<Integer>(shmemlab_hip::real(a), shmemlab_hip::Rounding::mode))
#define SHMEMLAB_AS_BITS(name, Integer) \
  SHMEMLAB_SMALL(Integer, SHMEMLAB_NAMED(__, _as_##name)(SHMEMLAB_SCALAR a), \
                 static_cast<Integer>(a.__x)) \
  SHMEMLAB_SMALL(SHMEMLAB_SCALAR, SHMEMLAB_NAMED(__##name##_as_, )(Integer bits), \
                 {shmemlab_hip::FromBits{}, static_cast<unsigned>(bits)})
#define SHMEMLAB_PART(name, member) \
  SHMEMLAB_SMALL(float, __##name##2float(SHMEMLAB_PAIR a), SHMEMLAB_NAMED(__, 2float)(a.member)) \
  SHMEMLAB_SMALL(SHMEMLAB_SCALAR, SHMEMLAB_NAMED(__##name##2, )(SHMEMLAB_PAIR a), a.member) \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__##name##2, 2)(SHMEMLAB_PAIR a), \
                 {a.member, a.member}) \
  SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__##name##s2, 2)(SHMEMLAB_PAIR a, SHMEMLAB_PAIR b), \
                 {a.member, b.member})
#define SHMEMLAB_ATOMIC_ADD(name, Value, add) \
  SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE Value name(Value* address, Value value) { \
    return shmemlab_hip::atomic_update(address, [value](Value old) { return add(old, value); }); \
  }
#endif

// clang-format off
SHMEMLAB_ARITHMETIC(add, x + y)
SHMEMLAB_ARITHMETIC(sub, x - y)
SHMEMLAB_ARITHMETIC(mul, x * y)
SHMEMLAB_BINARY(__hdiv, __h2div, x / y)
SHMEMLAB_BINARY(__hmax, __hmax2, shmemlab_hip::larger(x, y))
SHMEMLAB_BINARY(__hmin, __hmin2, shmemlab_hip::smaller(x, y))
SHMEMLAB_BINARY(__hmax_nan, __hmax2_nan, x != x || y != y ? x + y : shmemlab_hip::larger(x, y))
SHMEMLAB_BINARY(__hmin_nan, __hmin2_nan, x != x || y != y ? x + y : shmemlab_hip::smaller(x, y))
SHMEMLAB_FUSED(, x)
SHMEMLAB_FUSED(_sat, shmemlab_hip::saturated(x))
SHMEMLAB_FUSED(_relu, x < 0 ? 0 : x)
SHMEMLAB_UNARY(__hneg, __hneg2, -x)
SHMEMLAB_UNARY(__habs, __habs2, __builtin_fabs(x))

SHMEMLAB_ELEMENTARY(ceil, __builtin_ceil(x))
SHMEMLAB_ELEMENTARY(floor, __builtin_floor(x))
SHMEMLAB_ELEMENTARY(rint, __builtin_rint(x))
SHMEMLAB_ELEMENTARY(trunc, __builtin_trunc(x))
SHMEMLAB_ELEMENTARY(sin, __builtin_sin(x))
SHMEMLAB_ELEMENTARY(cos, __builtin_cos(x))
SHMEMLAB_ELEMENTARY(tanh, __builtin_tanh(x))
SHMEMLAB_ELEMENTARY(exp, __builtin_exp(x))
SHMEMLAB_ELEMENTARY(exp2, __builtin_exp2(x))
SHMEMLAB_ELEMENTARY(exp10, __builtin_pow(10, x))
SHMEMLAB_ELEMENTARY(log, __builtin_log(x))
SHMEMLAB_ELEMENTARY(log2, __builtin_log2(x))
SHMEMLAB_ELEMENTARY(log10, __builtin_log10(x))
SHMEMLAB_ELEMENTARY(sqrt, __builtin_sqrt(x))
SHMEMLAB_ELEMENTARY(rsqrt, 1 / __builtin_sqrt(x))
SHMEMLAB_ELEMENTARY(rcp, 1 / x)

SHMEMLAB_COMPARISON(eq, x == y)
SHMEMLAB_COMPARISON(ne, x < y || x > y)
SHMEMLAB_COMPARISON(lt, x < y)
SHMEMLAB_COMPARISON(le, x <= y)
SHMEMLAB_COMPARISON(gt, x > y)
SHMEMLAB_COMPARISON(ge, x >= y)
SHMEMLAB_CLASS(isnan)
SHMEMLAB_CLASS(isinf)

SHMEMLAB_ROUNDINGS(SHMEMLAB_FROM_NUMBER, float, float)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, short, short)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, ushort, unsigned short)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, int, int)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, uint, unsigned)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, ll, long long)
SHMEMLAB_ROUNDINGS(SHMEMLAB_WITH_INTEGER, ull, unsigned long long)
SHMEMLAB_AS_BITS(short, short)
SHMEMLAB_AS_BITS(ushort, unsigned short)
SHMEMLAB_SMALL(SHMEMLAB_SCALAR, SHMEMLAB_NAMED(__float2, )(float x), SHMEMLAB_NEAREST(x))
SHMEMLAB_SMALL(SHMEMLAB_SCALAR, SHMEMLAB_NAMED(__double2, )(double x), SHMEMLAB_NEAREST(x))
SHMEMLAB_SMALL(float, SHMEMLAB_NAMED(__, 2float)(SHMEMLAB_SCALAR a),
               static_cast<float>(shmemlab_hip::real(a)))

SHMEMLAB_PART(low, x)
SHMEMLAB_PART(high, y)
SHMEMLAB_SMALL(SHMEMLAB_PAIR, __lowhigh2highlow(SHMEMLAB_PAIR a), {a.y, a.x})
SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(make_, 2)(SHMEMLAB_SCALAR x, SHMEMLAB_SCALAR y), {x, y})
SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__halves2, 2)(SHMEMLAB_SCALAR x, SHMEMLAB_SCALAR y), {x, y})
SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__floats2, 2_rn)(float x, float y),
               {SHMEMLAB_NEAREST(x), SHMEMLAB_NEAREST(y)})
SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__float2, 2_rn)(float x),
               SHMEMLAB_NAMED(__floats2, 2_rn)(x, x))
SHMEMLAB_SMALL(SHMEMLAB_PAIR, SHMEMLAB_NAMED(__float22, 2_rn)(float2 a),
               SHMEMLAB_NAMED(__floats2, 2_rn)(a.x, a.y))
SHMEMLAB_SMALL(float2, SHMEMLAB_NAMED(__, 22float2)(SHMEMLAB_PAIR a), {__low2float(a), __high2float(a)})

#if defined(__HIP__)
SHMEMLAB_ATOMIC_ADD(atomicAdd, SHMEMLAB_SCALAR, __hadd)
SHMEMLAB_ATOMIC_ADD(atomicAdd, SHMEMLAB_PAIR, __hadd2)
SHMEMLAB_ATOMIC_ADD(unsafeAtomicAdd, SHMEMLAB_SCALAR, __hadd)
SHMEMLAB_ATOMIC_ADD(unsafeAtomicAdd, SHMEMLAB_PAIR, __hadd2)
#endif
// clang-format on

#undef SHMEMLAB_SCALAR
#undef SHMEMLAB_PAIR
#undef SHMEMLAB_NAMED
