// The algorithms whose members reach into each other's buffers between syncs. The first sync says
// that every buffer is ready, and the last that nobody uses it any more.
#pragma once

#include "src/collectives/eager.hpp"
#include "src/collectives/fold.hpp"

namespace shmemlab::algorithms {

/// Bytes of a buffer.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  /// The part for the caller's place in the ring. Parts share no element, and no cache line.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr ByteRange slice(Ring ring) const {
    const std::size_t each =
        align_up(((end - begin) / static_cast<unsigned>(ring.pes.size)) + 1, 64);
    const std::size_t first = at_most(begin + (each * static_cast<unsigned>(ring.position)), end);
    return {first, at_most(first + each, end)};
  }
};

/// Puts a block to each member that is `nearest` or more places on. The block for place p is
/// `source_step * p` bytes into `source`. Each member begins with another target, so that no one
/// takes all the traffic at once.
template <class Threads>
SHMEMLAB_HOST_DEVICE void put_to_ring(const Threads& threads, Ring ring, int nearest,
                                      Symmetric dest, const void* source, std::size_t source_step,
                                      Shape shape) {
  if (shape.block_bytes == 0) return;
  const auto put = [&](const Threads& some, int turn) {
    const int to = ring.ahead(ring.pes.size - 1 - turn);
    some.put({ring.at(to), dest}, byte_at(source, static_cast<unsigned>(to) * source_step), shape);
  };
  const int targets = ring.pes.size - nearest;
  if constexpr (Threads::are_many) {
    threads.share_out(targets, are_near(threads, ring.pes), put);
  } else {
    for (int turn = 0; turn < targets; ++turn) put(threads, turn);
  }
}

/// Hands a range of the caller's dest to the others.
template <class Threads>
SHMEMLAB_HOST_DEVICE void spread(const Threads& threads, const Collective& c, Ring ring,
                                 ByteRange part) {
  put_to_ring(threads, ring, 1, c.dest.at + part.begin, byte_at(c.dest.local, part.begin), 0,
              {.block_bytes = part.end - part.begin, .element_bytes = size_of(c.type)});
}

/// fold_ring() for near members, in one pass and with no barrier.
template <class Threads>
SHMEMLAB_HOST_DEVICE void fold_near(const Threads& threads, const Collective& c, Ring ring,
                                    Symmetric source, ByteRange part, bool spreads) {
  const Triplet caller{ring.pes.member(ring.position), 1, 1};
  threads.fold_near(c.op, c.type, spreads ? ring.pes : caller, c.dest.at + part.begin, ring.pes,
                    source + part.begin, part.end - part.begin);
}

/// Folds a range of the members' sources into the caller's dest, in the ring's order. A piece is
/// spread while it is still in the cache.
template <class Threads>
SHMEMLAB_ONE_COPY void fold_ring(Threads threads, const Collective& c, Ring ring, Symmetric source,
                                 ByteRange part, bool spreads) {
  if constexpr (Threads::are_many) {
    if (are_near(threads, ring.pes)) {
      fold_near(threads, c, ring, source, part, spreads);
      return threads.converge();
    }
  }
  SHMEMLAB_ROLLED
  for (std::size_t offset = part.begin; offset < part.end; offset += piece_bytes) {
    const std::size_t bytes = at_most(part.end - offset, piece_bytes);
    Fold<Threads> fold(threads, c, bytes);
    SHMEMLAB_ROLLED
    for (int place = 0; place < ring.pes.size; ++place) fold.add({ring.at(place), source + offset});
    fold.finish(own(c.group, c.dest.at + offset));
    if (spreads) spread(threads, c, ring, {offset, offset + bytes});
  }
}

/// Each member folds one slice and spreads it: a reduce-scatter and a collect in one step each. So
/// all get the same bits, and in place no element is written before it has been read. With
/// `one_folder`, rank 0's slice is the whole.
template <class Threads>
SHMEMLAB_HOST_DEVICE void reduce_directly(const Threads& threads, const Collective& c,
                                          Symmetric source, bool one_folder) {
  const Ring ring = whole(c.group);
  const ByteRange all{0, one_folder && ring.position != 0 ? 0 : c.bytes()};
  sync(threads, c.group);
  fold_ring(threads, c, ring, source, one_folder ? all : all.slice(ring), true);
  sync(threads, c.group, true);
}

/// In a grid: each node scatters its own reduction among its members, so each rail reduces only one
/// slice, by `along_rail(rail, slice)`, and all rails cross the network side by side.
template <class Threads, class AlongRail>
SHMEMLAB_HOST_DEVICE void reduce_on_grid(const Threads& threads, const Collective& c,
                                         Symmetric source, const AlongRail& along_rail) {
  const Nodes nodes = nodes_of(threads, c.group);
  const Ring row = nodes.row(c.group.rank);
  const ByteRange slice = ByteRange{0, c.bytes()}.slice(row);
  sync(threads, c.group);
  fold_ring(threads, c, row, source, slice, false);
  along_rail(nodes.rail(c.group.rank), slice);
  spread(threads, c, row, slice);
  sync(threads, c.group, true);
}

