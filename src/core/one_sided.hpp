// The one-sided calls that only the host has. src/rules/calls.hpp has the others.
#pragma once

#include <cstddef>

#include "src/rules/calls.hpp"

namespace shmemlab {

/// Repeats a block of elements. The strides are in elements.
struct Strides {
  std::size_t blocks = 1;
  std::ptrdiff_t dest = 1;
  std::ptrdiff_t source = 1;
};

void move_strided(const Call& call, Direction direction, ContextHandle context, void* dest,
                  const void* source, Elements block, const Strides& strides, int target);
/// A blocking transfer of any shape.
void move_blocks(const Call& call, ContextHandle context, Direction direction, void* dest,
                 const void* source, const Shape& shape, int target);
void exchange_word_nbi(const Call& call, ContextHandle context, void* fetched, const void* word,
                       const Atomic& atomic, int target);

}  // namespace shmemlab
