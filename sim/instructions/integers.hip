// The vector instructions on integers and bits. `v_pk_NAME` is `v_NAME` on each half.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

INSTRUCTION(u32, v_mov_b32, (u32 a), a)
INSTRUCTION(u64, v_mov_b64, (u64 a), a)
INSTRUCTION(u32, v_accvgpr_read_b32, (u32 a), a)
INSTRUCTION(u32, v_accvgpr_write_b32, (u32 a), a)
INSTRUCTION(u32, v_accvgpr_mov_b32, (u32 a), a)
INSTRUCTION(u32, v_cndmask_b32, (u32 a, u32 b, bool second), second ? b : a)
INSTRUCTION(void, v_swap_b32, (u32 & a, u32& b), void(a = std::exchange(b, a)))

// The form for `clamp` saturates.
#define WRAPPING(Integer, name, parameters, ...) \
  INSTRUCTION(Integer, name##_##Integer, parameters, static_cast<Integer>(__VA_ARGS__)) \
  INSTRUCTION(Integer, name##_##Integer##_clamp, parameters, clamped<Integer>(__VA_ARGS__))
#define INTEGER_ARITHMETIC(T) \
  WRAPPING(T, v_add, (T a, T b), i64{a} + b) \
  WRAPPING(T, v_sub, (T a, T b), i64{a} - b) \
  WRAPPING(T, v_subrev, (T a, T b), i64{b} - a) \
  INSTRUCTION(T, v_min_##T, (T a, T b), ::min(a, b)) \
  INSTRUCTION(T, v_max_##T, (T a, T b), ::max(a, b)) \
  INSTRUCTION(T, v_min3_##T, (T a, T b, T c), ::min(::min(a, b), c)) \
  INSTRUCTION(T, v_max3_##T, (T a, T b, T c), ::max(::max(a, b), c)) \
  INSTRUCTION(T, v_med3_##T, (T a, T b, T c), ::max(::min(a, b), ::min(::max(a, b), c)))
INTEGER_ARITHMETIC(i16)
INTEGER_ARITHMETIC(u16)
INTEGER_ARITHMETIC(i32)
INTEGER_ARITHMETIC(u32)
WRAPPING(i16, v_mad, (i16 a, i16 b, i16 c), (i64{a} * b) + c)
WRAPPING(u16, v_mad, (u16 a, u16 b, u16 c), (i64{a} * b) + c)
INSTRUCTION(u16, v_mul_lo_u16, (u16 a, u16 b), static_cast<u16>(u32{a} * b))
INSTRUCTION(u32, v_mul_lo_u32, (u32 a, u32 b), (a * b))
INSTRUCTION(u32, v_mul_hi_u32, (u32 a, u32 b), __umulhi(a, b))
INSTRUCTION(i32, v_mul_hi_i32, (i32 a, i32 b), __mulhi(a, b))
INSTRUCTION(u32, v_mul_u32_u24, (u32 a, u32 b), __umul24(a, b))
INSTRUCTION(i32, v_mul_i32_i24, (i32 a, i32 b), __mul24(a, b))
INSTRUCTION(u32, v_mad_u32_u24, (u32 a, u32 b, u32 c), __umul24(a, b) + c)
INSTRUCTION(u32, v_mad_i32_i24, (i32 a, i32 b, u32 c), __mul24(a, b) + c)
INSTRUCTION(u32, v_add3_u32, (u32 a, u32 b, u32 c), a + b + c)
INSTRUCTION(u32, v_lshl_add_u32, (u32 a, u32 shift, u32 c), (a << (shift & 31)) + c)
INSTRUCTION(u64, v_lshl_add_u64, (u64 a, u32 shift, u64 c), (a << (shift & 7)) + c)
INSTRUCTION(u32, v_add_lshl_u32, (u32 a, u32 b, u32 shift), (a + b) << (shift & 31))
INSTRUCTION(u32, v_sad_u32, (u32 a, u32 b, u32 c), __usad(a, b, c))
EXPORTED u32 MNEMONIC(v_sad_u8)(u32 a, u32 b, u32 sum) {
  for (unsigned i = 0; i < 4; ++i) sum = __usad(element<8>(a, i), element<8>(b, i), sum);
  return sum;
}
BUILTIN(u32, sad_u8, (u32 a, u32 b, u32 c), MNEMONIC(v_sad_u8)(a, b, c))

SHMEMLAB_ON_DEVICE u32 with_carry(u64 exact, bool& carry) {
  carry = exact >> 32 != 0;
  return static_cast<u32>(exact);
}
INSTRUCTION(u32, v_add_co_u32, (bool& out, u32 a, u32 b), with_carry(u64{a} + b, out))
INSTRUCTION(u32, v_sub_co_u32, (bool& out, u32 a, u32 b), with_carry(u64{a} - b, out))
INSTRUCTION(u32, v_addc_co_u32, (bool& out, u32 a, u32 b, bool in),
            with_carry(u64{a} + b + in, out))
INSTRUCTION(u32, v_subb_co_u32, (bool& out, u32 a, u32 b, bool in),
            with_carry(u64{a} - b - in, out))
EXPORTED u64 MNEMONIC(v_mad_u64_u32)(bool& carry, u32 a, u32 b, u64 sum) {
  carry = __builtin_add_overflow(u64{a} * b, sum, &sum);
  return sum;
}

INSTRUCTION(u32, v_not_b32, (u32 a), ~a)
INSTRUCTION(u32, v_and_b32, (u32 a, u32 b), (a & b))
INSTRUCTION(u32, v_or_b32, (u32 a, u32 b), a | b)
INSTRUCTION(u32, v_xor_b32, (u32 a, u32 b), a ^ b)
INSTRUCTION(u32, v_xnor_b32, (u32 a, u32 b), ~(a ^ b))
INSTRUCTION(u32, v_or3_b32, (u32 a, u32 b, u32 c), a | b | c)
INSTRUCTION(u32, v_xor3_b32, (u32 a, u32 b, u32 c), a ^ b ^ c)
INSTRUCTION(u32, v_xad_u32, (u32 a, u32 b, u32 c), (a ^ b) + c)
INSTRUCTION(u32, v_and_or_b32, (u32 a, u32 b, u32 c), (a & b) | c)
INSTRUCTION(u32, v_lshl_or_b32, (u32 a, u32 shift, u32 c), a << (shift & 31) | c)
#define SHIFTS(bits) \
  INSTRUCTION(u##bits, v_lshlrev_b##bits, (u16 shift, u##bits a), a << shift % bits) \
  INSTRUCTION(u##bits, v_lshrrev_b##bits, (u16 shift, u##bits a), a >> shift % bits) \
  INSTRUCTION(i##bits, v_ashrrev_i##bits, (u16 shift, i##bits a), a >> shift % bits)
SHIFTS(16)
SHIFTS(32)
SHIFTS(64)

INSTRUCTION(u32, v_bfe_u32, (u32 a, u32 offset, u32 width), __builtin_amdgcn_ubfe(a, offset, width))
EXPORTED i32 MNEMONIC(v_bfe_i32)(i32 a, u32 offset, u32 width) {
  const u32 rest = 32 - (width & 31);
  return rest == 32 ? 0 : a >> (offset & 31) << rest >> rest;
}
INSTRUCTION(u32, v_bfi_b32, (u32 mask, u32 a, u32 b), (mask & a) | (~mask & b))
INSTRUCTION(u32, v_bfm_b32, (u32 width, u32 offset), low_bits(width & 31) << (offset & 31))
INSTRUCTION(u32, v_bfrev_b32, (u32 a), __brev(a))
INSTRUCTION(u32, v_bcnt_u32_b32, (u32 a, u32 sum), __popc(a) + sum)
INSTRUCTION(i32, v_ffbh_u32, (u32 a), __builtin_clzg(a, -1))
INSTRUCTION(i32, v_ffbl_b32, (u32 a), __builtin_ctzg(a, -1))
INSTRUCTION(u32, v_alignbit_b32, (u32 a, u32 b, u32 shift), __builtin_amdgcn_alignbit(a, b, shift))
INSTRUCTION(u32, v_alignbyte_b32, (u32 a, u32 b, u32 shift),
            __builtin_amdgcn_alignbit(a, b, 8 * shift))
INSTRUCTION(u32, v_perm_b32, (u32 a, u32 b, u32 selectors), __builtin_amdgcn_perm(a, b, selectors))
BUILTIN(u32, sbfe, (u32 a, u32 offset, u32 width), MNEMONIC(v_bfe_i32)(a, offset, width))
BUILTIN(u32, alignbyte, (u32 a, u32 b, u32 shift), MNEMONIC(v_alignbyte_b32)(a, b, shift))
INTRINSIC(u32, ubfe, (u32 a, u32 offset, u32 width), MNEMONIC(v_bfe_u32)(a, offset, width))
INTRINSIC(u32, alignbit, (u32 a, u32 b, u32 shift), MNEMONIC(v_alignbit_b32)(a, b, shift))
INTRINSIC(u32, perm, (u32 a, u32 b, u32 selectors), MNEMONIC(v_perm_b32)(a, b, selectors))

#define INTEGER_COMPARISONS(T) \
  INSTRUCTION(bool, v_cmp_eq_##T, (T a, T b), a == b) \
  INSTRUCTION(bool, v_cmp_ne_##T, (T a, T b), a != b) \
  INSTRUCTION(bool, v_cmp_lt_##T, (T a, T b), a < b) \
  INSTRUCTION(bool, v_cmp_le_##T, (T a, T b), a <= b) \
  INSTRUCTION(bool, v_cmp_gt_##T, (T a, T b), a > b) \
  INSTRUCTION(bool, v_cmp_ge_##T, (T a, T b), a >= b)
INTEGER_COMPARISONS(i16)
INTEGER_COMPARISONS(u16)
INTEGER_COMPARISONS(i32)
INTEGER_COMPARISONS(u32)
INTEGER_COMPARISONS(i64)
INTEGER_COMPARISONS(u64)

/// LLVM numbers its predicates from 32: equal, unequal, and then `>`, `>=`, `<` and `<=` without
/// and with a sign.
template <class Word>
SHMEMLAB_ON_DEVICE bool holds(int predicate, Word a, Word b) {
  if (predicate < 34) return (a == b) == (predicate == 32);
  const Word bias = predicate >= 38 ? ~(~Word{0} >> 1) : 0;
  const int relation = (predicate - 34) % 4;
  return a == b ? relation % 2 != 0 : (a + bias > b + bias) == (relation < 2);
}
BUILTIN(u64, uicmp, (u32 a, u32 b, int predicate), __ballot(holds(predicate, a, b)))
BUILTIN(u64, sicmp, (i32 a, i32 b, int predicate), __builtin_amdgcn_uicmp(a, b, predicate))
BUILTIN(u64, uicmpl, (u64 a, u64 b, int predicate), __ballot(holds(predicate, a, b)))
BUILTIN(u64, sicmpl, (i64 a, i64 b, int predicate), __builtin_amdgcn_uicmpl(a, b, predicate))
// A predicate on floats has a bit each for equal, greater, less and unordered.
BUILTIN(u64, fcmp, (f64 a, f64 b, int predicate),
        __ballot((predicate & (a == b  ? 1
                               : a > b ? 2
                               : a < b ? 4
                                       : 8)) != 0))
BUILTIN(u64, fcmpf, (f32 a, f32 b, int predicate), __builtin_amdgcn_fcmp(a, b, predicate))
INTRINSIC(u64, icmp, (u32 a, u32 b, int predicate), __builtin_amdgcn_uicmp(a, b, predicate))

}  // namespace shmemlab_isa
