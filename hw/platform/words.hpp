// Atomics and small copies, over a platform's primitives. The host and the device library share
// them.
#pragma once

#if defined(__CUDACC__)
#include "hw/platform/nvidia.hpp"
#else
#include "hw/platform/builtins.hpp"
#endif

namespace shmemlab::platform {

SHMEMLAB_HOST_DEVICE inline std::uint64_t acquire_word(const void* address, std::size_t bytes) {
  return visit_word(bytes, [&]<class Word>(Word) -> std::uint64_t {
    return load_acquire(static_cast<const Word*>(address));
  });
}

/// Returns the old value, and orders nothing.
[[gnu::always_inline]] SHMEMLAB_HOST_DEVICE inline std::uint64_t modify(void* word,
                                                                        const Atomic& atomic) {
  if (atomic.bytes == 8) {
    return modify(static_cast<std::uint64_t*>(word), atomic.op, atomic.operand, atomic.expected);
  }
  return modify(static_cast<std::uint32_t*>(word), atomic.op,
                static_cast<std::uint32_t>(atomic.operand),
                static_cast<std::uint32_t>(atomic.expected));
}

/// An atomic that writes releases, so that a flag can hand a buffer back. The caller acquires if it
/// must.
SHMEMLAB_HOST_DEVICE inline std::uint64_t apply(void* word, const Atomic& atomic) {
  if (atomic.op != AtomicOp::fetch) release();
  return modify(word, atomic);
}

/// Whether one access at `address` can move all the bytes.
SHMEMLAB_HOST_DEVICE inline bool is_word(const void* address, std::size_t bytes) {
  return bytes - 1 < 8 && ((bytes | address_of(address)) & (bytes - 1)) == 0;
}

// The caller's own side of a word may be misaligned, but a GPU should not move all words byte by
// byte for that.
template <class Word>
SHMEMLAB_HOST_DEVICE Word load_own(const void* own) {
  Word value = 0;
  if (is_word(own, sizeof value)) {
    __builtin_memcpy(&value, __builtin_assume_aligned(own, sizeof value), sizeof value);
  } else {
    __builtin_memcpy(&value, own, sizeof value);
  }
  return value;
}

template <class Word>
SHMEMLAB_HOST_DEVICE void store_own(void* own, Word value) {
  if (is_word(own, sizeof value)) {
    __builtin_memcpy(__builtin_assume_aligned(own, sizeof value), &value, sizeof value);
  } else {
    __builtin_memcpy(own, &value, sizeof value);
  }
}

// Programs put and poll flags as plain data, so a word is written and read once, and whole.
SHMEMLAB_HOST_DEVICE inline void put_word(void* shared, const void* own, std::size_t bytes) {
  visit_word(bytes, [&]<class Word>(Word) {
    store_relaxed(static_cast<Word*>(shared), load_own<Word>(own));
  });
}

/// Stores the first `bytes` of two words: one aligned word of any size, or both.
SHMEMLAB_HOST_DEVICE inline void put_words(void* shared, std::uint64_t low, std::uint64_t high,
                                           std::size_t bytes) {
  visit_word(at_most(bytes, sizeof low), [&]<class Word>(Word) {
    store_relaxed(static_cast<Word*>(shared), static_cast<Word>(low));
  });
  if (bytes > sizeof low) store_relaxed(static_cast<std::uint64_t*>(shared) + 1, high);
}

SHMEMLAB_HOST_DEVICE inline void get_word(void* own, const void* shared, std::size_t bytes) {
  visit_word(bytes, [&]<class Word>(Word) {
    store_own(own, load_acquire(static_cast<const Word*>(shared)));
  });
}

}  // namespace shmemlab::platform
