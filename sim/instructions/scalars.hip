// The scalar instructions. Each lane runs them, on operands that are equal in all.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

template <class Word>
SHMEMLAB_ON_DEVICE Word flagged(Word result, bool condition, u32& scc) {
  scc = condition;
  return result;
}
template <class Word>
SHMEMLAB_ON_DEVICE Word tested(Word result, u32& scc) {
  return flagged(result, result != 0, scc);
}
/// SCC says that the result does not fit.
template <class Word>
SHMEMLAB_ON_DEVICE Word fitted(i64 exact, u32& scc) {
  return flagged(static_cast<Word>(exact), static_cast<Word>(exact) != exact, scc);
}

#define SCALAR_BITS(bits, U, I) \
  INSTRUCTION(U, s_mov_b##bits, (U a), a) \
  INSTRUCTION(U, s_cselect_b##bits, (U a, U b, u32 scc), scc != 0 ? a : b) \
  INSTRUCTION(U, s_not_b##bits, (U a, u32 & scc), tested(~a, scc)) \
  INSTRUCTION(U, s_and_b##bits, (U a, U b, u32 & scc), tested((a & b), scc)) \
  INSTRUCTION(U, s_andn2_b##bits, (U a, U b, u32 & scc), tested(a & ~b, scc)) \
  INSTRUCTION(U, s_or_b##bits, (U a, U b, u32 & scc), tested(a | b, scc)) \
  INSTRUCTION(U, s_xor_b##bits, (U a, U b, u32 & scc), tested(a ^ b, scc)) \
  INSTRUCTION(U, s_lshl_b##bits, (U a, u32 shift, u32 & scc), tested(a << shift % bits, scc)) \
  INSTRUCTION(U, s_lshr_b##bits, (U a, u32 shift, u32 & scc), tested(a >> shift % bits, scc)) \
  INSTRUCTION(I, s_ashr_i##bits, (I a, u32 shift, u32 & scc), tested(a >> shift % bits, scc)) \
  INSTRUCTION(u32, s_bcnt1_i32_b##bits, (U a, u32 & scc), tested(__popcll(a), scc)) \
  INSTRUCTION(i32, s_ff1_i32_b##bits, (U a), __builtin_ctzg(a, -1)) \
  INSTRUCTION(i32, s_flbit_i32_b##bits, (U a), __builtin_clzg(a, -1)) \
  INSTRUCTION(U, s_brev_b##bits, (U a), __builtin_bitreverse##bits(a))
SCALAR_BITS(32, u32, i32)
SCALAR_BITS(64, u64, i64)
INSTRUCTION(i32, s_movk_i32, (i16 a), a)
INSTRUCTION(u32, s_bfe_u32, (u32 a, u32 field, u32& scc),
            tested(static_cast<u32>(a >> (field & 31) & low_bits(::min(field >> 16 & 127, 32U))),
                   scc))

#define SCALAR_COMPARISON(name, op, T) \
  INSTRUCTION(void, s_cmp_##name##_##T, (T a, T b, u32 & scc), void(scc = a op b))
#define SCALAR_ARITHMETIC(T) \
  INSTRUCTION(T, s_add_##T, (T a, T b, u32 & scc), fitted<T>(i64{a} + b, scc)) \
  INSTRUCTION(T, s_sub_##T, (T a, T b, u32 & scc), fitted<T>(i64{a} - b, scc)) \
  INSTRUCTION(T, s_min_##T, (T a, T b, u32 & scc), flagged(::min(a, b), a < b, scc)) \
  INSTRUCTION(T, s_max_##T, (T a, T b, u32 & scc), flagged(::max(a, b), a > b, scc)) \
  SCALAR_COMPARISON(eq, ==, T) \
  SCALAR_COMPARISON(lg, !=, T) \
  SCALAR_COMPARISON(lt, <, T) \
  SCALAR_COMPARISON(le, <=, T) \
  SCALAR_COMPARISON(gt, >, T) \
  SCALAR_COMPARISON(ge, >=, T)
SCALAR_ARITHMETIC(i32)
SCALAR_ARITHMETIC(u32)
SCALAR_COMPARISON(eq, ==, u64)
SCALAR_COMPARISON(lg, !=, u64)
INSTRUCTION(u32, s_addc_u32, (u32 a, u32 b, u32 in, u32& scc), fitted<u32>(i64{a} + b + in, scc))
INSTRUCTION(u32, s_subb_u32, (u32 a, u32 b, u32 in, u32& scc), fitted<u32>(i64{a} - b - in, scc))
INSTRUCTION(u32, s_mul_i32, (u32 a, u32 b), (a * b))
INSTRUCTION(u32, s_mul_hi_u32, (u32 a, u32 b), __umulhi(a, b))
INSTRUCTION(i32, s_mul_hi_i32, (i32 a, i32 b), __mulhi(a, b))

INSTRUCTION(u64, s_memtime, (), __builtin_amdgcn_s_memtime())
INSTRUCTION(u64, s_memrealtime, (), __builtin_amdgcn_s_memrealtime())
INSTRUCTION(void, s_barrier, (), __builtin_amdgcn_s_barrier())
INSTRUCTION(void, s_trap, (u32), abort())
INTRINSIC(u64, s_memtime, (), MNEMONIC(s_memtime)())
INTRINSIC(u64, s_memrealtime, (), MNEMONIC(s_memrealtime)())
INTRINSIC(void, s_barrier, (), MNEMONIC(s_barrier)())

#define PLACE(axis) \
  INTRINSIC(u32, workitem_id_##axis, (), __builtin_amdgcn_workitem_id_##axis()) \
  INTRINSIC(u32, workgroup_id_##axis, (), __builtin_amdgcn_workgroup_id_##axis())
PLACE(x)
PLACE(y)
PLACE(z)
INTRINSIC(u32, wavefrontsize, (), __builtin_amdgcn_wavefrontsize())

}  // namespace shmemlab_isa
