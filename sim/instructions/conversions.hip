// The conversions between number formats.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

#define BETWEEN_REALS(To, From) \
  INSTRUCTION(To, v_cvt_##To##_##From, (From a), nearest<To>(value_of(a)))
BETWEEN_REALS(f16, f32)
BETWEEN_REALS(f32, f16)
BETWEEN_REALS(f32, f64)
BETWEEN_REALS(f64, f32)
#define WITH_INTEGER(Real, Integer) \
  INSTRUCTION(Real, v_cvt_##Real##_##Integer, (Integer a), nearest<Real>(a)) \
  INSTRUCTION(Integer, v_cvt_##Integer##_##Real, (Real a), \
              to_integer<Integer>(value_of(a), Rounding::rz))
WITH_INTEGER(f16, i16)
WITH_INTEGER(f16, u16)
WITH_INTEGER(f32, i32)
WITH_INTEGER(f32, u32)
WITH_INTEGER(f64, i32)
WITH_INTEGER(f64, u32)
INSTRUCTION(f32, v_cvt_f32_ubyte0, (u32 a), element<8>(a, 0))
INSTRUCTION(f32, v_cvt_f32_ubyte1, (u32 a), element<8>(a, 1))
INSTRUCTION(f32, v_cvt_f32_ubyte2, (u32 a), element<8>(a, 2))
INSTRUCTION(f32, v_cvt_f32_ubyte3, (u32 a), element<8>(a, 3))
INSTRUCTION(f32, v_cvt_f32_bf16, (u16 a), decode(bfloat_format(), a))

// Two numbers become the halves of a word. `result` is in terms of x.
#define PACKING(name, From, ...) \
  EXPORTED u32 MNEMONIC(name)(From a, From b) { \
    const auto convert = [](From x) -> u32 { return __VA_ARGS__; }; \
    return halves(convert(a), convert(b)); \
  }
#define PACKING_BUILTIN(name, To, From, mnemonic, ...) \
  PACKING(mnemonic, From, __VA_ARGS__) \
  BUILTIN(Pair<To>, name, (From a, From b), __builtin_bit_cast(Pair<To>, MNEMONIC(mnemonic)(a, b)))
PACKING(v_pack_b32_f16, f16, bit_cast<u16>(x))
PACKING(v_cvt_pk_f16_f32, f32, half_bits(x))
PACKING(v_cvt_pk_bf16_f32, f32, encode(bfloat_format(), x))
PACKING_BUILTIN(cvt_pkrtz, __fp16, f32, v_cvt_pkrtz_f16_f32, half_bits(x, Rounding::rz))
PACKING_BUILTIN(cvt_pk_i16, i16, i32, v_cvt_pk_i16_i32, clamped<i16>(x))
PACKING_BUILTIN(cvt_pk_u16, u16, u32, v_cvt_pk_u16_u32, clamped<u16>(x))
PACKING_BUILTIN(cvt_pknorm_i16, i16, f32, v_cvt_pknorm_i16_f32,
                to_integer<i16>(32767.0 * (x < -1 ? -1 : x), Rounding::rn))
PACKING_BUILTIN(cvt_pknorm_u16, u16, f32, v_cvt_pknorm_u16_f32,
                to_integer<u16>(65535.0 * x, Rounding::rn))

SHMEMLAB_ON_DEVICE u32 to_byte(Format format, f64 x) {
  return encode(format, x, Rounding::rn, shmemlab_wave_saturates());
}

/// Adds the random bits below the last place, and then rounds toward zero.
SHMEMLAB_ON_DEVICE u32 to_byte_stochastically(Format format, f32 x, u32 random) {
  const int exponent = static_cast<int>(bit_cast<u32>(x) >> 23 & 0xff) - 127;
  const f64 unit = power_of_two(::max(exponent, format.min_exponent()) - format.fraction_bits);
  return to_byte(format, trunc((x / unit) + copysign(random * 0x1p-32, f64{x})) * unit);
}

#define EIGHT_BITS(kind) \
  INSTRUCTION(f32, v_cvt_f32_##kind, (u32 a), decode(kind##_format(), element<8>(a, 0))) \
  INSTRUCTION(f32x2, v_cvt_pk_f32_##kind, (u32 a), \
              f32x2{MNEMONIC(v_cvt_f32_##kind)(a), MNEMONIC(v_cvt_f32_##kind)(a >> 8)}) \
  EXPORTED void MNEMONIC(v_cvt_pk_##kind##_f32)(u16 & pair, f32 a, f32 b) { \
    pair = to_byte(kind##_format(), a) | to_byte(kind##_format(), b) << 8; \
  } \
  BUILTIN(f32, cvt_f32_##kind, (i32 word, i32 byte), \
          MNEMONIC(v_cvt_f32_##kind)(element<8>(word, byte & 3))) \
  BUILTIN(f32x2, cvt_pk_f32_##kind, (i32 word, bool high), \
          MNEMONIC(v_cvt_pk_f32_##kind)(element<16>(word, high))) \
  EXPORTED i32 __builtin_amdgcn_cvt_pk_##kind##_f32(f32 a, f32 b, i32 old, bool high) noexcept { \
    u16 pair = 0; \
    MNEMONIC(v_cvt_pk_##kind##_f32)(pair, a, b); \
    return __bitinsert_u32(old, pair, high ? 16 : 0, 16); \
  } \
  BUILTIN(i32, cvt_sr_##kind##_f32, (f32 a, i32 random, i32 old, i32 byte), \
          __bitinsert_u32(old, to_byte_stochastically(kind##_format(), a, random), 8 * byte, 8))
EIGHT_BITS(fp8)
EIGHT_BITS(bf8)

}  // namespace shmemlab_isa
