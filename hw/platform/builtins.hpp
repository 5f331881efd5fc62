// Words at system scope, by the compilers' own built-ins. They serve CPUs and AMD's GPUs alike.
#pragma once

#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab::platform {

template <class Word>
SHMEMLAB_HOST_DEVICE Word load_relaxed(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

template <class Word>
SHMEMLAB_HOST_DEVICE Word load_acquire(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

template <class Word>
SHMEMLAB_HOST_DEVICE void store_relaxed(Word* word, Word value) {
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

// Two relaxed accesses of neighbouring words, at a multiple of 16 bytes.
SHMEMLAB_HOST_DEVICE inline void load_pair(const std::uint64_t* pair, std::uint64_t& low,
                                           std::uint64_t& high) {
  low = load_relaxed(pair);
  high = load_relaxed(pair + 1);
}

SHMEMLAB_HOST_DEVICE inline void store_pair(std::uint64_t* pair, std::uint64_t low,
                                            std::uint64_t high) {
  store_relaxed(pair, low);
  store_relaxed(pair + 1, high);
}

/// Returns the old value, and orders nothing.
template <class Word>
[[gnu::always_inline]] SHMEMLAB_HOST_DEVICE inline Word modify(Word* word, AtomicOp op,
                                                               Word operand, Word expected) {
#ifdef SHMEMLAB_ON_GPU
  // PCIe has no bitwise atomics, and loses them without a word.
  if (op >= AtomicOp::bit_and) {
    const Atomic atomic{op, sizeof(Word), operand};
    Word old = load_relaxed(word);
    while (!__atomic_compare_exchange_n(word, &old, static_cast<Word>(atomic.applied_to(old)),
                                        false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return old;
  }
#endif
  switch (op) {
    case AtomicOp::fetch: return load_relaxed(word);
    case AtomicOp::set: return __atomic_exchange_n(word, operand, __ATOMIC_RELAXED);
    case AtomicOp::compare_swap:
      __atomic_compare_exchange_n(word, &expected, operand, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED);
      return expected;
    case AtomicOp::add: return __atomic_fetch_add(word, operand, __ATOMIC_RELAXED);
    case AtomicOp::bit_and: return __atomic_fetch_and(word, operand, __ATOMIC_RELAXED);
    case AtomicOp::bit_or: return __atomic_fetch_or(word, operand, __ATOMIC_RELAXED);
    case AtomicOp::bit_xor: return __atomic_fetch_xor(word, operand, __ATOMIC_RELAXED);
  }
  __builtin_unreachable();
}

/// For a word that is in no thread's own memory and no group's. Some GPUs reach it faster then.
template <class Word>
SHMEMLAB_HOST_DEVICE Word* in_global_memory(Word* word) {
  return word;
}

SHMEMLAB_HOST_DEVICE inline void acquire() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
SHMEMLAB_HOST_DEVICE inline void release() { __atomic_thread_fence(__ATOMIC_RELEASE); }
/// Also keeps later loads behind earlier stores.
SHMEMLAB_HOST_DEVICE inline void full_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

}  // namespace shmemlab::platform
