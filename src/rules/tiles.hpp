// The rules of transfers and collectives on tiles.
#pragma once

#include "src/rules/collectives.hpp"
#include "src/rules/one_sided.hpp"
#include "src/rules/tile.hpp"

namespace shmemlab::rules {

template <class AnyCall>
SHMEMLAB_HOST_DEVICE void move_tile(const AnyCall& call, Scope scope, ContextHandle context,
                                    const Tile& tile, int target, Direction direction) {
  for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
    transfer(call, {scope, direction, Completion::blocking, context, target, dest, source, shape});
  });
  if (tile.elements() == 0) Side<AnyCall>::threads(scope).converge();
}

/// One member's part in a collective: it reads the others' tiles between two syncs.
template <class AnySide>
class TileExchange {
 public:
  /// `opening` has the kind, and what else the members must agree on.
  SHMEMLAB_HOST_DEVICE TileExchange(const AnySide& side, Scope scope, TeamHandle team,
                                    const Tile& tile, const Collective& opening)
      : side_(side), scope_(scope), team_(team), tile_(tile), opening_(opening) {
    opening_.group = side.group(team);
    opening_.arguments = {static_cast<std::int64_t>(tile.elements()),
                          static_cast<std::int64_t>(tile.element_bytes)};
    if constexpr (AnySide::checks_in_full) {
      for_each_shape(tile, [&](void* /*dest*/, const void* source, const Shape& shape) {
        static_cast<void>(place_of(source, shape));
      });
    }
    checked_root(side, opening_.group, opening_.root);
  }

  /// The members' tiles follow each other along the first axis of dest.
  SHMEMLAB_HOST_DEVICE void allgather() const {
    run([&] {
      for (int member = 0; member < opening_.group.members.size; ++member)
        fetch(tile_.part_of(member), member);
    });
  }

  /// The root's dest is not written.
  SHMEMLAB_HOST_DEVICE void broadcast() const {
    run([&] {
      if (!is_root()) fetch(tile_, opening_.root);
    });
  }

  /// Only the root's dest is written.
  SHMEMLAB_HOST_DEVICE void reduce() const {
    run([&] {
      if (is_root()) fold();
    });
  }

 private:
  template <class Reads>
  SHMEMLAB_HOST_DEVICE void run(const Reads& reads) const {
    run_recorded(side_, scope_, opening_, team_, [&] {
      side_.open_tiles(scope_, opening_);
      reads();
      side_.close_tiles(scope_, opening_.group);
    });
  }

  SHMEMLAB_HOST_DEVICE void fetch(const Tile& tile, int member) const {
    for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
      check_dest(dest, shape);
      side_.read_tile(scope_, dest, {opening_.group.pe(member), place_of(source, shape)}, shape);
    });
  }

  SHMEMLAB_HOST_DEVICE void fold() const {
    if constexpr (AnySide::checks_in_full) {
      for_each_shape(tile_, [&](void* dest, const void* /*source*/, const Shape& shape) {
        check_dest(dest, shape);
      });
    }
    fold_tile(side_.threads(scope_), tile_, opening_.group.members.size, opening_.type, opening_.op,
              [&](void* into, const void* source, std::size_t bytes, int member) {
                const Shape shape{.block_bytes = bytes, .element_bytes = tile_.alignment};
                side_.read_piece(into, {opening_.group.pe(member), place_of(source, shape)}, shape);
              });
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool is_root() const {
    return opening_.group.rank == opening_.root;
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Symmetric place_of(const void* source,
                                                        const Shape& shape) const {
    return side_.locate({"src"sv, source, shape.source_extent()}, false);
  }
  SHMEMLAB_HOST_DEVICE void check_dest(void* dest, const Shape& shape) const {
    side_.check_local({"dst"sv, dest, shape.dest_extent(), 1, true});
  }

  const AnySide& side_;
  Scope scope_;
  TeamHandle team_;
  const Tile& tile_;
  Collective opening_;
};

}  // namespace shmemlab::rules
