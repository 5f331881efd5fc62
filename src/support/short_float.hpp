// The 16-bit floating-point types, as bits. Their arithmetic is float's.
#pragma once

#include <cstdint>

#include "src/support/host_device.hpp"

namespace shmemlab {

/// Rounds to the nearest, and ties to even.
SHMEMLAB_HOST_DEVICE constexpr std::uint32_t shift_rounding(std::uint32_t bits, unsigned places) {
  return (bits + (1U << (places - 1)) - 1 + ((bits >> places) & 1U)) >> places;
}

SHMEMLAB_HOST_DEVICE constexpr bool is_nan(float value) {
  return (__builtin_bit_cast(std::uint32_t, value) & 0x7fffffffU) > 0x7f800000U;
}

/// The upper half of a float.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  SHMEMLAB_HOST_DEVICE constexpr explicit BFloat16(float value)
      : bits(static_cast<std::uint16_t>(
            is_nan(value) ? 0x7fc0U
                          : shift_rounding(__builtin_bit_cast(std::uint32_t, value), 16))) {}

  SHMEMLAB_HOST_DEVICE constexpr operator float() const {
    return __builtin_bit_cast(float, std::uint32_t{bits} << 16U);
  }
};

/// IEEE 754's binary16.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;
  SHMEMLAB_HOST_DEVICE constexpr explicit Float16(float value)
      : bits(static_cast<std::uint16_t>(
            (__builtin_bit_cast(std::uint32_t, value) >> 31U << 15U) |
            magnitude(__builtin_bit_cast(
                float, __builtin_bit_cast(std::uint32_t, value) & 0x7fffffffU)))) {}

  SHMEMLAB_HOST_DEVICE constexpr operator float() const {
    const std::uint32_t sign = std::uint32_t{bits} >> 15U << 31U;
    const std::uint32_t rest = (bits & 0x7fffU) << 13U;
    if ((bits & infinity) == infinity) return __builtin_bit_cast(float, sign | rest | 0x7f800000U);
    return __builtin_bit_cast(float, sign | rest) * 0x1p112F;  // The difference of the biases.
  }

 private:
  static constexpr std::uint32_t infinity = 0x7c00;

  SHMEMLAB_HOST_DEVICE static constexpr std::uint32_t magnitude(float value) {
    if (is_nan(value)) return infinity | 0x200U;
    if (value >= 0x1p16F) return infinity;
    // At one half, a float's last place is the smallest subnormal, so the sum does the rounding.
    if (value < 0x1p-14F) return __builtin_bit_cast(std::uint32_t, value + 0.5F) & 0x7ffU;
    return shift_rounding(__builtin_bit_cast(std::uint32_t, value * 0x1p-112F), 13);
  }
};

}  // namespace shmemlab
