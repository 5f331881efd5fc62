// The dot products of the elements of two words.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

template <unsigned Bits, class Sum>
SHMEMLAB_ON_DEVICE Sum integer_dot(bool a_has_sign, u32 a, bool b_has_sign, u32 b, Sum start,
                                   bool clamps) {
  const auto at = [](u32 word, bool has_sign, unsigned i) {
    return has_sign ? i64{signed_element<Bits>(word, i)} : i64{element<Bits>(word, i)};
  };
  i64 sum = start;
  for (unsigned i = 0; i < 32 / Bits; ++i) sum += at(a, a_has_sign, i) * at(b, b_has_sign, i);
  return clamps ? clamped<Sum>(sum) : static_cast<Sum>(sum);
}

template <unsigned Bits>
SHMEMLAB_ON_DEVICE f32 real_dot(Format of_a, u32 a, Format of_b, u32 b, f32 start) {
  f64 sum = start;
  for (unsigned i = 0; i < 32 / Bits; ++i)
    sum += f64{decode(of_a, element<Bits>(a, i))} * decode(of_b, element<Bits>(b, i));
  return static_cast<f32>(sum);
}

// The forms with `c` add to their destination.
#define ACCUMULATING(count, Sum, type) \
  INSTRUCTION(void, v_dot##count##c_##Sum##_##type, (Sum & sum, u32 a, u32 b), \
              void(sum = MNEMONIC(v_dot##count##_##Sum##_##type)(a, b, sum)))

#define INTEGER_DOT(name, Operand, count, Sum, type) \
  BUILTIN(Sum, name, (Operand a, Operand b, Sum sum, bool clamps), \
          integer_dot<32 / count>(std::is_signed_v<Sum>, bit_cast<u32>(a), std::is_signed_v<Sum>, \
                                  bit_cast<u32>(b), sum, clamps)) \
  INSTRUCTION(Sum, v_dot##count##_##Sum##_##type, (u32 a, u32 b, Sum sum), \
              __builtin_amdgcn_##name(bit_cast<Operand>(a), bit_cast<Operand>(b), sum, false)) \
  INSTRUCTION(Sum, v_dot##count##_##Sum##_##type##_clamp, (u32 a, u32 b, Sum sum), \
              __builtin_amdgcn_##name(bit_cast<Operand>(a), bit_cast<Operand>(b), sum, true))
INTEGER_DOT(sdot2, i16x2, 2, i32, i16)
INTEGER_DOT(udot2, u16x2, 2, u32, u16)
INTEGER_DOT(sdot4, i32, 4, i32, i8)
INTEGER_DOT(udot4, u32, 4, u32, u8)
INTEGER_DOT(sdot8, i32, 8, i32, i4)
INTEGER_DOT(udot8, u32, 8, u32, u4)
ACCUMULATING(2, i32, i16)
ACCUMULATING(4, i32, i8)
ACCUMULATING(8, i32, i4)
#define MIXED_DOT(count) \
  BUILTIN(i32, sudot##count, \
          (bool a_has_sign, i32 a, bool b_has_sign, i32 b, i32 sum, bool clamps), \
          integer_dot<32 / count>(a_has_sign, a, b_has_sign, b, sum, clamps))
MIXED_DOT(4)
MIXED_DOT(8)

#define REAL_DOT(name, Operand, type, format) \
  INSTRUCTION(f32, v_dot2_f32_##type, (u32 a, u32 b, f32 sum), \
              real_dot<16>(format, a, format, b, sum)) \
  ACCUMULATING(2, f32, type) \
  EXPORTED f32 __builtin_amdgcn_##name(Operand a, Operand b, f32 sum, bool clamps) noexcept { \
    sum = MNEMONIC(v_dot2_f32_##type)(bit_cast<u32>(a), bit_cast<u32>(b), sum); \
    return clamps ? static_cast<f32>(saturated(sum)) : sum; \
  }
REAL_DOT(fdot2, f16x2, f16, half_format())
REAL_DOT(fdot2_f32_bf16, i16x2, bf16, bfloat_format())
BUILTIN(f32, fdot2c_f32_bf16, (i16x2 a, i16x2 b, f32 sum, bool clamps),
        __builtin_amdgcn_fdot2_f32_bf16(a, b, sum, clamps))
BUILTIN(f16, fdot2_f16_f16, (f16x2 a, f16x2 b, f16 sum),
        nearest<f16>(MNEMONIC(v_dot2_f32_f16)(bit_cast<u32>(a), bit_cast<u32>(b), value_of(sum))))
BUILTIN(i16, fdot2_bf16_bf16, (i16x2 a, i16x2 b, i16 sum),
        encode(bfloat_format(), MNEMONIC(v_dot2_f32_bf16)(bit_cast<u32>(a), bit_cast<u32>(b),
                                                          decode(bfloat_format(), u16(sum)))))
EXPORTED f32 __ockl_fdot2(Pair<f16> a, Pair<f16> b, f32 sum, bool clamps) {
  return __builtin_amdgcn_fdot2(a, b, sum, clamps);
}

#define EIGHT_BIT_DOT(first, second) \
  INSTRUCTION(f32, v_dot4_f32_##first##_##second, (u32 a, u32 b, f32 sum), \
              real_dot<8>(first##_format(), a, second##_format(), b, sum)) \
  BUILTIN(f32, dot4_f32_##first##_##second, (u32 a, u32 b, f32 sum), \
          MNEMONIC(v_dot4_f32_##first##_##second)(a, b, sum))
EIGHT_BIT_DOT(fp8, fp8)
EIGHT_BIT_DOT(fp8, bf8)
EIGHT_BIT_DOT(bf8, fp8)
EIGHT_BIT_DOT(bf8, bf8)

}  // namespace shmemlab_isa
