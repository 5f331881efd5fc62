// The hash of payloads and the checksum of files. It is a sum over words, so a kernel's threads can
// share it out and a writer can keep it up as it goes. A change to any one word changes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/support/strided_range.hpp"

namespace shmemlab::trace {

inline constexpr std::size_t word_bytes = sizeof(std::uint64_t);

SHMEMLAB_HOST_DEVICE constexpr std::uint64_t term_of(std::uint64_t word, std::size_t index) {
  return scramble(word + ((index + 1) * 0x9e3779b97f4a7c15U));
}

SHMEMLAB_HOST_DEVICE inline std::size_t words_in(const StridedRange& data) {
  return (data.bytes() + word_bytes - 1) / word_bytes;
}

/// The data is read as if it had no gaps, and ended in zeros.
SHMEMLAB_HOST_DEVICE inline std::uint64_t word_at(const StridedRange& data, std::size_t index) {
  const std::size_t begin = index * word_bytes;
  std::uint64_t bits = 0;
  if (data.dense() && begin + word_bytes <= data.bytes()) {
    __builtin_memcpy(&bits, byte_at(data.first, begin), word_bytes);
    return bits;
  }
  SHMEMLAB_ROLLED
  for (std::size_t at = at_most(begin + word_bytes, data.bytes()); at-- > begin;)
    bits = (bits << 8U) | static_cast<std::uint64_t>(*byte_at(data.first, data.offset_of(at)));
  return bits;
}

/// The sum of the terms of every `step`th word from `index` on.
SHMEMLAB_HOST_DEVICE inline std::uint64_t sum_of(const StridedRange& data, std::size_t index = 0,
                                                 std::size_t step = 1) {
  std::uint64_t total = 0;
  for (const std::size_t end = words_in(data); index < end; index += step)
    total += term_of(word_at(data, index), index);
  return total;
}

SHMEMLAB_HOST_DEVICE constexpr std::uint64_t hash_from(std::uint64_t sum, std::size_t bytes) {
  return scramble(sum + bytes);
}

SHMEMLAB_HOST_DEVICE inline std::uint64_t checksum(const void* first, std::size_t bytes) {
  return hash_from(sum_of({first, bytes}), bytes);
}

/// Data of one word or less is a flag as often as not, so it stands for itself.
SHMEMLAB_HOST_DEVICE inline std::uint64_t digest_of(const StridedRange& data) {
  return data.bytes() <= word_bytes ? word_at(data, 0) : hash_from(sum_of(data), data.bytes());
}

}  // namespace shmemlab::trace
