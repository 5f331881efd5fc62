// What the choice of an algorithm depends on, beside the call. It is the same on all PEs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shmemlab::algorithms {

/// docs/collectives.md describes them. `eager` is each operation's one for short messages.
// clang-format off
enum class Algorithm : std::uint8_t {
  automatic, eager, adapt, binomial, linear, direct, two_level, dissemination,
};
// clang-format on

enum class TreeShape : std::uint8_t { automatic, chain, binary, binomial, knomial, two_level };

/// Who moves the data between the PEs of a node.
enum class Mover : std::uint8_t {
  processor,  ///< The calling thread.
  engines,    ///< Hardware that goes on without the caller, on all links at once.
  kernel,     ///< A GPU's calling threads.
};

struct Tuning {
  /// Throws UsageError.
  static Tuning from_environment();
  [[nodiscard]] Tuning suited_to(Mover mover) const;

  Algorithm broadcast = Algorithm::automatic;
  Algorithm reduce = Algorithm::automatic;
  Algorithm alltoall = Algorithm::automatic;
  Algorithm collect = Algorithm::automatic;
  Algorithm barrier = Algorithm::automatic;
  TreeShape tree = TreeShape::automatic;
  bool forced = false;       ///< The user has chosen something.
  bool syncs_by_mpi = true;  ///< See goes_by_mpi().
  unsigned radix = 8;
  unsigned window = 8;            ///< Segments in flight on an edge of a tree.
  std::size_t segment_bytes = 0;  ///< Zero leaves it to the length.

  unsigned node_size = 1;  ///< The backend sets it: PE p is on node p / node_size.
  bool copies_overlap = false;
  /// The longest messages that are sent eagerly, in a team on one node and in any other.
  std::size_t near_eager_bytes = 2048;
  std::size_t far_eager_bytes = 2048;
  /// The longest broadcast in a small team on one node that is not worth a flow's bookkeeping.
  std::size_t linear_bytes = 0;
};

}  // namespace shmemlab::algorithms
