#pragma once

#include <cstddef>
#include <vector>

#include "sim/system/address_space.hpp"

namespace shmemlab::sim {

struct Stack {
  std::byte* bottom = nullptr;
  std::size_t bytes = 0;
  std::size_t unused_top = 0;  ///< It varies, or all stacks would want the same sets of the cache.

  [[nodiscard]] bool contains(const void* address) const {
    return address_of(address) - address_of(bottom) < bytes;
  }
};

/// Hands out stacks of one size, each with a guard below it.
class Stacks {
 public:
  /// `setting` sets the size, and is named if the stacks do not fit.
  Stacks(std::size_t stack_bytes, std::size_t stacks_a_chunk, const char* setting);

  /// Throws UsageError if the address space is spent.
  Stack allocate();
  [[nodiscard]] bool contains(const void* address) const;

 private:
  void guard(std::byte* at, bool first_of_chunk);

  std::size_t slot_bytes_;
  std::size_t stacks_a_chunk_;
  const char* setting_;
  std::vector<Region> chunks_;
  std::size_t allocated_ = 0;
  std::size_t protected_ = 0;
  bool has_light_guards_ = true;
};

}  // namespace shmemlab::sim
