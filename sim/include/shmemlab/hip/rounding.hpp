// Arithmetic and conversions whose names say how they round.
#ifndef SHMEMLAB_HIP_ROUNDING_HPP
#define SHMEMLAB_HIP_ROUNDING_HPP

#include <shmemlab/hip/rounding_modes.hpp>

namespace shmemlab_hip {

enum class Step { convert, add, sub, mul, div, sqrt, fma };

/// Not inlined, so that strict floating point does not spread to its callers.
template <Step Which, class Real, class Operand>
__device__ __attribute__((noinline)) Real directed(Rounding rounding, Operand x, Real y = 0,
                                                   Real z = 0) {
#pragma float_control(precise, on)
#pragma STDC FENV_ACCESS ON
  const int before = __builtin_flt_rounds();
  __builtin_set_flt_rounds(static_cast<int>(rounding));
  const volatile Operand unknown = x;  // LLVM would round the root of a constant to nearest.
  Real result = static_cast<Real>(unknown);
  if (Which == Step::add) result += y;
  if (Which == Step::sub) result -= y;
  if (Which == Step::mul) result *= y;
  if (Which == Step::div) result /= y;
  // Rounding twice in one direction is the same as rounding once.
  if (Which == Step::sqrt) result = static_cast<Real>(__builtin_sqrt(result));
  if (Which == Step::fma) result = static_cast<Real>(__builtin_fma(result, y, z));
  __builtin_set_flt_rounds(before);
  return result;
}

}  // namespace shmemlab_hip

// A directed form is a template over its result, so that it costs little until it is used.
#define SHMEMLAB_DIRECTED(mode, name, Real, step, parameters, ...) \
  template <class Result = Real> \
  SHMEMLAB_ON_DEVICE Result name##_##mode parameters { \
    return shmemlab_hip::directed<shmemlab_hip::Step::step, Result>(shmemlab_hip::Rounding::mode, \
                                                                    __VA_ARGS__); \
  }
#define SHMEMLAB_ROUNDED(name, Real, nearest, step, parameters, ...) \
  SHMEMLAB_ON_DEVICE Real name##_rn parameters { return nearest; } \
  SHMEMLAB_DIRECTED_ROUNDINGS(SHMEMLAB_DIRECTED, name, Real, step, parameters, __VA_ARGS__)

#define SHMEMLAB_ROUNDED_ARITHMETIC(letter, Real, fused, suffix) \
  SHMEMLAB_ROUNDED(__##letter##add, Real, x + y, add, (Real x, Real y), x, y) \
  SHMEMLAB_ROUNDED(__##letter##sub, Real, x - y, sub, (Real x, Real y), x, y) \
  SHMEMLAB_ROUNDED(__##letter##mul, Real, (x) * (y), mul, (Real x, Real y), x, y) \
  SHMEMLAB_ROUNDED(__##letter##div, Real, x / y, div, (Real x, Real y), x, y) \
  SHMEMLAB_ROUNDED(__##letter##rcp, Real, 1 / x, div, (Real x), Real{1}, x) \
  SHMEMLAB_ROUNDED(__##letter##sqrt, Real, __builtin_sqrt##suffix(x), sqrt, (Real x), x) \
  SHMEMLAB_ROUNDED(fused, Real, __builtin_fma##suffix(x, y, z), fma, (Real x, Real y, Real z), x, \
                   y, z)
SHMEMLAB_ROUNDED_ARITHMETIC(f, float, __fmaf, f)
SHMEMLAB_ROUNDED_ARITHMETIC(d, double, __fma, )

#define SHMEMLAB_TO_REAL(name, From, Real) \
  SHMEMLAB_ROUNDED(name, Real, static_cast<Real>(x), convert, (From x), x)
#define SHMEMLAB_TO_INTEGER(mode, name, Real, Integer) \
  SHMEMLAB_ON_DEVICE Integer name##_##mode(Real x) { \
    return shmemlab_hip::to_integer<Integer>(x, shmemlab_hip::Rounding::mode); \
  }
#define SHMEMLAB_CONVERSIONS(name, Integer, Real) \
  SHMEMLAB_TO_REAL(__##name##2##Real, Integer, Real) \
  SHMEMLAB_ROUNDINGS(SHMEMLAB_TO_INTEGER, __##Real##2##name, Real, Integer)
#define SHMEMLAB_INTEGER_CONVERSIONS(name, Integer) \
  SHMEMLAB_CONVERSIONS(name, Integer, float) \
  SHMEMLAB_CONVERSIONS(name, Integer, double)
SHMEMLAB_INTEGER_CONVERSIONS(int, int)
SHMEMLAB_INTEGER_CONVERSIONS(uint, unsigned)
SHMEMLAB_INTEGER_CONVERSIONS(ll, long long)
SHMEMLAB_INTEGER_CONVERSIONS(ull, unsigned long long)
SHMEMLAB_TO_REAL(__double2float, double, float)

#endif
