// What the half, bfloat16 and fp8 types share. Arithmetic is done in double and rounded once more,
// which at these precisions gives the correctly rounded result.
#ifndef SHMEMLAB_HIP_SMALL_FLOAT_HPP
#define SHMEMLAB_HIP_SMALL_FLOAT_HPP

#include <hip/hip_vector_types.h>
#include <shmemlab/gpu.h>

#include <shmemlab/hip/float_format.hpp>
#include <type_traits>
#include <utility>

namespace shmemlab_hip {

template <class Number>
struct IsNumber : std::is_arithmetic<Number> {};
#if defined(__clang__) && defined(__FLT16_MAX__)
#define SHMEMLAB_HAS_FLOAT16 1
template <>
struct IsNumber<_Float16> : std::true_type {};
#endif

template <class Number,
          std::enable_if_t<std::is_integral<Number>::value && !std::is_same<Number, bool>::value,
                           int> = 0>
SHMEMLAB_ANYWHERE Number narrowed(float x) {
  return to_integer<Number>(x, Rounding::rz);
}
template <class Number,
          std::enable_if_t<!std::is_integral<Number>::value || std::is_same<Number, bool>::value,
                           int> = 0>
SHMEMLAB_ANYWHERE constexpr Number narrowed(float x) {
  return static_cast<Number>(x);
}

/// Whether arithmetic in this format gives its largest number in the place of infinity.
SHMEMLAB_ANYWHERE constexpr bool saturates(Format format) {
#ifdef __HIP_DEVICE_COMPILE__
  if (format.fraction_bits == 10 && !__builtin_is_constant_evaluated())
    return shmemlab_wave_saturates() != 0;
#endif
  return static_cast<void>(format), false;
}

struct FromBits {};

// A program's calls also search the namespaces of their arguments' base classes. So the bases of
// HIP's types have one of their own, which holds no functions.
namespace bases {

/// `Converts` opens the implicit conversions from and to the built-in types. As in HIP, those to
/// the 8-bit types saturate.
template <int ExponentBits, int FractionBits, Specials Kind, bool Converts = true>
struct SmallFloat {
  using Bits = std::conditional_t<(ExponentBits + FractionBits < 8), uint8_t, uint16_t>;
  template <class Number>
  using IfConverts = std::enable_if_t<Converts && IsNumber<Number>::value, int>;

  SHMEMLAB_ANYWHERE static constexpr Format format() { return {ExponentBits, FractionBits, Kind}; }

  SmallFloat() = default;
  SHMEMLAB_ANYWHERE constexpr SmallFloat(FromBits, unsigned bits) : __x(static_cast<Bits>(bits)) {}
  template <class Number, IfConverts<Number> = 0>
  SHMEMLAB_ANYWHERE constexpr SmallFloat(Number x)
      : SmallFloat(FromBits{}, encode(format(), widened(x), Rounding::rn,
                                      sizeof(Bits) == 1 || saturates(format()))) {}

  template <class Number, IfConverts<Number> = 0>
  SHMEMLAB_ANYWHERE constexpr operator Number() const {
    return narrowed<Number>(decode(format(), __x));
  }
  template <class Number, IfConverts<Number> = 0>
  SHMEMLAB_ANYWHERE operator Number() const volatile {
    return narrowed<Number>(decode(format(), __x));
  }

  Bits __x;
};

}  // namespace bases

template <class Small>
SHMEMLAB_ANYWHERE constexpr double real(const Small& x) {
  return decode(Small::format(), x.__x);
}
template <class Small>
SHMEMLAB_ANYWHERE constexpr Small rounded(double x, Rounding rounding = Rounding::rn) {
  return Small(FromBits{}, encode(Small::format(), x, rounding, saturates(Small::format())));
}

/// A number or pair of the same type as the first argument.
template <class Small, class = typename Small::Bits>
SHMEMLAB_ANYWHERE Small filled(const Small&, double x) {
  return rounded<Small>(x);
}
template <class Pair, class Small = decltype(Pair::y)>
SHMEMLAB_ANYWHERE Pair filled(const Pair& like, double x, Small* = nullptr) {
  return Pair(filled(like.x, x), filled(like.y, x));
}

/// To [0, 1], with zero for NaN.
SHMEMLAB_ANYWHERE double saturated(double x) { return x > 1 ? 1 : x > 0 ? x : 0; }
/// Both pass over NaN, and put -0 before +0.
SHMEMLAB_ANYWHERE double larger(double x, double y) {
  return x == y ? (__builtin_signbit(x) ? y : x) : __builtin_fmax(x, y);
}
SHMEMLAB_ANYWHERE double smaller(double x, double y) { return -larger(-x, -y); }

}  // namespace shmemlab_hip

