// Team arithmetic. A team is a triplet, so it costs the same at any size.
#pragma once

#include <cstdint>

#include "src/support/host_device.hpp"

namespace shmemlab {

/// A PE's number in the world team: the only kind that a transport accepts.
enum class WorldPe : int {};

inline constexpr int no_pe = -1;

/// The PEs `start + stride * i` for i in [0, size), in the numbers of some enclosing team.
struct Triplet {
  int start = 0;
  int stride = 1;
  int size = 0;

  friend constexpr bool operator==(const Triplet&, const Triplet&) = default;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool has_rank(int rank) const {
    return rank >= 0 && rank < size;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int member(int rank) const {
    return start + (stride * rank);
  }

  /// The inverse of member(), or no_pe.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr int rank_of(int pe) const {
    const std::int64_t distance = std::int64_t{pe} - start;
    if (size == 1) return distance == 0 ? 0 : no_pe;
    if (size < 1 || distance % stride != 0) return no_pe;
    const std::int64_t rank = distance / stride;
    return rank >= 0 && rank < size ? static_cast<int>(rank) : no_pe;
  }

  /// Whether these are distinct PEs of a team of `parent_size`.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool fits(int parent_size) const {
    const std::int64_t last = start + (std::int64_t{stride} * (std::int64_t{size} - 1));
    return size > 0 && (stride != 0 || size == 1) && start >= 0 && start < parent_size &&
           last >= 0 && last < parent_size;
  }

  /// `child`, which fits this team, in the numbers that this triplet is written in.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Triplet compose(Triplet child) const {
    // A lone PE's stride means nothing, and could overflow.
    return {member(child.start), child.size == 1 ? 1 : stride * child.stride, child.size};
  }
};

/// A rank of one team as a rank of another, or no_pe. Both are in world numbers.
SHMEMLAB_HOST_DEVICE constexpr int translate(Triplet from, int rank, Triplet to) {
  return from.has_rank(rank) ? to.rank_of(from.member(rank)) : no_pe;
}

struct GridAxes {
  Triplet row;
  Triplet column;
};

/// The row and column of `rank` when `size` PEs fill rows of `xrange`; the last row may be short.
SHMEMLAB_HOST_DEVICE constexpr GridAxes grid_axes(int size, int xrange, int rank) {
  const int width = xrange < size ? xrange : size;
  const int x = rank % width;
  const int rest = size - (rank - x);
  return {.row = {rank - x, 1, rest < width ? rest : width},
          .column = {x, width, ((size - 1 - x) / width) + 1}};
}

}  // namespace shmemlab
