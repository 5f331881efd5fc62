#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "src/support/host_device.hpp"

namespace shmemlab {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;

/// `alignment` is a power of two.
SHMEMLAB_HOST_DEVICE constexpr std::size_t align_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

SHMEMLAB_HOST_DEVICE constexpr std::size_t align_down(std::size_t value, std::size_t alignment) {
  return value & ~(alignment - 1);
}

/// std::min, for device code and for constants that have no address there.
SHMEMLAB_HOST_DEVICE constexpr std::size_t at_most(std::size_t value, std::size_t limit) {
  return value < limit ? value : limit;
}

// A size that overflows sticks at SIZE_MAX, which then fails every bounds check.
SHMEMLAB_HOST_DEVICE constexpr std::size_t saturating_multiply(std::size_t a, std::size_t b) {
#if defined(__CUDACC__)
  return (__uint128_t{a} * b) > SIZE_MAX ? SIZE_MAX : a * b;
#else
  std::size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
#endif
}

SHMEMLAB_HOST_DEVICE constexpr std::size_t saturating_add(std::size_t a, std::size_t b) {
  return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

/// A bijection whose output bits each depend on all input bits (the SplitMix64 finaliser).
SHMEMLAB_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

template <class... Values>
SHMEMLAB_HOST_DEVICE constexpr std::uint64_t hash_of(Values... values) {
  std::uint64_t hash = 0;
  ((hash = scramble(hash + 0x9e3779b97f4a7c15U) ^ static_cast<std::uint64_t>(values)), ...);
  return scramble(hash);
}

SHMEMLAB_HOST_DEVICE inline std::uintptr_t address_of(const volatile void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

SHMEMLAB_HOST_DEVICE inline std::byte* byte_at(void* base, std::size_t offset) {
  return static_cast<std::byte*>(base) + offset;
}

SHMEMLAB_HOST_DEVICE inline const std::byte* byte_at(const void* base, std::size_t offset) {
  return static_cast<const std::byte*>(base) + offset;
}

/// Calls `visitor` with a zero of the unsigned type of 1, 2, 4 or 8 bytes.
template <class Visitor>
[[gnu::always_inline]] SHMEMLAB_HOST_DEVICE inline auto visit_word(std::size_t bytes,
                                                                   const Visitor& visitor)
    -> decltype(visitor(0U)) {
  if (bytes == 8) return visitor(std::uint64_t{});
  if (bytes == 4) return visitor(std::uint32_t{});
  return bytes == 2 ? visitor(std::uint16_t{}) : visitor(std::uint8_t{});
}

SHMEMLAB_HOST_DEVICE inline bool overlap(const void* a, std::size_t a_bytes, const void* b,
                                         std::size_t b_bytes) {
  return address_of(a) < saturating_add(address_of(b), b_bytes) &&
         address_of(b) < saturating_add(address_of(a), a_bytes) && a_bytes != 0 && b_bytes != 0;
}

}  // namespace shmemlab
