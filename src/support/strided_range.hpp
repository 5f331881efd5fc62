#pragma once

#include <cstddef>

#include "src/support/bits.hpp"

namespace shmemlab {

/// `blocks` runs of `block_bytes` each, whose starts are `stride` bytes apart.
template <class Address>
struct Strided {
  Address first{};
  std::size_t block_bytes = 0;
  std::size_t blocks = 1;
  std::size_t stride = 0;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t bytes() const {
    return saturating_multiply(block_bytes, blocks);
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool dense() const {
    return blocks == 1 || stride == block_bytes;
  }
  /// The distance from the first byte to the end of the last block.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t extent() const {
    if (blocks == 1) return block_bytes;
    return bytes() == 0 ? 0 : saturating_add(saturating_multiply(stride, blocks - 1), block_bytes);
  }
  /// The distance from `first` to the byte that has `position` of the range's bytes before it.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr std::size_t offset_of(std::size_t position) const {
    return dense() ? position : (position / block_bytes * stride) + (position % block_bytes);
  }
};

using StridedRange = Strided<const void*>;

}  // namespace shmemlab
