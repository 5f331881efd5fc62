// The test numbers each fence, release and acquire in its copy of the sources, and has it ask here
// whether the run leaves it out.
#pragma once

#include <hip/hip_runtime.h>

#include "hw/platform/builtins.hpp"
#include "tests/programs/transport/weak_memory.hpp"

// The emulator lacks this one, and "yes" is always safe where the library asks.
#define __builtin_amdgcn_is_private(address) true  // NOLINT(bugprone-reserved-identifier)

namespace transport_test {

inline constexpr int most_orderings = 128;

extern __device__ int omitted_ordering;
extern __device__ bool reached_orderings[most_orderings];

[[gnu::noinline]] __attribute__((disable_sanitizer_instrumentation)) __host__ __device__ inline bool
omits(int ordering) {
  reached_orderings[ordering] = true;
  return ordering == omitted_ordering;
}

template <class Word>
[[gnu::always_inline]] __host__ __device__ inline Word load_acquire(int ordering,
                                                                    const Word* word) {
  return omits(ordering) ? shmemlab::platform::load_relaxed(word)
                         : shmemlab::platform::load_acquire(word);
}

}  // namespace transport_test
