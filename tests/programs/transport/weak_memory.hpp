// The emulator's memory has no store buffers and no caches. These models add them, for the
// scenarios that turn them on. The test's copy of the sources tells them of each fence, and makes
// its relaxed stores through them.
#pragma once

#include <hip/hip_runtime.h>

#include <cstring>
#include <type_traits>

#include "hw/platform/builtins.hpp"

namespace transport_test {

/// Holds a thread's store until its next release or full fence, while its loads go ahead.
struct StoreBuffer {
  std::uint32_t* word = nullptr;
  std::uint32_t value = 0;
};

/// A near PE's memory as a cache has it. Only an acquire or a full fence fetches it again.
struct Cache {
  std::byte* copy = nullptr;
  const std::byte* memory = nullptr;
  std::size_t bytes = 0;
};

struct WeakMemory {
  bool buffers_stores = false;
  /// The blocks' stores are slow: they stay in their buffers until the host sets this.
  bool blocks_may_drain = false;
  StoreBuffer of_host;
  StoreBuffer of_blocks[128];
  Cache cache;
};

extern __device__ WeakMemory weak_memory;

__host__ inline StoreBuffer& own_store_buffer() { return weak_memory.of_host; }
__device__ inline StoreBuffer& own_store_buffer() { return weak_memory.of_blocks[blockIdx.x]; }

__host__ __device__ inline void drain_store_buffer() {
  if (!weak_memory.buffers_stores) return;
  StoreBuffer& buffer = own_store_buffer();
  if (buffer.word == nullptr) return;
  while (&buffer != &weak_memory.of_host &&
         !__atomic_load_n(&weak_memory.blocks_may_drain, __ATOMIC_RELAXED)) {
  }
  shmemlab::platform::store_relaxed(buffer.word, buffer.value);
  buffer.word = nullptr;
}

/// The words of a CopyOffer have 32 bits, and only those are buffered.
template <class Word>
[[gnu::always_inline]] __host__ __device__ inline void store_relaxed(Word* word, Word value) {
  if constexpr (std::is_same_v<Word, std::uint32_t>) {
    if (weak_memory.buffers_stores) {
      drain_store_buffer();
      own_store_buffer() = {word, value};
      return;
    }
  }
  shmemlab::platform::store_relaxed(word, value);
}

__host__ __device__ inline void on_release() { drain_store_buffer(); }

__host__ __device__ inline void on_acquire() {
  const Cache& cache = weak_memory.cache;
  if (cache.copy != nullptr) std::memcpy(cache.copy, cache.memory, cache.bytes);
}

__host__ __device__ inline void on_full_fence() {
  on_release();
  on_acquire();
}

}  // namespace transport_test
