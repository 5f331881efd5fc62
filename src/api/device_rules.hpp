// Defines the calls of device_calls.hpp, for any Side.
#pragma once

#include "src/api/device_calls.hpp"
#include "src/rules/instances.hpp"
#include "src/rules/tiles.hpp"

namespace shmemlab::roc {

using rules::argument;

/// `action` is given the side, the scope of the threads that run it, and the tile. A group's call
/// ends in a barrier.
template <class AnyCall, class Action>
SHMEMLAB_HOST_DEVICE int on_tile(const AnyCall& call, const Party& party, const erased_tile& erased,
                                 Argument peer, const Action& action) {
  std::uint64_t layout = 0;
  for (int index = 0; index < erased.rank; ++index) {
    const erased_tile::Axis& axis = erased.axes[index];
    layout = hash_of(layout, axis.start, axis.boundary, axis.dest_stride, axis.source_stride);
  }
  Side<AnyCall>::jointly(call, party.scope, Rendezvous::exit,
                         {argument("ctx", party.context), argument("team", party.members.team),
                          argument("dst", erased.dest), argument("src", erased.source),
                          argument("coordinates and strides (a hash)", layout), peer},
                         [&](Scope scope) {
                           const Side<AnyCall> side(call);
                           static_cast<void>(side.context(party.context));
                           return action(side, scope, checked_tile(call, erased)), 0;
                         });
  return rocshmem::ROCSHMEM_SUCCESS;
}

// It waits for the whole group, so that a context which the group has just destroyed is free again.
SHMEMLAB_RULE int new_group_context(const AnyCall& call, TeamHandle team, rocshmem_ctx_t* context) {
  using AnySide = Side<AnyCall>;
  rocshmem_ctx_t& result = output(call, context, "ctx");
  const ContextHandle created{AnySide::jointly(
      call, Scope::group, Rendezvous::entry, {argument("team", team)}, [&](Scope scope) {
        const auto threads = AnySide::threads(scope);
        threads.converge();
        const std::uint64_t made = threads.share(
            threads.rank() == 0 ? static_cast<std::uint64_t>(create_context(call, team, false))
                                : 0);
        if (threads.rank() == 0) result = public_context(ContextHandle{made}, team);
        threads.converge();
        return made;
      })};
  if (created == ContextHandle::invalid) return -1;
  if constexpr (AnySide::checks_in_full) {
    if (handle(result) != created) {
      warn_unportable(call,
                      "rocSHMEM fills in the context for one thread only; declare it __shared__");
      result = public_context(created, team);
    }
  } else if (AnySide::has_own_copy(context)) {
    result = public_context(created, team);
  }
  return rocshmem::ROCSHMEM_SUCCESS;
}

SHMEMLAB_RULE void destroy_group_context(const AnyCall& call, rocshmem_ctx_t context) {
  Side<AnyCall>::jointly(
      call, Scope::group, Rendezvous::last, {argument("ctx", handle(context))},
      [&](Scope scope) { return rules::destroy_context(call, scope, handle(context)), 0; });
}

SHMEMLAB_RULE void system_fence(const AnyCall& call, ContextHandle context) {
  context_team(call, context);
  Side<AnyCall>::system_fence();
}

SHMEMLAB_RULE int tile_transfer(const AnyCall& call, Scope scope, ContextHandle context,
                                const erased_tile& erased, int target, Direction direction) {
  return on_tile(call, {scope, context}, erased, argument("pe", target),
                 [&](const Side<AnyCall>& /*side*/, Scope acting, const Tile& tile) {
                   rules::move_tile(call, acting, context, tile, target, direction);
                 });
}

SHMEMLAB_RULE int tile_allgather(const AnyCall& call, const Party& party,
                                 const erased_tile& erased) {
  return on_tile(call, party, erased, {},
                 [&](const Side<AnyCall>& side, Scope scope, const Tile& tile) {
                   const Collective opening{.kind = CollectiveKind::tile_allgather};
                   rules::TileExchange(side, scope, party.members.team, tile, opening).allgather();
                 });
}

SHMEMLAB_RULE int tile_broadcast(const AnyCall& call, const Party& party, const erased_tile& erased,
                                 int root) {
  return on_tile(call, party, erased, argument("pe_root", root),
                 [&](const Side<AnyCall>& side, Scope scope, const Tile& tile) {
                   const Collective opening{.kind = CollectiveKind::tile_broadcast, .root = root};
                   rules::TileExchange(side, scope, party.members.team, tile, opening).broadcast();
                 });
}

SHMEMLAB_RULE int tile_reduce(const AnyCall& call, const Party& party, const erased_tile& erased,
                              ReduceOp op, int root) {
  const Collective opening{.kind = CollectiveKind::tile_reduce,
                           .type = element_type(call, erased),
                           .op = op,
                           .root = root};
  return on_tile(call, party, erased, argument("root", root),
                 [&](const Side<AnyCall>& side, Scope scope, const Tile& tile) {
                   rules::TileExchange(side, scope, party.members.team, tile, opening).reduce();
                 });
}

SHMEMLAB_RULE int tile_wait(const AnyCall& call, ContextHandle context, TeamHandle team) {
  const Side<AnyCall> side(call);
  static_cast<void>(side.context(context));
  static_cast<void>(side.group(team));
  return rocshmem::ROCSHMEM_SUCCESS;
}

}  // namespace shmemlab::roc

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SHMEMLAB_INSTANTIATE_DEVICE_CALLS(C) \
  SHMEMLAB_INSTANCE int new_group_context(const C&, TeamHandle, rocshmem_ctx_t*); \
  SHMEMLAB_INSTANCE void destroy_group_context(const C&, rocshmem_ctx_t); \
  SHMEMLAB_INSTANCE void system_fence(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE int tile_transfer(const C&, Scope, ContextHandle, const erased_tile&, int, \
                                      Direction); \
  SHMEMLAB_INSTANCE int tile_allgather(const C&, const Party&, const erased_tile&); \
  SHMEMLAB_INSTANCE int tile_broadcast(const C&, const Party&, const erased_tile&, int); \
  SHMEMLAB_INSTANCE int tile_reduce(const C&, const Party&, const erased_tile&, ReduceOp, int); \
  SHMEMLAB_INSTANCE int tile_wait(const C&, ContextHandle, TeamHandle);
// NOLINTEND(bugprone-macro-parentheses)
