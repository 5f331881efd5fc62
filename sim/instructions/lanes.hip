// The instructions that move values between lanes.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa {

INSTRUCTION(i32, v_readfirstlane_b32, (i32 a), __builtin_amdgcn_readfirstlane(a))
INSTRUCTION(i32, v_readlane_b32, (i32 a, u32 lane), __builtin_amdgcn_readlane(a, lane))
INSTRUCTION(void, v_writelane_b32, (i32 & to, i32 a, u32 lane),
            void(to = __builtin_amdgcn_writelane(a, lane, to)))
INSTRUCTION(u32, v_mbcnt_lo_u32_b32, (u32 mask, u32 sum), __builtin_amdgcn_mbcnt_lo(mask, sum))
INSTRUCTION(u32, v_mbcnt_hi_u32_b32, (u32 mask, u32 sum), __builtin_amdgcn_mbcnt_hi(mask, sum))
INSTRUCTION(i32, ds_bpermute_b32, (i32 address, i32 a, i32 offset),
            ds_bpermute(address + offset, a))
INSTRUCTION(i32, ds_permute_b32, (i32 address, i32 a, i32 offset), ds_permute(address + offset, a))
EXPORTED i32 MNEMONIC(ds_swizzle_b32)(i32 a, u32 pattern) {
  assert(pattern < first_unsupported_swizzle &&
         "shmemlab lacks the rotate and FFT modes of ds_swizzle");
  return swizzle(a, pattern);
}

INTRINSIC(i32, readfirstlane, (i32 a), __builtin_amdgcn_readfirstlane(a))
INTRINSIC(i32, readlane, (i32 a, u32 lane), __builtin_amdgcn_readlane(a, lane))
INTRINSIC(i32, writelane, (i32 a, u32 lane, i32 old), __builtin_amdgcn_writelane(a, lane, old))
INTRINSIC(u32, mbcnt_lo, (u32 mask, u32 sum), __builtin_amdgcn_mbcnt_lo(mask, sum))
INTRINSIC(u32, mbcnt_hi, (u32 mask, u32 sum), __builtin_amdgcn_mbcnt_hi(mask, sum))
INTRINSIC(i32, ds_bpermute, (i32 address, i32 a), ds_bpermute(address, a))
INTRINSIC(i32, ds_permute, (i32 address, i32 a), ds_permute(address, a))
INTRINSIC(i32, ds_swizzle, (i32 a, u32 pattern), MNEMONIC(ds_swizzle_b32)(a, pattern))
INTRINSIC(u64, ballot, (bool predicate), __builtin_amdgcn_ballot_w64(predicate))
INTRINSIC(void, wave_barrier, (), __builtin_amdgcn_wave_barrier())
INTRINSIC(i32, update_dpp,
          (i32 old, i32 a, u32 control, u32 rows, u32 banks, bool zero_if_no_source),
          update_dpp(old, a, control, rows, banks, zero_if_no_source))
INTRINSIC(i32, mov_dpp, (i32 a, u32 control, u32 rows, u32 banks, bool zero_if_no_source),
          __builtin_amdgcn_mov_dpp(a, control, rows, banks, zero_if_no_source))

// For the operands that are masks.
INSTRUCTION(u64, mask_of, (bool bit), shmemlab_wave_ballot(bit))
INSTRUCTION(bool, bit_of, (u64 mask), (mask >> __lane_id() & 1) != 0)

/// Each lane has four bits that name its source in a row: its own, or the other of a pair.
SHMEMLAB_ON_DEVICE u32 permute_row(u32 old, u32 a, u64 selectors, unsigned other_row,
                                   bool zero_if_no_source) {
  const unsigned from =
      ((__lane_id() & ~15U) ^ other_row) | element<4>(selectors, __lane_id() % 16);
  const Exchange<u32> wave(a);
  return (wave.active >> from & 1) != 0 || zero_if_no_source ? wave.word_of(from) : old;
}
BUILTIN(u32, permlane16, (u32 old, u32 a, u32 low, u32 high, bool, bool zero_if_no_source),
        permute_row(old, a, joined(high, low), 0, zero_if_no_source))
BUILTIN(u32, permlanex16, (u32 old, u32 a, u32 low, u32 high, bool, bool zero_if_no_source),
        permute_row(old, a, joined(high, low), 16, zero_if_no_source))

// The odd groups of lanes of the first change places with the even groups of the second.
#define SWAP(lanes) \
  EXPORTED void MNEMONIC(v_permlane##lanes##_swap_b32)(u32 & first, u32 & second) { \
    const bool is_odd = (__lane_id() & lanes) != 0; \
    const u32 received = read_lane(AnyLanes{}, is_odd ? first : second, __lane_id() ^ lanes); \
    first = is_odd ? received : first; \
    second = is_odd ? second : received; \
  } \
  EXPORTED Pair<u32> __builtin_amdgcn_permlane##lanes##_swap(u32 first, u32 second, bool, \
                                                             bool) noexcept { \
    MNEMONIC(v_permlane##lanes##_swap_b32)(first, second); \
    return {first, second}; \
  }
SWAP(16)
SWAP(32)

}  // namespace shmemlab_isa