template <class Threads>
SHMEMLAB_HOST_DEVICE void reduce_in_two_levels(const Threads& threads, const Collective& c,
                                               Symmetric source) {
  reduce_on_grid(threads, c, source, [&](Ring rail, ByteRange slice) {
    sync(threads, c.group);
    fold_ring(threads, c, rail, c.dest.at, slice.slice(rail), true);
    sync(threads, c.group, true);
  });
}

template <class Threads>
SHMEMLAB_HOST_DEVICE void reduce_scatter(const Threads& threads, const Collective& c) {
  sync(threads, c.group);
  fold_ring(threads, c, whole(c.group),
            c.source.at + (static_cast<unsigned>(c.group.rank) * c.bytes()), {0, c.bytes()}, false);
  sync(threads, c.group);
}

/// The members read a symmetric source side by side. Only its owner can read any other.
template <class Threads>
SHMEMLAB_HOST_DEVICE void copy_from_root(const Threads& threads, const Collective& c) {
  if (c.source.at.segment != Segment::none) {
    if (writes_dest(c))
      threads.get(c.dest.local, {c.group.pe(c.root), c.source.at}, c.block(), Completion::nbi);
  } else if (c.group.rank == c.root) {
    put_to_ring(threads, whole(c.group), writes_dest(c) ? 0 : 1, c.dest.at, c.source.local, 0,
                c.block());
  }
}

/// The blocks of an all-to-all or an fcollect, for the members of `ring`.
template <class Threads>
SHMEMLAB_HOST_DEVICE void put_blocks(const Threads& threads, const Collective& c, Ring ring) {
  const std::size_t bytes = c.bytes();
  put_to_ring(
      threads, ring, 0, c.dest.at + (static_cast<unsigned>(c.group.rank) * bytes * c.dest.stride),
      c.source.local, c.kind == CollectiveKind::alltoall ? bytes * c.source.stride : 0, c.block());
}

/// All that a linear broadcast, or a direct all-to-all, fcollect or reduction, does between its two
/// syncs. A reduction's members are near, and its source is symmetric. Among near members it has no
/// barrier, so any number of blocks can share it.
template <class Threads>
SHMEMLAB_HOST_DEVICE void move_directly(const Threads& threads, const Collective& c) {
  const Ring ring = whole(c.group);
  if (c.kind == CollectiveKind::broadcast) return copy_from_root(threads, c);
  if (c.kind != CollectiveKind::reduce) return put_blocks(threads, c, ring);
  if constexpr (Threads::are_many)
    fold_near(threads, c, ring, c.source.at, ByteRange{0, c.bytes()}.slice(ring), true);
}

/// In a grid: a block crosses into each node once, and the member that it comes to spreads it.
template <class Threads>
SHMEMLAB_HOST_DEVICE void collect_in_two_levels(const Threads& threads, const Collective& c) {
  const Nodes nodes = nodes_of(threads, c.group);
  const std::size_t bytes = c.bytes();
  sync(threads, c.group);
  put_blocks(threads, c, nodes.rail(c.group.rank));
  sync(threads, c.group, true);
  const Ring row = nodes.row(c.group.rank);
  const std::size_t first = static_cast<unsigned>(row.position) * bytes;
  const std::size_t stride = static_cast<unsigned>(row.pes.size) * bytes;
  put_to_ring(threads, row, 1, c.dest.at + first, byte_at(c.dest.local, first), 0,
              {bytes, static_cast<unsigned>(nodes.count()), stride, stride, size_of(c.type)});
  sync(threads, c.group, true);
}

/// In step s each member publishes where it wants the block of the member s behind.
template <class Threads>
SHMEMLAB_HOST_DEVICE void alltoallv(const Threads& threads, const Collective& c) {
  const auto announce = [&](Symmetric place) {
    publish(threads, c.group, SyncWord::first_notice, static_cast<std::uint64_t>(place.segment));
    publish(threads, c.group, SyncWord::second_notice, place.offset);
  };
  const Ring ring = whole(c.group);
  const std::size_t element = size_of(c.type);
  SHMEMLAB_ROLLED
  for (int step = 0; step < ring.pes.size; ++step) {
    announce(c.dest.at + (c.dest.blocks->offsets[ring.behind(step)] * element));
    sync(threads, c.group);
    const int to = ring.ahead(step);
    if (const std::size_t count = c.source.blocks->counts[to]; count != 0) {
      const Symmetric dest{
          static_cast<Segment>(published(threads, c.group, SyncWord::first_notice, to)),
          published(threads, c.group, SyncWord::second_notice, to)};
      if (dest.segment != Segment::none) {
        threads.put({c.group.pe(to), dest},
                    byte_at(c.source.local, c.source.blocks->offsets[to] * element),
                    {count * element});
      }
    }
    sync(threads, c.group, true);
  }
  announce({Segment{}, 0});
}

}  // namespace shmemlab::algorithms
