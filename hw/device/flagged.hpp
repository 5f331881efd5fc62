// A few words that pass between the host and a kernel with no fence and no separate flag, since a
// fence costs a round trip over the bus.
#pragma once

#include "hw/platform/words.hpp"

namespace shmemlab::device {

/// The top bit of each word says that the word has arrived, so the words may come in any order. The
/// bits that this displaces are kept in byte 7, which `Value` must leave unused. It orders no other
/// memory, and must be cleared between two values.
template <class Value>
class alignas(16) Flagged {
 public:
  SHMEMLAB_HOST_DEVICE void write(const Value& value) {
    std::uint64_t words[count];
    __builtin_memcpy(words, &value, sizeof words);
    words[0] &= (std::uint64_t{1} << spare_shift) - 1;
    for (unsigned index = 1; index < count; ++index)
      words[0] |= (words[index] >> 63U) << (spare_shift + index);
    for (unsigned index = 0; index < count; index += 2)
      platform::store_pair(words_ + index, words[index] | flag, words[index + 1] | flag);
  }

  /// Returns whether all of it has arrived.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool read(Value& value) const {
    Flagged copy;
    for (unsigned pair = 0; pair < pairs; ++pair) copy.copy_pair(*this, pair);
    value = copy.value();
    return copy.has_arrived();
  }

  // These two are for a copy, which nobody else writes.

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool has_arrived() const {
    std::uint64_t all = flag;
    for (const std::uint64_t word : words_) all &= word;
    return all != 0;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE Value value() const {
    std::uint64_t words[count] = {words_[0]};
    for (unsigned index = 1; index < count; ++index)
      words[index] = (words_[index] & ~flag) | ((words[0] >> (spare_shift + index)) << 63U);
    Value value;
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof words);
    return value;
  }

  SHMEMLAB_HOST_DEVICE void clear() {
    for (unsigned index = 0; index < count; index += 2) platform::store_pair(words_ + index, 0, 0);
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool is_clear() const {
    std::uint64_t any = 0;
    for (const std::uint64_t& word : words_) any |= platform::load_relaxed(&word);
    return any == 0;
  }

  /// A GPU serves one thread's loads from a line of the host's memory one after another, and a
  /// wave's all at once. So several threads each copy a pair of words to where all can read them.
  static constexpr unsigned pairs = sizeof(Value) / 16;
  SHMEMLAB_HOST_DEVICE void copy_pair(const Flagged& from, unsigned pair) {
    platform::load_pair(from.words_ + (2 * pair), words_[2 * pair], words_[(2 * pair) + 1]);
  }

 private:
  static constexpr unsigned count = sizeof(Value) / sizeof(std::uint64_t);
  static constexpr unsigned spare_shift = 56;
  static constexpr std::uint64_t flag = std::uint64_t{1} << 63U;
  static_assert(sizeof(Value) % 16 == 0 && count < 8 && offsetof(Value, spare) == 7);

  std::uint64_t words_[count];
};

struct Answer {
  std::uint8_t unused[7]{};
  std::uint8_t spare = 0;
  std::uint64_t word = 0;
};

/// One side writes a request, and the other may answer it. Both are in pinned memory.
template <class Request>
struct alignas(64) Slot {
  Flagged<Request> request{};
  Flagged<Answer> answer{};
};

/// Whether a transfer at this place of a segment travels in a request's own two words. None of its
/// aligned words is then split.
SHMEMLAB_HOST_DEVICE inline bool fits_request(std::size_t offset, const Shape& shape, bool is_put) {
  const std::size_t bytes = is_put && shape.block_bytes == 16 ? 8 : shape.block_bytes;
  return shape.blocks == 1 && platform::is_word(reinterpret_cast<const void*>(offset), bytes);
}

}  // namespace shmemlab::device
