// A collective call as data: what a member passes, and what the members must agree on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab {

/// The same on all members of a team, and never shared by two teams of a job.
enum class TeamId : std::uint64_t { active_set = 0, world = 1, shared = 2 };

/// The PEs of a collective: a team or an active set.
struct Group {
  TeamId id = TeamId::world;
  Triplet members;  ///< In world numbers.
  int rank = 0;
  Symmetric sync;  ///< `sync_words` 64-bit words, zero before the first collective.
  /// Zero for a blocking collective. Those of different sequences run side by side.
  std::uint8_t sequence = 0;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr WorldPe pe(int member) const {
    return WorldPe{members.member(member)};
  }
};

inline constexpr std::size_t sync_words = 32;

// clang-format off
enum class CollectiveKind : std::uint8_t {
  sync, broadcast, collect, fcollect, alltoall, alltoallv, reduce, reduce_scatter, inscan, exscan,
  tile_allgather, tile_broadcast, tile_reduce,
  split_strided, split_2d, destroy_team, allocate, reallocate, deallocate, initialize, finalize,
};
// clang-format on

/// An alltoallv's block for each member, in elements.
struct Blocks {
  const std::size_t* counts = nullptr;
  const std::size_t* offsets = nullptr;

  /// Where the furthest block that is not empty ends.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t end(int members) const {
    std::size_t last = 0;
    for (int member = 0; member < members; ++member) {
      const std::size_t own = saturating_add(offsets[member], counts[member]);
      if (counts[member] != 0 && own > last) last = own;
    }
    return last;
  }
};

/// A member's buffer. `at` has no segment if the buffer is empty or private.
struct Buffer {
  void* local = nullptr;
  Symmetric at;
  std::size_t stride = 1;  ///< In elements.
  const Blocks* blocks = nullptr;
};

struct Collective {
  CollectiveKind kind = CollectiveKind::sync;
  Group group;
  Buffer dest;
  Buffer source;
  Scalar type = Scalar::uint8;
  std::size_t count = 0;  ///< Elements; for each peer where the operation has one block a peer.
  ReduceOp op = ReduceOp::sum;
  int root = 0;
  bool writes_root = true;
  /// A split's triplet or row length; an allocation's size and alignment; a tile's elements and
  /// their size.
  std::array<std::int64_t, 3> arguments{};

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t bytes() const {
    return saturating_multiply(count, size_of(type));
  }
  /// Tiles move by gets, between this and a sync.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool opens_tile() const {
    return kind >= CollectiveKind::tile_allgather && kind <= CollectiveKind::tile_reduce;
  }
  /// The block that one member of an all-to-all sends to another.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Shape block() const {
    const std::size_t element = size_of(type);
    if (dest.stride == 1 && source.stride == 1) return {bytes(), 1, 0, 0, element};
    return {element, count, dest.stride * element, source.stride * element, element};
  }
};

}  // namespace shmemlab
