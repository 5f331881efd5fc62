// Element types at run time, and the comparisons and reductions on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "src/support/host_device.hpp"
#include "src/support/short_float.hpp"

namespace shmemlab {

// clang-format off
enum class Scalar : std::uint8_t {
  int8, int16, int32, int64, uint8, uint16, uint32, uint64,
  float32, float64, long_double, complex_float, complex_double, float16, bfloat16,
};
// clang-format on

enum class Comparison : std::uint8_t { eq, ne, gt, ge, lt, le };
enum class ReduceOp : std::uint8_t { sum, product, min, max, bit_and, bit_or, bit_xor };

__extension__ using ComplexFloat = float _Complex;
__extension__ using ComplexDouble = double _Complex;

template <class T>
consteval Scalar scalar_of() {
  if constexpr (std::is_void_v<T>) {
    return Scalar::uint8;
  } else if constexpr (std::is_integral_v<T>) {
    const Scalar narrowest = std::is_signed_v<T> ? Scalar::int8 : Scalar::uint8;
    return static_cast<Scalar>(static_cast<int>(narrowest) + __builtin_ctz(sizeof(T)));
  } else if constexpr (std::is_same_v<T, float>) {
    return Scalar::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return Scalar::float64;
  } else if constexpr (std::is_same_v<T, long double>) {
    return Scalar::long_double;
  } else if constexpr (std::is_same_v<T, ComplexFloat>) {
    return Scalar::complex_float;
  } else {
    static_assert(std::is_same_v<T, ComplexDouble>);
    return Scalar::complex_double;
  }
}

/// Calls `visitor` with a zero of the C++ type that `type` stands for.
template <class Visitor>
SHMEMLAB_HOST_DEVICE constexpr auto visit_scalar(Scalar type, const Visitor& visitor)
    -> decltype(visitor(0)) {
  switch (type) {
    case Scalar::int8: return visitor(std::int8_t{});
    case Scalar::int16: return visitor(std::int16_t{});
    case Scalar::int32: return visitor(std::int32_t{});
    case Scalar::int64: return visitor(std::int64_t{});
    case Scalar::uint8: return visitor(std::uint8_t{});
    case Scalar::uint16: return visitor(std::uint16_t{});
    case Scalar::uint32: return visitor(std::uint32_t{});
    case Scalar::uint64: return visitor(std::uint64_t{});
    case Scalar::float32: return visitor(0.0F);
    case Scalar::float64: return visitor(0.0);
    case Scalar::float16: return visitor(Float16{});
    case Scalar::bfloat16: return visitor(BFloat16{});
#if defined(SHMEMLAB_ON_GPU) || defined(__CUDACC__)
    default: break;  // Only OpenSHMEM's host calls have the others.
#else
    case Scalar::long_double: return visitor(0.0L);
    case Scalar::complex_float: return visitor(ComplexFloat{});
    case Scalar::complex_double: return visitor(ComplexDouble{});
#endif
  }
  __builtin_unreachable();
}

SHMEMLAB_HOST_DEVICE inline std::size_t size_of(Scalar type) {
  return visit_scalar(type, [](auto zero) { return sizeof zero; });
}

SHMEMLAB_HOST_DEVICE inline std::size_t alignment_of(Scalar type) {
  return visit_scalar(type, [](auto zero) { return alignof(decltype(zero)); });
}

template <class T>
inline constexpr bool is_ordered =
    !std::is_same_v<T, ComplexFloat> && !std::is_same_v<T, ComplexDouble>;

template <class T>
SHMEMLAB_HOST_DEVICE constexpr bool holds(T left, Comparison comparison, T right) {
  switch (comparison) {
    case Comparison::eq: return left == right;
    case Comparison::ne: return left != right;
    case Comparison::gt: return left > right;
    case Comparison::ge: return left >= right;
    case Comparison::lt: return left < right;
    case Comparison::le: return left <= right;
  }
  __builtin_unreachable();
}

/// Calls `visitor` with the function that combines two T's, unless T lacks the operator.
template <class T, class Visitor>
SHMEMLAB_HOST_DEVICE void visit_operator(ReduceOp op, const Visitor& visitor) {
  // Integers wrap around, as they do on hardware.
  using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  if (op == ReduceOp::sum) visitor([](T a, T b) { return static_cast<T>(Wide(a) + Wide(b)); });
  if (op == ReduceOp::product) visitor([](T a, T b) { return static_cast<T>(Wide(a) * Wide(b)); });
  if constexpr (is_ordered<T>) {
    if (op == ReduceOp::min) visitor([](T a, T b) { return b < a ? b : a; });
    if (op == ReduceOp::max) visitor([](T a, T b) { return a < b ? b : a; });
  }
  if constexpr (std::is_integral_v<T>) {
    if (op == ReduceOp::bit_and) visitor([](T a, T b) { return static_cast<T>(a & b); });
    if (op == ReduceOp::bit_or) visitor([](T a, T b) { return static_cast<T>(a | b); });
    if (op == ReduceOp::bit_xor) visitor([](T a, T b) { return static_cast<T>(a ^ b); });
  }
}

/// Combines the elements that two words hold, each with its like. They have at most 8 bytes.
[[gnu::noinline]] SHMEMLAB_HOST_DEVICE inline std::uint64_t combine_packed(ReduceOp op, Scalar type,
                                                                           std::uint64_t a,
                                                                           std::uint64_t b) {
  std::uint64_t packed = 0;
  visit_scalar(type, [&]<class T>(T) {
    if constexpr (sizeof(T) <= sizeof packed) {
      visit_operator<T>(op, [&](auto combiner) {
        SHMEMLAB_ROLLED
        for (unsigned shift = 0; shift < 64; shift += 8 * sizeof(T)) {
          const std::uint64_t bits[] = {a >> shift, b >> shift};
          T left{};
          T right{};
          __builtin_memcpy(&left, &bits[0], sizeof left);
          __builtin_memcpy(&right, &bits[1], sizeof right);
          left = combiner(left, right);
          std::uint64_t result = 0;
          __builtin_memcpy(&result, &left, sizeof left);
          packed |= result << shift;
        }
      });
    }
  });
  return packed;
}

/// Folds `from` into `into`. The caller has checked that `type` has the operator.
#if defined(SHMEMLAB_ON_GPU) || defined(__CUDACC__)
/// Here both arrays must be aligned to 8 bytes, and have room up to the next multiple.
SHMEMLAB_HOST_DEVICE inline void combine(ReduceOp op, Scalar type, void* into, const void* from,
                                         std::size_t count) {
  SHMEMLAB_ROLLED
  for (std::size_t offset = 0; offset < count * size_of(type); offset += 8) {
    void* left = __builtin_assume_aligned(static_cast<char*>(into) + offset, 8);
    std::uint64_t words[2];
    __builtin_memcpy(&words[0], left, 8);
    __builtin_memcpy(&words[1],
                     __builtin_assume_aligned(static_cast<const char*>(from) + offset, 8), 8);
    words[0] = combine_packed(op, type, words[0], words[1]);
    __builtin_memcpy(left, &words[0], 8);
  }
}
#else
void combine(ReduceOp op, Scalar type, void* into, const void* from, std::size_t count);
#endif

}  // namespace shmemlab
