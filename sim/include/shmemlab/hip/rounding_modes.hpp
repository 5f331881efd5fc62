// The four ways to round, and rounding to an integer type.
#ifndef SHMEMLAB_HIP_ROUNDING_MODES_HPP
#define SHMEMLAB_HIP_ROUNDING_MODES_HPP

#include <hip/hip_common.h>

#include <limits>

// X(suffix, ...) for each of the suffixes that HIP's function names have.
#define SHMEMLAB_DIRECTED_ROUNDINGS(X, ...) X(rz, __VA_ARGS__) X(ru, __VA_ARGS__) X(rd, __VA_ARGS__)
#define SHMEMLAB_ROUNDINGS(X, ...) X(rn, __VA_ARGS__) SHMEMLAB_DIRECTED_ROUNDINGS(X, __VA_ARGS__)

namespace shmemlab_hip {

/// To zero, to the nearest (ties to even), up and down, with the values of FLT_ROUNDS.
enum class Rounding { rz, rn, ru, rd };

/// As on the hardware, the result saturates and NaN gives zero.
template <class Integer>
SHMEMLAB_ANYWHERE Integer to_integer(double x, Rounding rounding) {
  using Limits = std::numeric_limits<Integer>;
  if (rounding == Rounding::rn) x = __builtin_rint(x);
  if (rounding == Rounding::ru) x = __builtin_ceil(x);
  if (rounding == Rounding::rd) x = __builtin_floor(x);
  if (x >= static_cast<double>((Limits::max)())) return (Limits::max)();
  if (x <= static_cast<double>((Limits::min)())) return (Limits::min)();
  return x == x ? static_cast<Integer>(x) : 0;
}

}  // namespace shmemlab_hip

#endif
