// How the card's instructions are written. sim/plugin/gcn finds each function by its name, and
// learns its operands from its type:
//
// - The result, if there is one, is the first operand. The parameters are the others, in order.
// - A reference is a destination, which starts with its old value. Two bytes leave the rest of the
//   register as it is, where a result of two bytes clears it.
// - A `bool` is the lane's bit of a mask.
// - A scalar instruction's further parameters are SCC, and those of another are its modifiers.
#pragma once

#include <hip/hip_runtime.h>

#include <shmemlab/hip/small_float.hpp>

#define EXPORTED extern "C" __device__ __attribute__((always_inline, nodebug))
/// What assembly calls by this mnemonic.
#define MNEMONIC(name) shmemlab_isa_##name
#define INSTRUCTION(Result, name, parameters, ...) \
  EXPORTED Result MNEMONIC(name) parameters { return __VA_ARGS__; }
/// A builtin of <shmemlab/hip/instructions.hpp>. It serves `llvm.amdgcn.NAME` too.
#define BUILTIN(Result, name, parameters, ...) \
  EXPORTED Result __builtin_amdgcn_##name parameters noexcept { return __VA_ARGS__; }
/// `llvm.amdgcn.NAME`, where the builtin is a macro or has another name.
#define INTRINSIC(Result, name, parameters, ...) \
  INSTRUCTION(Result, llvm_##name, parameters, __VA_ARGS__)

/// The plugin makes this a constant: 0x942 for gfx942.
extern "C" __device__ unsigned shmemlab_processor();

namespace shmemlab_isa {

using namespace shmemlab_hip;

using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class Element, unsigned Count>
using Packed = SHMEMLAB_PACKED(Element, Count);
using u32x2 = Packed<u32, 2>;
using u32x4 = Packed<u32, 4>;
using f16x2 = Packed<f16, 2>;
using i16x2 = Packed<i16, 2>;
using u16x2 = Packed<u16, 2>;
using f32x2 = Packed<f32, 2>;

// A half is computed as <hip/hip_fp16.h> does it, and not by the compiler's own conversions.
SHMEMLAB_ON_DEVICE constexpr Format half_format() { return {5, 10, Specials::ieee}; }
SHMEMLAB_ON_DEVICE constexpr Format bfloat_format() { return {8, 7, Specials::ieee}; }
SHMEMLAB_ON_DEVICE f64 value_of(f16 x) { return decode(half_format(), bit_cast<u16>(x)); }
SHMEMLAB_ON_DEVICE f32 value_of(f32 x) { return x; }
SHMEMLAB_ON_DEVICE f64 value_of(f64 x) { return x; }
SHMEMLAB_ON_DEVICE u16 half_bits(f64 x, Rounding rounding = Rounding::rn) {
  return static_cast<u16>(encode(half_format(), x, rounding, saturates(half_format())));
}
template <class Real, class From>
SHMEMLAB_ON_DEVICE Real nearest(From x) {
  if constexpr (std::is_same_v<Real, f16>) {
    return bit_cast<f16>(half_bits(x));
  } else {
    return static_cast<Real>(x);
  }
}

/// Element `index` of a word, where each has `Bits` bits.
template <unsigned Bits>
SHMEMLAB_ON_DEVICE u32 element(u64 word, unsigned index) {
  return static_cast<u32>(word >> (Bits * index) & low_bits(Bits));
}
template <unsigned Bits>
SHMEMLAB_ON_DEVICE i32 signed_element(u64 word, unsigned index) {
  return static_cast<i32>(element<Bits>(word, index) << (32 - Bits)) >> (32 - Bits);
}
SHMEMLAB_ON_DEVICE u32 halves(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

template <class Integer>
SHMEMLAB_ON_DEVICE Integer clamped(i64 x) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(::min(::max(x, i64{Limits::min()}), i64{Limits::max()}));
}

/// gfx942 has the fnuz formats, and later processors have OCP's.
SHMEMLAB_ON_DEVICE Format fp8_format() {
  return {4, 3, shmemlab_processor() < 0x950 ? Specials::unsigned_zero : Specials::finite};
}
SHMEMLAB_ON_DEVICE Format bf8_format() {
  return {5, 2, shmemlab_processor() < 0x950 ? Specials::unsigned_zero : Specials::ieee};
}

}  // namespace shmemlab_isa
