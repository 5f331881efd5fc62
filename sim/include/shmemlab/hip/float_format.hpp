// Floating-point formats of 8 and 16 bits, and the one correctly rounded conversion to them.
#ifndef SHMEMLAB_HIP_FLOAT_FORMAT_HPP
#define SHMEMLAB_HIP_FLOAT_FORMAT_HPP

#include <stdint.h>

#include <shmemlab/hip/bits.hpp>
#include <shmemlab/hip/rounding_modes.hpp>
#include <type_traits>

namespace shmemlab_hip {

enum class Specials {
  ieee,
  finite,         ///< No infinity. NaN has all bits set, with either sign.
  unsigned_zero,  ///< No infinity. NaN takes the place of -0, and the bias is one more.
};

struct Format {
  int exponent_bits;
  int fraction_bits;
  Specials specials;

  SHMEMLAB_ANYWHERE constexpr unsigned sign_bit() const {
    return 1U << (exponent_bits + fraction_bits);
  }
  SHMEMLAB_ANYWHERE constexpr int min_exponent() const {
    return (specials == Specials::unsigned_zero ? 1 : 2) - (1 << (exponent_bits - 1));
  }
  /// The bits of the largest finite number. One more gives infinity, or else NaN.
  SHMEMLAB_ANYWHERE constexpr unsigned largest() const {
    if (specials == Specials::ieee) return sign_bit() - (1U << fraction_bits) - 1;
    return sign_bit() - (specials == Specials::finite ? 2 : 1);
  }
  SHMEMLAB_ANYWHERE constexpr unsigned nan() const {
    return specials == Specials::unsigned_zero ? sign_bit() : sign_bit() - 1;
  }
};

SHMEMLAB_ANYWHERE constexpr double power_of_two(int exponent) {
  return bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

__host__ __device__ constexpr float decode(Format format, unsigned bits) {
  const unsigned magnitude = bits & (format.sign_bit() - 1);
  const float sign = bits == magnitude ? 1.0F : -1.0F;
  if (bits == format.nan()) return __builtin_nanf("");
  if (magnitude > format.largest()) {
    const bool infinite = format.specials == Specials::ieee && magnitude == format.largest() + 1;
    return infinite ? sign * __builtin_inff() : __builtin_nanf("");
  }
  // Subnormal numbers and the first binade have the same spacing.
  const unsigned field = magnitude >> format.fraction_bits;
  const int binade = field == 0 ? 0 : static_cast<int>(field) - 1;
  const unsigned units = magnitude - (static_cast<unsigned>(binade) << format.fraction_bits);
  return sign * static_cast<float>(
                    units * power_of_two(format.min_exponent() + binade - format.fraction_bits));
}

/// `saturate` turns a finite number that is too large into the largest one.
__host__ __device__ constexpr unsigned encode(Format format, double x,
                                              Rounding rounding = Rounding::rn,
                                              bool saturate = false) {
  const uint64_t bits = bit_cast<uint64_t>(x);
  const unsigned sign = bits >> 63 != 0 ? format.sign_bit() : 0;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  const uint64_t fraction = bits & ((uint64_t{1} << 52) - 1);
  const unsigned overflow = sign | (format.largest() + 1);
  if (exponent == 1024) return fraction != 0 ? format.nan() : overflow;

  const uint64_t significand = exponent == -1023 ? fraction : fraction | uint64_t{1} << 52;
  const int binade = exponent - format.min_exponent();
  const int dropped_bits = 52 - format.fraction_bits + (binade < 0 ? -binade : 0);
  const uint64_t unit = uint64_t{1} << (dropped_bits < 60 ? dropped_bits : 60);
  const uint64_t kept = significand >> __builtin_ctzll(unit);
  const uint64_t rest = significand & (unit - 1);
  const bool outwards = rounding == (sign != 0 ? Rounding::rd : Rounding::ru);
  const bool nearest = rounding == Rounding::rn;
  const bool carry = nearest ? rest + (kept & 1) > unit / 2 : outwards && rest != 0;
  const uint64_t magnitude =
      (static_cast<uint64_t>(binade < 0 ? 0 : binade) << format.fraction_bits) + kept + carry;

  if (magnitude > format.largest()) {
    return !saturate && (nearest || outwards) ? overflow : sign | format.largest();
  }
  if (magnitude == 0 && format.specials == Specials::unsigned_zero) return 0;
  return sign | static_cast<unsigned>(magnitude);
}

// The functions below give a double that rounds to a small format as the exact value would: where
// bits are lost, the last one that stays is set.

template <class Number, std::enable_if_t<!std::is_integral<Number>::value, int> = 0>
SHMEMLAB_ANYWHERE constexpr double widened(Number x) {
  return static_cast<double>(x);
}
template <class Number, std::enable_if_t<std::is_integral<Number>::value, int> = 0>
SHMEMLAB_ANYWHERE constexpr double widened(Number x) {
  const bool negative = std::is_signed<Number>::value && static_cast<int64_t>(x) < 0;
  uint64_t magnitude = negative ? 0 - static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
  if (magnitude >> 53 != 0 && (magnitude & 0x7ff) != 0) magnitude = (magnitude >> 11 | 1) << 11;
  return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

/// x * y + z, where the product is exact.
SHMEMLAB_ANYWHERE double fused(double x, double y, double z) {
  const double product = x * y;
  const double sum = product + z;
  const double from_z = sum - product;
  const double lost = (product - (sum - from_z)) + (z - from_z);
  if (!(lost < 0 || lost > 0)) return sum;
  const uint64_t toward_zero = bit_cast<uint64_t>(sum) - ((lost < 0) != (sum < 0) ? 1 : 0);
  return bit_cast<double>(toward_zero | 1);
}

}  // namespace shmemlab_hip

#endif
