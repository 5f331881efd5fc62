// amd_mixed_dot for integers. That for halves is in <hip/hip_fp16.h>.
#ifndef SHMEMLAB_HIP_MIXED_DOT_HPP
#define SHMEMLAB_HIP_MIXED_DOT_HPP

#include <hip/hip_vector_types.h>

#include <shmemlab/hip/bits.hpp>
#include <shmemlab/hip/instructions.hpp>

// The builtins take only a constant for `saturate`.
#define SHMEMLAB_MIXED_DOT(builtin, Sum, Operand, ...) \
  template <class Packed = __VA_ARGS__> \
  SHMEMLAB_ON_DEVICE Sum amd_mixed_dot(Operand a, Operand b, Sum sum, bool saturate) { \
    const auto x = shmemlab_hip::bit_cast<Packed>(a), y = shmemlab_hip::bit_cast<Packed>(b); \
    return saturate ? __builtin_amdgcn_##builtin(x, y, sum, true) \
                    : __builtin_amdgcn_##builtin(x, y, sum, false); \
  }
SHMEMLAB_MIXED_DOT(sdot2, int, short2, SHMEMLAB_PACKED(short, 2))
SHMEMLAB_MIXED_DOT(udot2, unsigned, ushort2, SHMEMLAB_PACKED(unsigned short, 2))
SHMEMLAB_MIXED_DOT(sdot4, int, char4, int)
SHMEMLAB_MIXED_DOT(udot4, unsigned, uchar4, unsigned)
SHMEMLAB_MIXED_DOT(sdot8, int, int, int)
SHMEMLAB_MIXED_DOT(udot8, unsigned, unsigned, unsigned)

#endif
