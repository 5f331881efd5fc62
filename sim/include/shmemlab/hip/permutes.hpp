// The instructions that move 32 bits between lanes: permutes, swizzles and DPP.
#ifndef SHMEMLAB_HIP_PERMUTES_HPP
#define SHMEMLAB_HIP_PERMUTES_HPP

#include <shmemlab/hip/wave.hpp>

namespace shmemlab_hip {

/// `address` is four times the source lane.
SHMEMLAB_ON_DEVICE int ds_bpermute(int address, int value) {
  return read_lane(AnyLanes{}, value, static_cast<unsigned>(address) / 4);
}

/// `address` is four times the target lane. Of several senders the highest wins.
SHMEMLAB_ON_DEVICE int ds_permute(int address, int value) {
  const unsigned target = static_cast<unsigned>(address) / 4 & (warpSize - 1);
  const Exchange<uint64_t> wave(joined(target, value));
  int received = 0;
  for (uint64_t left = wave.active; left != 0; left &= left - 1) {
    const uint64_t sent = wave.word_of(__builtin_ctzll(left));
    if (sent >> 32 == __lane_id()) received = static_cast<int>(sent);
  }
  return received;
}

SHMEMLAB_ON_DEVICE unsigned quad_source(unsigned lane, unsigned selectors) {
  return (lane & ~3U) | (selectors >> 2 * (lane & 3) & 3);
}

constexpr unsigned first_unsupported_swizzle = 0xc000;
SHMEMLAB_ON_DEVICE int swizzle(int value, unsigned pattern) {
  const unsigned lane = __lane_id();
  const unsigned masked = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  const unsigned from =
      pattern >= 0x8000 ? quad_source(lane, pattern) : (lane & 32) | (masked & 31);
  return read_lane(AnyLanes{}, value, from);
}
template <unsigned Pattern>
SHMEMLAB_ON_DEVICE int ds_swizzle(int value) {
  static_assert(Pattern < first_unsupported_swizzle,
                "shmemlab lacks the rotate and FFT modes of ds_swizzle");
  return swizzle(value, Pattern);
}

/// The lane that a DPP control reads, or -1 for none. A row is 16 lanes.
__device__ inline int dpp_source(int lane, unsigned control) {
  const int row = lane & ~15, column = lane & 15, amount = static_cast<int>(control & 15);
  if (control < 0x100) return static_cast<int>(quad_source(lane, control));
  switch (control & ~15U) {
    case 0x100: return column + amount < 16 ? lane + amount : -1;  // row_shl
    case 0x110: return column >= amount ? lane - amount : -1;      // row_shr
    case 0x120: return row + ((column - amount) & 15);             // row_ror
    case 0x150: return row + amount;                               // row_share
    case 0x160: return lane ^ amount;                              // row_xmask
  }
  switch (control) {
    case 0x130: return lane + 1 < warpSize ? lane + 1 : -1;  // wave_shl
    case 0x134: return (lane + 1) & (warpSize - 1);          // wave_rol
    case 0x138: return lane - 1;                             // wave_shr
    case 0x13c: return (lane - 1) & (warpSize - 1);          // wave_ror
    case 0x140: return lane ^ 15;                            // row_mirror
    case 0x141: return lane ^ 7;                             // row_half_mirror
    case 0x142: return row - 1;                              // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : -1;                 // row_bcast:31
  }
  __assert_fail("the DPP control is valid", __FILE__, __LINE__, "__builtin_amdgcn_update_dpp");
}

template <class Old, class Value>
SHMEMLAB_ON_DEVICE Value update_dpp(Old old, Value value, unsigned control, unsigned rows,
                                    unsigned banks, bool zero_if_no_source) {
  const unsigned lane = __lane_id();
  const int from = dpp_source(static_cast<int>(lane), control);
  const Exchange<Value> wave(value);
  if ((rows >> lane / 16 & banks >> lane % 16 / 4 & 1) == 0) return old;
  if (from >= 0 && (wave.active >> from & 1) != 0) return wave.value_of(from, value);
  return zero_if_no_source ? Value{} : static_cast<Value>(old);
}

}  // namespace shmemlab_hip

#define __builtin_amdgcn_ds_bpermute shmemlab_hip::ds_bpermute
#define __builtin_amdgcn_ds_permute shmemlab_hip::ds_permute
#define __builtin_amdgcn_ds_swizzle(value, ...) shmemlab_hip::ds_swizzle<(__VA_ARGS__)>(value)
#define __builtin_amdgcn_update_dpp shmemlab_hip::update_dpp
#define __builtin_amdgcn_mov_dpp(...) shmemlab_hip::update_dpp(0, __VA_ARGS__)

#define SHMEMLAB_PERMUTE(name) \
  SHMEMLAB_ON_DEVICE unsigned __hip_##name(int address, unsigned value) { \
    return shmemlab_hip::name(address, static_cast<int>(value)); \
  } \
  SHMEMLAB_ON_DEVICE float __hip_##name##f(int address, float value) { \
    return __int_as_float(shmemlab_hip::name(address, __float_as_int(value))); \
  }
SHMEMLAB_PERMUTE(ds_bpermute)
SHMEMLAB_PERMUTE(ds_permute)
#define __hip_ds_swizzle(value, pattern) \
  static_cast<unsigned>(__builtin_amdgcn_ds_swizzle(value, pattern))
#define __hip_ds_swizzlef(value, pattern) \
  __int_as_float(__builtin_amdgcn_ds_swizzle(__float_as_int(value), pattern))
#define __hip_move_dpp __builtin_amdgcn_mov_dpp

#endif
