// Cutting a transfer into parts that fit a buffer. The host and the device library share this.
#pragma once

#include "src/core/transport.hpp"

namespace shmemlab {

/// The most that one message, or one buffer on the way to it, holds.
inline constexpr std::size_t chunk_bytes = 256 * kib;

/// A part of a transfer, and how far from the transfer's start it lies on each side.
struct Chunk {
  std::size_t dest_offset = 0;
  std::size_t source_offset = 0;
  Shape shape;
};

/// Calls `visit` with chunks of at most `chunk_bytes`, in order. The shape must not be empty.
template <class Visitor>
SHMEMLAB_HOST_DEVICE void for_each_chunk(const Shape& shape, const Visitor& visit) {
  const std::size_t blocks_a_chunk =
      shape.block_bytes < chunk_bytes ? chunk_bytes / shape.block_bytes : 1;
  for (std::size_t block = 0; block < shape.blocks; block += blocks_a_chunk) {
    for (std::size_t offset = 0; offset < shape.block_bytes; offset += chunk_bytes) {
      Shape part = shape;
      part.blocks = at_most(shape.blocks - block, blocks_a_chunk);
      part.block_bytes = at_most(shape.block_bytes - offset, chunk_bytes);
      visit(Chunk{(block * shape.dest_stride) + offset, (block * shape.source_stride) + offset,
                  part});
    }
  }
}

/// The same transfer into a buffer, where its blocks follow each other without gaps.
SHMEMLAB_HOST_DEVICE constexpr Shape packing(Shape shape) {
  shape.dest_stride = shape.block_bytes;
  return shape;
}

/// The same transfer out of such a buffer.
SHMEMLAB_HOST_DEVICE constexpr Shape unpacking(Shape shape) {
  shape.source_stride = shape.block_bytes;
  return shape;
}

}  // namespace shmemlab
