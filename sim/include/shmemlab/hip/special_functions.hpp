// The functions of HIP's mathematics that the C library lacks, in double precision.
#ifndef SHMEMLAB_HIP_SPECIAL_FUNCTIONS_HPP
#define SHMEMLAB_HIP_SPECIAL_FUNCTIONS_HPP

#include <hip/hip_common.h>

#include <cmath>

namespace shmemlab_hip {

constexpr double root_of_pi = 1.77245385090551602730;

/// The reduction is exact, so that whole and half turns give exact results.
__device__ inline double sin_pi(double x) {
  const double turn = ::remainder(x, 2.0);
  if (turn == 0 || ::fabs(turn) == 1) return ::copysign(0.0, x);
  return ::sin(M_PI * (::fabs(turn) > 0.5 ? ::copysign(1.0, turn) - turn : turn));
}
__device__ inline double cos_pi(double x) { return sin_pi(0.5 - ::fabs(::remainder(x, 2.0))); }

/// exp(x * x) * erfc(x)
__device__ inline double scaled_erfc(double x) {
  if (x < -27) return HUGE_VAL;
  if (!(x > 25)) return ::exp(x * x) * (1 + ::fma(x, x, -(x * x))) * ::erfc(x);
  double sum = 1;  // The asymptotic series.
  for (int odd = 15; odd > 0; odd -= 2) sum = 1 - sum * odd / (2 * x * x);
  return sum / (x * root_of_pi);
}

/// For |y| <= 1/2, by Newton's method.
__device__ inline double central_inverse_erf(double y) {
  double x = y * (root_of_pi / 2);
  for (int step = 0; step < 5; ++step) x -= (::erf(x) - y) * ::exp(x * x) * (root_of_pi / 2);
  return x;
}
/// For y <= 1/2, by Newton's method on the logarithm, which does not underflow.
__device__ inline double tail_inverse_erfc(double y) {
  if (y == 0) return HUGE_VAL;
  const double wanted = ::log(y);
  double x = ::sqrt(-wanted);
  for (int step = 0; step < 7; ++step) {
    const double scaled = scaled_erfc(x);
    x += (::log(scaled) - x * x - wanted) * scaled * (root_of_pi / 2);
  }
  return x;
}
__device__ inline double inverse_erf(double y) {
  return ::fabs(y) <= 0.5 ? central_inverse_erf(y)
                          : ::copysign(tail_inverse_erfc(1 - ::fabs(y)), y);
}
__device__ inline double inverse_erfc(double y) {
  return y < 0.5 ? tail_inverse_erfc(y) : inverse_erf(1 - y);
}

/// The modified Bessel function of the first kind, of order 0 or 1, by its power series.
__device__ inline double bessel_i(int order, double x) {
  double term = order == 0 ? 1 : x / 2;
  double sum = term;
  for (int k = 1; ::fabs(term) > ::fabs(sum) * 1e-17; ++k) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return x == x ? sum : x;
}

template <class Real>
__device__ double length(int count, const Real* parts) {
  double total = 0;
  for (int i = 0; i < count; ++i) total = ::hypot(total, static_cast<double>(parts[i]));
  return total;
}

}  // namespace shmemlab_hip

#endif
