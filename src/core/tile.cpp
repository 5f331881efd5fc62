#include "src/core/tile.hpp"

#include <algorithm>
#include <span>

#include "src/core/collectives.hpp"
#include "src/core/one_sided.hpp"
#include "src/core/symmetric.hpp"
#include "src/core/team.hpp"

namespace shmemlab {
namespace {

using Axis = Tile::Axis;
using Mover = FunctionRef<void(void* dest, const void* source, const Shape& shape)>;

/// Moves into the shape the axes that it can express, and returns it.
Shape absorb(std::vector<Axis>& axes, const Tile& tile) {
  Shape shape{.block_bytes = tile.element_bytes, .element_bytes = tile.alignment};
  std::erase_if(axes, [](const Axis& axis) { return axis.count == 1; });
  const auto continues_block = [&](const Axis& axis) {
    return axis.dest_stride == axis.source_stride &&
           static_cast<std::size_t>(axis.dest_stride) == shape.block_bytes;
  };
  for (auto next = axes.end();
       (next = std::ranges::find_if(axes, continues_block)) != axes.end();) {
    shape.block_bytes = saturating_multiply(shape.block_bytes, next->count);
    axes.erase(next);
  }
  if (!axes.empty() && axes.back().dest_stride >= 0 && axes.back().source_stride >= 0) {
    shape.blocks = axes.back().count;
    shape.dest_stride = static_cast<std::size_t>(axes.back().dest_stride);
    shape.source_stride = static_cast<std::size_t>(axes.back().source_stride);
    axes.pop_back();
  }
  return shape;
}

void repeat(std::span<const Axis> axes, std::byte* dest, const std::byte* source,
            const Shape& shape, Mover move) {
  if (axes.empty()) return move(dest, source, shape);
  const Axis& axis = axes.front();
  for (std::ptrdiff_t index = 0; static_cast<std::size_t>(index) < axis.count; ++index) {
    repeat(axes.subspan(1), dest + (index * axis.dest_stride),
           source + (index * axis.source_stride), shape, move);
  }
}

/// Covers the tile with as few shapes as its strides allow.
void for_each_shape(const Tile& tile, Mover move) {
  if (tile.elements() == 0) return;
  std::vector<Axis> axes = tile.axes;
  const Shape shape = absorb(axes, tile);
  repeat(axes, byte_at(tile.dest, 0), byte_at(tile.source, 0), shape, move);
}

/// The tile with one side's strides replaced by those of a dense array.
Tile densely(Tile tile, std::ptrdiff_t Axis::* stride) {
  std::size_t bytes = tile.element_bytes;
  for (std::size_t axis = tile.axes.size(); axis-- > 0; bytes *= tile.axes[axis].count) {
    tile.axes[axis].*stride = static_cast<std::ptrdiff_t>(bytes);
  }
  return tile;
}

/// One member's part in a collective: it reads the others' tiles between two meetings.
class TileExchange {
 public:
  TileExchange(const Call& call, TeamHandle team, CollectiveKind kind, const Tile& tile)
      : call_(call), pe_(initialized_pe(call)) {
    opening.kind = kind;
    opening.group = group_of(pe_, call, team);
    opening.arguments = {static_cast<std::int64_t>(tile.elements()),
                         static_cast<std::int64_t>(tile.element_bytes)};
    for_each_shape(tile, [&](void*, const void* source, const Shape& shape) {
      static_cast<void>(place_of(source, shape));
    });
  }

  void run(FunctionRef<void()> transfers) const {
    run_checked(pe_, call_, opening);
    transfers();
    run_checked(pe_, call_, {.group = opening.group});
  }

  void fetch(const Tile& tile, int member) const {
    for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
      check_dest(dest, shape);
      pe_.own_transport(call_).get(dest, {opening.group.pe(member), place_of(source, shape)}, shape,
                                   Completion::blocking);
    });
  }

  /// A copy within the caller's own memory.
  void store(const Tile& tile) const {
    for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
      check_dest(dest, shape);
      for (std::size_t block = 0; block < shape.blocks; ++block) {
        std::copy_n(byte_at(source, block * shape.source_stride), shape.block_bytes,
                    byte_at(dest, block * shape.dest_stride));
      }
    });
  }

  Collective opening;

 private:
  [[nodiscard]] Symmetric place_of(const void* source, const Shape& shape) const {
    return locate(pe_, call_, {"src", source, shape.extent(shape.source_stride)});
  }

  void check_dest(void* dest, const Shape& shape) const {
    check_local(pe_, call_, {"dst", dest, shape.extent(shape.dest_stride), 1, true});
  }

  const Call& call_;
  Pe& pe_;
};

}  // namespace

std::size_t Tile::elements() const {
  std::size_t product = 1;
  for (const Axis& axis : axes) product = saturating_multiply(product, axis.count);
  return product;
}

void put_tile(const Call& call, ContextHandle context, const Tile& tile, int target) {
  for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
    put_blocks(call, context, dest, source, shape, target);
  });
}

void get_tile(const Call& call, ContextHandle context, const Tile& tile, int target) {
  for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
    get_blocks(call, context, dest, source, shape, target);
  });
}

void allgather_tile(const Call& call, TeamHandle team, const Tile& tile) {
  const TileExchange exchange(call, team, CollectiveKind::tile_allgather, tile);
  const Axis& first = tile.axes.front();
  const std::ptrdiff_t step = static_cast<std::ptrdiff_t>(first.count) * first.dest_stride;
  exchange.run([&] {
    Tile part = tile;
    for (int member = 0; member < exchange.opening.group.members.size; ++member) {
      part.dest = byte_at(tile.dest, 0) + (member * step);
      exchange.fetch(part, member);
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
    if (group.rank != root) return;
    std::vector<std::byte> folded(saturating_multiply(tile.elements(), tile.element_bytes));
    std::vector<std::byte> next(folded.size());
    Tile inward = densely(tile, &Axis::dest_stride);
    for (int member = 0; member < group.members.size; ++member) {
      inward.dest = (member == 0 ? folded : next).data();
      exchange.fetch(inward, member);
      if (member != 0) combine(op, type, folded.data(), next.data(), tile.elements());
    }
    Tile outward = densely(tile, &Axis::source_stride);
    outward.source = folded.data();
    exchange.store(outward);
  });
}

}  // namespace shmemlab
