// The device library's platform on NVIDIA's GPUs. hw/platform/threads.hpp says what each name
// means, and builtins.hpp has the words' functions for other processors.
#pragma once

#include "hw/platform/gpu_grid.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::platform {

// clang-format off
#define SHMEMLAB_ACCESSES(WORD, REGISTER, TYPE, CONSTRAINT) \
  SHMEMLAB_KERNEL_CODE inline WORD load_relaxed(const WORD* word) { \
    REGISTER value; \
    asm volatile("ld.relaxed.sys." TYPE " %0, [%1];" : "=" CONSTRAINT(value) : "l"(word) : "memory"); \
    return static_cast<WORD>(value); \
  } \
  SHMEMLAB_KERNEL_CODE inline WORD load_acquire(const WORD* word) { \
    REGISTER value; \
    asm volatile("ld.acquire.sys." TYPE " %0, [%1];" : "=" CONSTRAINT(value) : "l"(word) : "memory"); \
    return static_cast<WORD>(value); \
  } \
  SHMEMLAB_KERNEL_CODE inline void store_relaxed(WORD* word, WORD value) { \
    asm volatile("st.relaxed.sys." TYPE " [%0], %1;" : : "l"(word), CONSTRAINT(REGISTER{value}) : "memory"); \
  }
SHMEMLAB_ACCESSES(std::uint8_t, std::uint16_t, "u8", "h")
SHMEMLAB_ACCESSES(std::uint16_t, std::uint16_t, "u16", "h")
SHMEMLAB_ACCESSES(std::uint32_t, std::uint32_t, "u32", "r")
SHMEMLAB_ACCESSES(std::uint64_t, std::uint64_t, "u64", "l")
#undef SHMEMLAB_ACCESSES
// clang-format on

SHMEMLAB_KERNEL_CODE inline void load_pair(const std::uint64_t* pair, std::uint64_t& low,
                                           std::uint64_t& high) {
  asm volatile("ld.relaxed.sys.v2.u64 {%0, %1}, [%2];"
               : "=l"(low), "=l"(high)
               : "l"(pair)
               : "memory");
}

SHMEMLAB_KERNEL_CODE inline void store_pair(std::uint64_t* pair, std::uint64_t low,
                                            std::uint64_t high) {
  asm volatile("st.relaxed.sys.v2.u64 [%0], {%1, %2};"
               :
               : "l"(pair), "l"(low), "l"(high)
               : "memory");
}

template <class Word>
SHMEMLAB_KERNEL_CODE Word modify(Word* word, AtomicOp op, Word operand, Word expected) {
  using Native = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  auto* native = reinterpret_cast<Native*>(word);
  switch (op) {
    case AtomicOp::fetch: return load_relaxed(word);
    case AtomicOp::set: return atomicExch_system(native, Native{operand});
    case AtomicOp::compare_swap: return atomicCAS_system(native, Native{expected}, Native{operand});
    case AtomicOp::add: return atomicAdd_system(native, Native{operand});
    case AtomicOp::bit_and: return atomicAnd_system(native, Native{operand});
    case AtomicOp::bit_or: return atomicOr_system(native, Native{operand});
    case AtomicOp::bit_xor: return atomicXor_system(native, Native{operand});
  }
  __builtin_unreachable();
}

/// On a word that may be in any memory, an atomic of 64 bits holds up its thread until it has
/// ended, even if nobody wants its result.
template <class Word>
SHMEMLAB_KERNEL_CODE Word* in_global_memory(Word* word) {
  __builtin_assume(__isGlobal(word));
  return word;
}

#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
SHMEMLAB_KERNEL_CODE inline void acquire() { asm volatile("fence.acquire.sys;" ::: "memory"); }
SHMEMLAB_KERNEL_CODE inline void release() { asm volatile("fence.release.sys;" ::: "memory"); }
#else
SHMEMLAB_KERNEL_CODE inline void acquire() { asm volatile("fence.acq_rel.sys;" ::: "memory"); }
SHMEMLAB_KERNEL_CODE inline void release() { acquire(); }
#endif
SHMEMLAB_KERNEL_CODE inline void full_fence() { __threadfence_system(); }

using Wide = uint4;

SHMEMLAB_KERNEL_CODE inline unsigned lane() { return thread() % 32; }
SHMEMLAB_KERNEL_CODE inline void meet_lanes(std::uint64_t lanes) {
  __syncwarp(static_cast<unsigned>(lanes));
}

/// Lanes drift apart here, so the wave is called together first.
SHMEMLAB_KERNEL_CODE inline std::uint64_t live_lanes() {
  const unsigned present = threads() - (thread() - lane());
  const unsigned lanes = __ballot_sync(present >= 32 ? ~0U : (1U << present) - 1, 1);
  meet_lanes(lanes);
  return lanes;
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t read_lane(std::uint64_t lanes, std::uint64_t value,
                                                    unsigned from) {
  return __shfl_sync(static_cast<unsigned>(lanes), value, static_cast<int>(from));
}

SHMEMLAB_KERNEL_CODE inline std::uint64_t lanes_here() { return __activemask(); }
SHMEMLAB_KERNEL_CODE inline bool all_lanes(std::uint64_t lanes, bool condition) {
  return __all_sync(static_cast<unsigned>(lanes), condition) != 0;
}

SHMEMLAB_KERNEL_CODE inline bool any_in_step(bool condition) { return condition; }
SHMEMLAB_KERNEL_CODE inline void meet_group() { __syncthreads(); }
SHMEMLAB_KERNEL_CODE inline void pause() {}
SHMEMLAB_KERNEL_CODE inline void rest(unsigned turns = 1) { __nanosleep(500 * turns); }
SHMEMLAB_KERNEL_CODE inline bool may_be_private(const void* address) { return __isLocal(address); }

SHMEMLAB_KERNEL_CODE inline std::uint64_t clock() {
  std::uint64_t ticks = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ticks) : : "memory");
  return ticks;
}

[[noreturn]] SHMEMLAB_KERNEL_CODE inline void refuse(const char* /*call*/, const void* /*site*/) {
  __trap();
  __builtin_unreachable();
}

}  // namespace shmemlab::platform
