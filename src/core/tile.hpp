// Transfers and collectives on a box of elements in two strided arrays.
#pragma once

#include <cstddef>
#include <vector>

#include "src/core/call.hpp"
#include "src/core/scalar.hpp"

namespace shmemlab {

struct Tile {
  struct Axis {
    std::size_t count = 0;
    std::ptrdiff_t dest_stride = 0;  ///< In bytes, as is the next.
    std::ptrdiff_t source_stride = 0;
  };

  void* dest = nullptr;  ///< The box's first element, as is the next.
  const void* source = nullptr;
  std::size_t element_bytes = 1;
  std::size_t alignment = 1;
  std::vector<Axis> axes;  ///< At least one.

  [[nodiscard]] std::size_t elements() const;
};

void put_tile(const Call& call, ContextHandle context, const Tile& tile, int target);
void get_tile(const Call& call, ContextHandle context, const Tile& tile, int target);

/// The members' tiles follow each other along the first axis of dest.
void allgather_tile(const Call& call, TeamHandle team, const Tile& tile);
/// The root's dest is not written.
void broadcast_tile(const Call& call, TeamHandle team, const Tile& tile, int root);
/// Only the root's dest is written.
void reduce_tile(const Call& call, TeamHandle team, const Tile& tile, Scalar type, ReduceOp op,
                 int root);

}  // namespace shmemlab
