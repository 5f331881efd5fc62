// Which algorithm, tree and segments a call gets. The answer depends only on what the members agree
// on, so they all get the same one. docs/collectives.md has the rules as a table.
#pragma once

#include "src/collectives/flow.hpp"

namespace shmemlab::algorithms {

/// Whether the host leaves it to MPI, if its team spans nodes. That holds for a sync, and for the
/// vote of a split or of a heap call.
constexpr bool goes_by_mpi(const Collective& c, const Tuning& tuning) {
  using Kind = CollectiveKind;
  const bool is_vote = c.kind == Kind::split_strided || c.kind == Kind::split_2d ||
                       c.kind == Kind::allocate || c.kind == Kind::reallocate ||
                       c.kind == Kind::deallocate;
  return c.group.id != TeamId::active_set &&
         (is_vote || (c.kind == Kind::sync && tuning.syncs_by_mpi));
}

/// Whether the members' inboxes can carry it. `bytes` is the collective's own.
SHMEMLAB_HOST_DEVICE constexpr bool fits_inbox(const Collective& c, std::size_t bytes,
                                               unsigned radix) {
  const int size = c.group.members.size;
  if (!has_inbox(c.group) || size == 1 || bytes > 8 * inbox_words) return false;
  std::size_t messages = 1;
  if (c.kind == CollectiveKind::reduce) {
    if (c.type == Scalar::long_double || c.type == Scalar::complex_double) return false;
    messages = Doubling(size, radix).boxes;
  } else if (c.kind != CollectiveKind::broadcast) {
    if (c.dest.stride != 1 || c.source.stride != 1 || size > int{inbox_words}) return false;
    messages = first_round(c, radix).all_blocks();
  }
  return messages * flagged_words_for(bytes) <= inbox_words;
}

SHMEMLAB_HOST_DEVICE constexpr Algorithm wish_for(CollectiveKind kind, const Tuning& tuning) {
  if (kind == CollectiveKind::broadcast) return tuning.broadcast;
  if (kind == CollectiveKind::reduce) return tuning.reduce;
  return kind == CollectiveKind::alltoall ? tuning.alltoall : tuning.collect;
}

/// A quick test that rules out most long calls. The next function has the last word.
SHMEMLAB_HOST_DEVICE constexpr bool may_go_eagerly(CollectiveKind kind, std::size_t bytes,
                                                   const Tuning& tuning) {
  return bytes <= tuning.near_eager_bytes || bytes <= tuning.far_eager_bytes ||
         wish_for(kind, tuning) == Algorithm::eager;
}

/// For a broadcast, a reduction, an all-to-all or an fcollect.
SHMEMLAB_HOST_DEVICE constexpr bool goes_eagerly(const Collective& c, std::size_t bytes,
                                                 const Tuning& tuning) {
  const Algorithm wish = wish_for(c.kind, tuning);
  if (wish != Algorithm::eager) {
    const bool is_near = Nodes(c.group.members, tuning.node_size).count() == 1;
    if (wish != Algorithm::automatic ||
        bytes > (is_near ? tuning.near_eager_bytes : tuning.far_eager_bytes))
      return false;
  }
  return fits_inbox(c, bytes, tuning.radix);
}

/// For one of those that does not go eagerly.
SHMEMLAB_HOST_DEVICE inline Algorithm choose(const Collective& c, const Tuning& tuning) {
  // Below this much for each member, the number of messages costs more than their bytes.
  constexpr std::size_t least_slice = 512;
  constexpr int most_peers = 16;
  const Algorithm wish = wish_for(c.kind, tuning);
  const int size = c.group.members.size;
  const Nodes nodes(c.group.members, tuning.node_size);
  const bool has_flows = size > 1 && has_bank(c.group);
  const bool has_levels = nodes.has_rails();
  if (wish == Algorithm::adapt || wish == Algorithm::binomial ? has_flows
      : wish == Algorithm::two_level                          ? has_levels
                                     : wish == Algorithm::linear || wish == Algorithm::direct)
    return wish;
  if (c.kind == CollectiveKind::broadcast) {
    // Such a tree is flat, so its members would all read the root too.
    const bool is_flat = nodes.count() == 1 && static_cast<unsigned>(size) <= tuning.radix;
    const bool is_modest =
        is_flat && tuning.tree == TreeShape::automatic && c.bytes() <= tuning.linear_bytes;
    return has_flows && !is_modest ? Algorithm::adapt : Algorithm::linear;
  }
  if (c.kind == CollectiveKind::alltoall) return Algorithm::direct;
  const int peers = has_levels ? nodes.count() : size;
  if (c.kind == CollectiveKind::reduce && has_flows && peers > most_peers &&
      c.bytes() < least_slice * static_cast<unsigned>(size))
    return Algorithm::adapt;
  return has_levels ? Algorithm::two_level : Algorithm::direct;
}

inline constexpr std::size_t least_segment_bytes = 32 * kib;

/// For `adapt`: whether it is a reduction that gives each rail of a grid several segments.
SHMEMLAB_HOST_DEVICE inline bool has_tree_each_rail(const Collective& c, const Tuning& tuning) {
  const Nodes nodes(c.group.members, tuning.node_size);
  if (c.kind != CollectiveKind::reduce || tuning.tree != TreeShape::automatic ||
      c.group.id == TeamId::active_set || !nodes.has_rails())
    return false;
  const auto rails = static_cast<std::size_t>(nodes.members_on(0));
  const std::size_t each = c.bytes() / rails;
  // Slices are rounded up to cache lines, and the last must not come out empty.
  return each >= 128 * rails &&
         each >= 2 * (tuning.segment_bytes != 0 ? tuning.segment_bytes : least_segment_bytes);
}

SHMEMLAB_HOST_DEVICE inline std::size_t choose_segment_bytes(const Collective& c,
                                                             const Tuning& tuning) {
  const std::size_t bytes = c.bytes();
  std::size_t wanted = tuning.segment_bytes;
  if (wanted == 0) {
    // A parent waits for each segment that it fetches, so those of a reduction are longer.
    const std::size_t most = c.kind == CollectiveKind::reduce ? piece_bytes : 128 * kib;
    wanted = bytes < 512 * kib ? least_segment_bytes : at_most(bytes / 16, most);
  }
  return align_up(wanted > bytes / max_segments ? wanted : (bytes / max_segments) + 1, 16);
}

SHMEMLAB_ONE_COPY inline Tree make_tree(const Nodes& nodes, Branching within, Branching across,
                                        int root, int rank) {
  return {nodes, within, across, root, rank};
}

/// The largest radix, up to the one asked for, whose k-nomial tree has no more children than that.
SHMEMLAB_HOST_DEVICE constexpr Branching knomial(unsigned radix, unsigned size,
                                                 unsigned most_children) {
  SHMEMLAB_ROLLED
  for (; radix > 2 && size > most_children; --radix) {
    unsigned children = 0;
    SHMEMLAB_ROLLED
    for (std::size_t span = 1; span < size; span *= radix) children += radix - 1;
    if (children <= most_children) break;
  }
  return {radix, true};
}

/// `segments` is how many will flow along it.
SHMEMLAB_HOST_DEVICE inline Tree choose_tree(const Collective& c, const Tuning& tuning,
                                             TreeShape shape, std::size_t segments) {
  constexpr Branching chain{1};
  constexpr Branching binary{2};
  Nodes nodes = one_level(c.group.members);
  Branching within = shape == TreeShape::chain ? chain : binary;
  Branching across = binary;
  if (shape == TreeShape::binomial || shape == TreeShape::knomial) {
    within = knomial(shape == TreeShape::binomial ? 2 : tuning.radix,
                     static_cast<unsigned>(c.group.members.size), max_children);
  } else if (shape == TreeShape::automatic || shape == TreeShape::two_level) {
    nodes = {c.group.members, tuning.node_size};
    const auto count = static_cast<unsigned>(nodes.count());
    const auto widest = static_cast<unsigned>(
        at_most(tuning.node_size, static_cast<unsigned>(c.group.members.size)));
    // A chain has each member move each byte once, but is as deep as it is long. A node's members
    // copy for themselves, so only a reduction needs one there, and not if a parent can fetch from
    // all its children at once.
    if (c.kind == CollectiveKind::broadcast || tuning.copies_overlap) {
      within = knomial(tuning.radix, widest, max_children - 2);
    } else if (segments >= 2 * widest) {
      within = chain;
    }
    if (segments >= 2 * count) across = chain;
  }
  return make_tree(nodes, within, across, c.root, c.group.rank);
}

}  // namespace shmemlab::algorithms
