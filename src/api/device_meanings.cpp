#include "src/api/device_meanings.hpp"

namespace shmemlab::roc {
namespace {

using namespace rocshmem;

Tile checked_tile(const Call& call, const erased_tile& erased) {
  Tile tile{erased.dest, erased.source, erased.element_bytes, erased.alignment};
  const auto in_bytes = [&](std::ptrdiff_t elements, std::ptrdiff_t times = 1) {
    return static_cast<std::uintptr_t>(elements) * static_cast<std::uintptr_t>(times) *
           erased.element_bytes;
  };
  std::uintptr_t dest = address_of(erased.dest);
  std::uintptr_t source = address_of(erased.source);
  for (const erased_tile::Axis& axis :
       std::span(erased.axes, static_cast<std::size_t>(erased.rank))) {
    if (axis.start < 0 || axis.boundary < axis.start) {
      fatal_misuse(call, Rule::bad_argument, "axis {} of the tile runs from {} to {}",
                   tile.axes.size(), axis.start, axis.boundary);
    }
    dest += in_bytes(axis.dest_stride, axis.start);
    source += in_bytes(axis.source_stride, axis.start);
    tile.axes.push_back({static_cast<std::size_t>(axis.boundary - axis.start),
                         static_cast<std::ptrdiff_t>(in_bytes(axis.dest_stride)),
                         static_cast<std::ptrdiff_t>(in_bytes(axis.source_stride))});
  }
  tile.dest = reinterpret_cast<void*>(dest);
  tile.source = reinterpret_cast<const void*>(source);
  return tile;
}

Scalar element_type(const Call& call, const erased_tile& erased) {
  const auto width = static_cast<std::size_t>(std::countr_zero(erased.element_bytes));
  constexpr std::array signed_types{Scalar::int8, Scalar::int16, Scalar::int32, Scalar::int64};
  constexpr std::array unsigned_types{Scalar::uint8, Scalar::uint16, Scalar::uint32,
                                      Scalar::uint64};
  switch (width < signed_types.size() ? erased.kind : erased_tile::other) {
    case erased_tile::signed_integer: return signed_types.at(width);
    case erased_tile::unsigned_integer: return unsigned_types.at(width);
    case erased_tile::floating:
      return erased.element_bytes == sizeof(float) ? Scalar::float32 : Scalar::float64;
    case erased_tile::half: return Scalar::float16;
    case erased_tile::bfloat16: return Scalar::bfloat16;
    case erased_tile::other: break;
  }
  fatal_misuse(call, Rule::bad_argument, "the tile's elements are not numbers of up to 8 bytes");
}

/// Has one thread of the scope act on the tile. A group's call ends in a barrier.
int on_tile(const Call& call, const Party& party, const erased_tile& erased, Argument peer,
            FunctionRef<void(const Tile&)> action) {
  std::uint64_t layout = 0;
  for (const auto& axis : std::span(erased.axes, static_cast<std::size_t>(erased.rank))) {
    layout = hash_of(layout, axis.start, axis.boundary, axis.dest_stride, axis.source_stride);
  }
  jointly(call, party.scope, Rendezvous::exit,
          {argument("ctx", party.context),
           argument("team", std::get<TeamHandle>(party.members)),
           argument("dst", erased.dest),
           argument("src", erased.source),
           {"coordinates and strides (a hash)", layout},
           peer},
          [&] {
            usable_context(initialized_pe(call), call, party.context);
            return action(checked_tile(call, erased)), 0;
          });
  return ROCSHMEM_SUCCESS;
}

TeamHandle team_of(const Party& party) { return std::get<TeamHandle>(party.members); }

}  // namespace

// It waits for the whole group, so that a context which the group has just destroyed is free again.
int new_group_context(const Call& call, TeamHandle team, rocshmem_ctx_t* context) {
  rocshmem_ctx_t& result = output(call, context, "ctx");
  const auto created =
      ContextHandle{jointly(call, Scope::group, Rendezvous::entry, {argument("team", team)}, [&] {
        result = public_context(create_context(call, team, false), team);
        return static_cast<std::uint64_t>(handle(result));
      })};
  if (created == ContextHandle::invalid) return -1;
  if (handle(result) != created) {
    warn_unportable(call,
                    "rocSHMEM fills in the context for one thread only; declare it __shared__");
    result = public_context(created, team);
  }
  return ROCSHMEM_SUCCESS;
}

void destroy_group_context(const Call& call, rocshmem_ctx_t context) {
  jointly(call, Scope::group, Rendezvous::last, {argument("ctx", handle(context))},
          [&] { return destroy_context(call, handle(context)), 0; });
}

int tile_transfer(const Call& call, Scope scope, ContextHandle context, const erased_tile& erased,
                  int target, TileTransfer& transfer) {
  return on_tile(call, {scope, context}, erased, argument("pe", target),
                 [&](const Tile& tile) { transfer(call, context, tile, target); });
}

int tile_allgather(const Call& call, const Party& party, const erased_tile& erased) {
  return on_tile(call, party, erased, {},
                 [&](const Tile& tile) { allgather_tile(call, team_of(party), tile); });
}

int tile_broadcast(const Call& call, const Party& party, const erased_tile& erased, int root) {
  return on_tile(call, party, erased, argument("pe_root", root),
                 [&](const Tile& tile) { broadcast_tile(call, team_of(party), tile, root); });
}

int tile_reduce(const Call& call, const Party& party, const erased_tile& erased, ReduceOp op,
                int root) {
  const Scalar type = element_type(call, erased);
  return on_tile(call, party, erased, argument("root", root), [&](const Tile& tile) {
    reduce_tile(call, team_of(party), tile, type, op, root);
  });
}

int tile_wait(const Call& call, ContextHandle context, TeamHandle team) {
  Pe& pe = initialized_pe(call);
  usable_context(pe, call, context);
  group_of(pe, call, team);
  return ROCSHMEM_SUCCESS;
}

}  // namespace shmemlab::roc
