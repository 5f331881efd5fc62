// The collectives that hosts and kernels share, each by the algorithm that choice.hpp gives it.
#pragma once

#include "src/collectives/choice.hpp"
#include "src/collectives/direct.hpp"

namespace shmemlab::algorithms {

SHMEMLAB_HOST_DEVICE constexpr bool can_run(const Collective& c) {
  if (c.group.sync.segment == Segment::none) return false;
  if (c.count == 0) return true;
  const bool reads_sources =
      c.kind == CollectiveKind::collect || c.kind == CollectiveKind::reduce_scatter;
  return c.dest.at.segment != Segment::none &&
         (c.source.at.segment != Segment::none || !reads_sources);
}

template <class Threads>
SHMEMLAB_ONE_COPY void flow(Threads threads, const Collective& c, Symmetric source,
                            Algorithm algorithm) {
  const Tuning& tuning = threads.tuning();
  const bool is_baseline = algorithm == Algorithm::binomial;
  const std::size_t segment_bytes = is_baseline ? c.bytes() : choose_segment_bytes(c, tuning);
  const Tree tree = choose_tree(c, tuning, is_baseline ? TreeShape::binomial : tuning.tree,
                                c.bytes() / segment_bytes);
  Flow<Threads>(threads, c, source, tree, segment_bytes).run();
}

/// One tree would send the partial results and the final one through the same card of each node. So
/// each rail has a tree of its own, for the slice that its members have folded from their nodes.
template <class Threads>
SHMEMLAB_HOST_DEVICE void flow_along_rails(const Threads& threads, const Collective& c,
                                           Symmetric source) {
  // Its first sync also frees the team's banks, so the flow needs none of its own.
  reduce_on_grid(threads, c, source, [&](Ring rail, ByteRange slice) {
    Collective part = c;
    part.group.members = rail.pes;
    part.group.rank = rail.position;
    part.dest.local = byte_at(c.dest.local, slice.begin);
    part.dest.at = c.dest.at + slice.begin;
    part.count = (slice.end - slice.begin) / size_of(c.type);
    flow(threads, part, part.dest.at, Algorithm::adapt);
  });
}

/// The others cannot read a private source, so it is folded in place in dest.
template <class Threads>
SHMEMLAB_HOST_DEVICE Symmetric source_to_fold(const Threads& threads, const Collective& c) {
  if (c.source.at.segment != Segment::none) return c.source.at;
  threads.converge();
  threads.put(own(c.group, c.dest.at), c.source.local, c.block());
  settle(threads);
  return c.dest.at;
}

/// Takes a collective whose algorithm is only move_directly() between two syncs. Returns false for
/// any other.
template <class Threads>
SHMEMLAB_HOST_DEVICE bool run_if_plain(const Threads& threads, const Collective& c) {
  const bool broadcasts = c.kind == CollectiveKind::broadcast;
  if (choose(c, threads.tuning()) != (broadcasts ? Algorithm::linear : Algorithm::direct))
    return false;
  if (c.kind == CollectiveKind::reduce &&
      (!Threads::are_many || !are_near(threads, c.group.members) ||
       c.source.at.segment == Segment::none))
    return false;
  sync_inline(threads, c.group, false);
  move_directly(threads, c);
  sync_inline(threads, c.group, true);
  return true;
}

/// A broadcast, a reduction or an fcollect that is neither short nor plain.
template <class Threads>
SHMEMLAB_ONE_COPY void run_long(Threads threads, const Collective& c) {
  const Algorithm algorithm = choose(c, threads.tuning());
  const bool reduces = c.kind == CollectiveKind::reduce;
  const Symmetric source = reduces ? source_to_fold(threads, c) : c.source.at;
  if (algorithm == Algorithm::adapt && has_tree_each_rail(c, threads.tuning())) {
    flow_along_rails(threads, c, source);
  } else if (algorithm == Algorithm::adapt || algorithm == Algorithm::binomial) {
    flow(threads, c, source, algorithm);
  } else if (!reduces) {
    collect_in_two_levels(threads, c);
  } else if (algorithm == Algorithm::two_level) {
    reduce_in_two_levels(threads, c, source);
  } else {
    reduce_directly(threads, c, source, algorithm == Algorithm::linear);
  }
}

template <class Threads>
SHMEMLAB_ONE_COPY void broadcast_across_nodes(Threads threads, const Collective& c,
                                              std::size_t bytes) {
  const Branching branching{threads.tuning().radix, true};
  broadcast_eagerly(
      threads, c, bytes,
      make_tree(nodes_of(threads, c.group), branching, branching, c.root, c.group.rank));
}

/// Takes a collective of at least one element that goes eagerly, and returns false for any other.
/// `bytes` is its own.
template <class Threads>
SHMEMLAB_HOST_DEVICE bool run_if_short(const Threads& threads, const Collective& c,
                                       std::size_t bytes) {
  if (!goes_eagerly(c, bytes, threads.tuning())) return false;
  if (c.kind == CollectiveKind::reduce) {
    EagerReduction<Threads>(threads, c, bytes).run();
  } else if (c.kind != CollectiveKind::broadcast) {
    exchange_eagerly(threads, c, bytes);
  } else if (nodes_of(threads, c.group).count() == 1) {
    broadcast_eagerly(
        threads, c, bytes,
        Vertex({threads.tuning().radix, true}, c.group.members.size, c.root, c.group.rank));
  } else {
    broadcast_across_nodes(threads, Collective(c), bytes);
  }
  return true;
}

}  // namespace shmemlab::algorithms
