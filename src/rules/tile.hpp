// A box of elements in two strided arrays.
#pragma once

#include <cstddef>

#include "src/backend/transport.hpp"

namespace shmemlab {

struct Tile {
  static constexpr int max_axes = 8;

  struct Axis {
    std::size_t count = 0;
    std::ptrdiff_t dest_stride = 0;    ///< In bytes.
    std::ptrdiff_t source_stride = 0;  ///< In bytes.
  };

  // Each points to the box's first element.
  void* dest = nullptr;
  const void* source = nullptr;

  std::size_t element_bytes = 1;
  std::size_t alignment = 1;
  int rank = 0;  ///< At least one.
  Axis axes[max_axes]{};

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t elements() const {
    std::size_t product = 1;
    for (int axis = 0; axis < rank; ++axis)
      product = saturating_multiply(product, axes[axis].count);
    return product;
  }

  /// In an allgather, the members' tiles follow each other along the first axis of dest.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Tile part_of(int member) const {
    Tile part = *this;
    part.dest = byte_at(dest, 0) +
                (static_cast<std::ptrdiff_t>(axes[0].count) * axes[0].dest_stride * member);
    return part;
  }

  /// Removes the axes that a shape can express, and returns that shape.
  SHMEMLAB_HOST_DEVICE Shape absorb() {
    Shape shape{.block_bytes = element_bytes, .element_bytes = alignment};
    for (int index = 0; index < rank; ++index) {
      const Axis axis = axes[index];
      const bool continues_block = axis.dest_stride == axis.source_stride &&
                                   static_cast<std::size_t>(axis.dest_stride) == shape.block_bytes;
      if (axis.count != 1 && !continues_block) continue;
      shape.block_bytes = saturating_multiply(shape.block_bytes, axis.count);
      for (--rank; index < rank; ++index) axes[index] = axes[index + 1];
      index = -1;  // An earlier axis may continue the longer block.
    }
    if (rank != 0 && axes[rank - 1].dest_stride >= 0 && axes[rank - 1].source_stride >= 0) {
      const Axis& last = axes[--rank];
      shape.blocks = last.count;
      shape.dest_stride = static_cast<std::size_t>(last.dest_stride);
      shape.source_stride = static_cast<std::size_t>(last.source_stride);
    }
    return shape;
  }
};

/// Covers the tile with as few calls of `move(dest, source, shape)` as its strides allow.
template <class Mover>
SHMEMLAB_HOST_DEVICE void for_each_shape(Tile tile, const Mover& move) {
  if (tile.elements() == 0) return;
  const Shape shape = tile.absorb();
  const std::size_t shapes = tile.elements();
  for (std::size_t number = 0; number < shapes; ++number) {
    std::byte* dest = byte_at(tile.dest, 0);
    const std::byte* source = byte_at(tile.source, 0);
    std::size_t rest = number;
    for (int axis = tile.rank; axis-- > 0; rest /= tile.axes[axis].count) {
      const auto index = static_cast<std::ptrdiff_t>(rest % tile.axes[axis].count);
      dest += index * tile.axes[axis].dest_stride;
      source += index * tile.axes[axis].source_stride;
    }
    move(dest, source, shape);
  }
}

/// Folds the members' tiles, in rank order, into the caller's dest. The threads take turns
/// at its pieces, and `fetch(into, source, bytes, member)` reads one.
template <class Threads, class Fetch>
SHMEMLAB_HOST_DEVICE void fold_tile(const Threads& threads, const Tile& tile, int members,
                                    Scalar type, ReduceOp op, const Fetch& fetch) {
  std::size_t piece = 0;
  for_each_shape(tile, [&](std::byte* dest, const std::byte* source, const Shape& shape) {
    for (std::size_t block = 0; block < shape.blocks; ++block) {
      for (std::size_t offset = 0; offset < shape.block_bytes; offset += Threads::fold_bytes) {
        if (piece++ % threads.size() != threads.rank()) continue;
        const std::size_t bytes = at_most(shape.block_bytes - offset, Threads::fold_bytes);
        alignas(16) std::byte folded[Threads::fold_bytes];
        alignas(16) std::byte next[Threads::fold_bytes];
        for (int member = 0; member < members; ++member) {
          fetch(member == 0 ? folded : next, source + (block * shape.source_stride) + offset, bytes,
                member);
          if (member != 0) combine(op, type, folded, next, bytes / tile.element_bytes);
        }
        __builtin_memcpy(dest + (block * shape.dest_stride) + offset, folded, bytes);
      }
    }
  });
}

}  // namespace shmemlab
