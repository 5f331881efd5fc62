#pragma once

#include <cstddef>
#include <cstdint>

#include "src/support/bits.hpp"

namespace shmemlab::sim {

/// The word that a waiting task has read, and its value then. It shows whether a plain store has
/// changed the word, at a small part of the cost of letting the task look.
class PolledWord {
 public:
  /// Stands for a task that may be waiting for anything.
  PolledWord() = default;
  PolledWord(const void* address, std::size_t bytes) {
    const std::size_t offset = address_of(address) % sizeof value_;
    if (address == nullptr || bytes == 0 || bytes > sizeof value_) return;
    bytes = at_most(bytes, sizeof value_ - offset);
    word_ = reinterpret_cast<const std::uint64_t*>(byte_at(address, 0) - offset);
    mask_ = (UINT64_MAX >> (8 * (sizeof value_ - bytes))) << (8 * offset);
    value_ = read();
  }

  /// Null if the task may be waiting for anything.
  [[nodiscard]] const void* address() const { return word_; }
  [[nodiscard]] bool may_have_changed() const { return word_ == nullptr || read() != value_; }
  [[nodiscard]] bool may_lie_in(std::uintptr_t begin, std::uintptr_t end) const {
    return word_ == nullptr || (address_of(word_) < end && begin < address_of(word_ + 1));
  }

 private:
  // The word may hold a red zone beside the program's variable.
  [[nodiscard, gnu::no_sanitize_address]] std::uint64_t read() const {
    return *static_cast<const volatile std::uint64_t*>(word_) & mask_;
  }

  const std::uint64_t* word_ = nullptr;  ///< Aligned, so that it cannot reach into another page.
  std::uint64_t mask_ = 0;
  std::uint64_t value_ = 0;
};

}  // namespace shmemlab::sim
