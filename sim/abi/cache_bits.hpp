// The cache bits of a memory instruction, numbered as in the `aux` operand of LLVM's intrinsics.
#pragma once

namespace shmemlab::sim::abi::cache {

inline constexpr unsigned sc0 = 1;  ///< `glc`, before gfx942.
inline constexpr unsigned sc1 = 16;
/// Where gfx12 has two bits for a scope: compute unit, shader engine, device or system.
inline constexpr unsigned scope_shift = 3;
inline constexpr unsigned is_volatile = 1U << 31U;

}  // namespace shmemlab::sim::abi::cache
