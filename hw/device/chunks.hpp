// Cutting a transfer into parts that fit a buffer. The host and the device library share this.
#pragma once

#include "src/backend/transport.hpp"

namespace shmemlab {

/// The most that one message, or one buffer on the way to it, holds.
inline constexpr std::size_t chunk_bytes = 256 * kib;

/// A part of a transfer, and how far from the transfer's start it lies on each side.
struct Chunk {
  std::size_t dest_offset = 0;
  std::size_t source_offset = 0;
  Shape shape;
};

/// Goes through a transfer's chunks of at most `limit` bytes, in order.
class ChunkCursor {
 public:
  /// The shape must not be empty.
  SHMEMLAB_HOST_DEVICE explicit ChunkCursor(const Shape& shape, std::size_t limit = chunk_bytes)
      : shape_(shape),
        limit_(limit),
        // A GPU's division of 64 bits takes many registers.
        blocks_a_chunk_(shape.block_bytes < limit ? static_cast<unsigned>(limit) /
                                                        static_cast<unsigned>(shape.block_bytes)
                                                  : 1) {}

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool at_end() const { return block_ >= shape_.blocks; }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE Chunk chunk() const {
    Shape part = shape_;
    part.blocks = at_most(shape_.blocks - block_, blocks_a_chunk_);
    part.block_bytes = at_most(shape_.block_bytes - offset_, limit_);
    return {(block_ * shape_.dest_stride) + offset_, (block_ * shape_.source_stride) + offset_,
            part};
  }

  SHMEMLAB_HOST_DEVICE void advance() {
    offset_ += limit_;
    if (offset_ < shape_.block_bytes) return;
    offset_ = 0;
    block_ += blocks_a_chunk_;
  }

 private:
  Shape shape_;
  std::size_t limit_;
  std::size_t blocks_a_chunk_;
  std::size_t block_ = 0;
  std::size_t offset_ = 0;
};

template <class Visitor>
SHMEMLAB_HOST_DEVICE void for_each_chunk(const Shape& shape, const Visitor& visit) {
  for (ChunkCursor cursor(shape); !cursor.at_end(); cursor.advance()) visit(cursor.chunk());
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