// The members of a 16-bit type that tie it to its raw form.
#define SHMEMLAB_RAW_FORM(Scalar, Raw) \
  Scalar() = default; \
  SHMEMLAB_ANYWHERE constexpr Scalar(const Raw& raw) \
      : SmallFloat(shmemlab_hip::FromBits{}, raw.x) {} \
  template <class = void> \
  SHMEMLAB_ANYWHERE void operator=(const Raw& raw) volatile { \
    __x = raw.x; \
  } \
  template <class From, std::enable_if_t<std::is_same<std::decay_t<From>, Raw>::value, int> = 0> \
  SHMEMLAB_ANYWHERE Scalar& operator=(From&& raw) { \
    __x = raw.x; \
    return *this; \
  } \
  SHMEMLAB_ANYWHERE constexpr operator Raw() const { return Raw{__x}; } \
  SHMEMLAB_ANYWHERE operator Raw() const volatile { return Raw{__x}; }

// The operators of a 16-bit type or a pair of them. As friends of an empty base they are found only
// for that type. `suffix` completes the names of the functions that they stand for.
#define SHMEMLAB_SMALL_ARITHMETIC(op, function) \
  friend SHMEMLAB_ANYWHERE Self operator op(const Self& x, const Self& y) { \
    return function(x, y); \
  } \
  friend SHMEMLAB_ANYWHERE Self& operator op##=(Self & x, const Self & y) { return x = x op y; }
#define SHMEMLAB_SMALL_COMPARISON(op, result) \
  friend SHMEMLAB_ANYWHERE bool operator op(const Self& x, const Self& y) { return result; }
#define SHMEMLAB_SMALL_STEP(op, assign) \
  friend SHMEMLAB_ANYWHERE Self& operator op(Self & x) { return x assign filled(x, 1); } \
  friend SHMEMLAB_ANYWHERE Self operator op(Self& x, int) { \
    const Self before = x; \
    op x; \
    return before; \
  }
#define SHMEMLAB_SMALL_OPERATORS(Base, divide, all, suffix) \
  template <class Self, bool Wanted = true> \
  struct Base {}; \
  template <class Self> \
  struct Base<Self, true> { \
    SHMEMLAB_SMALL_ARITHMETIC(+, __hadd##suffix) \
    SHMEMLAB_SMALL_ARITHMETIC(-, __hsub##suffix) \
    SHMEMLAB_SMALL_ARITHMETIC(*, __hmul##suffix) \
    SHMEMLAB_SMALL_ARITHMETIC(/, divide) \
    SHMEMLAB_SMALL_COMPARISON(==, all##eq##suffix(x, y)) \
    SHMEMLAB_SMALL_COMPARISON(!=, !(x == y)) \
    SHMEMLAB_SMALL_COMPARISON(<, all##lt##suffix(x, y)) \
    SHMEMLAB_SMALL_COMPARISON(>, all##gt##suffix(x, y)) \
    SHMEMLAB_SMALL_COMPARISON(<=, all##le##suffix(x, y)) \
    SHMEMLAB_SMALL_COMPARISON(>=, all##ge##suffix(x, y)) \
    SHMEMLAB_SMALL_STEP(++, +=) \
    SHMEMLAB_SMALL_STEP(--, -=) \
    friend SHMEMLAB_ANYWHERE Self operator+(const Self& x) { return x; } \
    friend SHMEMLAB_ANYWHERE Self operator-(const Self& x) { return __hneg##suffix(x); } \
  };

namespace shmemlab_hip {
namespace bases {
SHMEMLAB_SMALL_OPERATORS(ScalarOperators, __hdiv, __h, )
SHMEMLAB_SMALL_OPERATORS(PairOperators, __h2div, __hb, 2)
}  // namespace bases
}  // namespace shmemlab_hip

#endif
