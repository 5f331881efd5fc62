#include "src/core/tile.hpp"

#include "src/collectives/host_crew.hpp"
#include "src/core/collectives.hpp"
#include "src/core/one_sided.hpp"
#include "src/core/team.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab {
namespace {

/// One member's part in a collective: it reads the others' tiles between two meetings.
class TileExchange {
 public:
  TileExchange(const Call& call, TeamHandle team, CollectiveKind kind, const Tile& tile)
      : call_(call), pe_(initialized_pe(call)), team_(team) {
    opening.kind = kind;
    opening.group = group_of(pe_, call, team);
    opening.arguments = {static_cast<std::int64_t>(tile.elements()),
                         static_cast<std::int64_t>(tile.element_bytes)};
    for_each_shape(tile, [&](void*, const void* source, const Shape& shape) {
      static_cast<void>(place_of(source, shape));
    });
  }

  void run(FunctionRef<void()> transfers) const {
    const Recording recording(pe_, call_, [&] { return entry_of(pe_, opening, team_); });
    run_checked(pe_, call_, opening);
    transfers();
    run_checked(pe_, call_, {.group = opening.group});
  }

  void fetch(const Tile& tile, int member) const {
    for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
      check_dest(dest, shape);
      read(dest, source, shape, member);
    });
  }

  void fold(const Tile& tile) const {
    for_each_shape(tile,
                   [&](void* dest, const void*, const Shape& shape) { check_dest(dest, shape); });
    fold_tile(algorithms::HostCrew(pe_, call_), tile, opening.group.members.size, opening.type,
              opening.op, [&](void* into, const void* source, std::size_t bytes, int member) {
                read(into, source, {.block_bytes = bytes, .element_bytes = tile.alignment}, member);
              });
  }

  Collective opening;

 private:
  void read(void* dest, const void* source, const Shape& shape, int member) const {
    pe_.own_transport(call_).get(dest, {opening.group.pe(member), place_of(source, shape)}, shape,
                                 Completion::blocking);
  }

  [[nodiscard]] Symmetric place_of(const void* source, const Shape& shape) const {
    return locate(pe_, call_, {"src", source, shape.source_extent()});
  }

  void check_dest(void* dest, const Shape& shape) const {
    check_local(pe_, call_, {"dst", dest, shape.dest_extent(), 1, true});
  }

  const Call& call_;
  Pe& pe_;
  TeamHandle team_;
};

}  // namespace

void move_tile(const Call& call, ContextHandle context, const Tile& tile, int target,
               Direction direction) {
  for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
    (direction == Direction::put ? put_blocks : get_blocks)(call, context, dest, source, shape,
                                                            target);
  });
}

void allgather_tile(const Call& call, TeamHandle team, const Tile& tile) {
  const TileExchange exchange(call, team, CollectiveKind::tile_allgather, tile);
  exchange.run([&] {
    for (int member = 0; member < exchange.opening.group.members.size; ++member) {
      exchange.fetch(tile.part_of(member), member);
    }
  });
}

void broadcast_tile(const Call& call, TeamHandle team, const Tile& tile, int root) {
  TileExchange exchange(call, team, CollectiveKind::tile_broadcast, tile);
  exchange.opening.root = checked_root(call, exchange.opening.group, root);
  exchange.run([&] {
    if (exchange.opening.group.rank != root) exchange.fetch(tile, root);
  });
}

void reduce_tile(const Call& call, TeamHandle team, const Tile& tile, Scalar type, ReduceOp op,
                 int root) {
  TileExchange exchange(call, team, CollectiveKind::tile_reduce, tile);
  const Group& group = exchange.opening.group;
  exchange.opening.root = checked_root(call, group, root);
  exchange.opening.type = type;
  exchange.opening.op = op;
  exchange.run([&] {
    if (group.rank == root) exchange.fold(tile);
  });
}

}  // namespace shmemlab
