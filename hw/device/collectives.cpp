#include "hw/device/meanings.hpp"
#include "hw/device/recording.hpp"
#include "hw/device/team_crew.hpp"
#include "src/collectives/algorithms.hpp"

namespace shmemlab::device {
namespace {

SHMEMLAB_KERNEL_CODE Group group_of(const Call& call, const Party& party) {
  initialized_pe(call);
  team_of(call, party.context);
  if (!party.members.is_set) {
    const Team team = live_team(call, party.members.team);
    // The algorithms only ask of the id whether it is a team's.
    return {TeamId::world,
            team.members,
            team.rank,
            {Segment::device_scratch, algorithms::scratch_offset(slot_of(team.handle))}};
  }
  const ActiveSet& set = party.members.set;
  const Triplet members = active_set_members(call, set.start, set.log_stride, set.size, state.size);
  const int rank = members.rank_of(state.me);
  if (rank == no_pe) fatal_misuse(call, Rule::bad_pe, "the caller is not in the active set");
  return {TeamId::active_set, members, rank,
          locate(call, "pSync", set.sync, sync_words * sizeof(long), true)};
}

SHMEMLAB_KERNEL_CODE void check_root(const Call& call, const Group& group, int root) {
  if (!group.members.has_rank(root)) {
    fatal_misuse(call, Rule::bad_pe, "the root is {}, but the team has ranks 0 to {}", root,
                 group.members.size - 1);
  }
}

/// `dest_count` and `source_count` are the buffers' lengths in elements.
SHMEMLAB_KERNEL_CODE void add_buffers(const Call& call, Collective& c, const Operands& operands,
                                      std::size_t element, std::size_t dest_count,
                                      std::size_t source_count) {
  c.type = operands.type;
  c.count = operands.count;
  c.dest.local = operands.dest;
  c.source.local = const_cast<void*>(operands.source);
  if (dest_count != 0)
    c.dest.at = locate(call, "dest", operands.dest, saturating_multiply(dest_count, element), true);
  c.source.at = find_symmetric(operands.source, saturating_multiply(source_count, element), false);
  if (!algorithms::can_run(c))
    fatal_misuse(call, Rule::private_buffer, "source is not in the symmetric heap");
}

/// `completed` is the context of a barrier.
template <class Sync>
[[gnu::always_inline]] SHMEMLAB_KERNEL_CODE inline int meet(const Call& call, const Party& party,
                                                            ContextHandle completed,
                                                            const Sync& sync) {
  const Group group = group_of(call, party);
  recording::CallNumber number{};
  if (is_traced())
    number = recording::begin_sync(call, party.scope, group, party.members.team, completed);
  sync(group);
  if (is_traced()) recording::end_sync(number, party.scope);
  return 0;
}

/// A data collective with one count, as the caller's registers can hold it.
struct Exchange {
  Call call;
  Group group;
  Operands operands;
  Scope scope;
  CollectiveKind kind;
  ReduceOp op;
  unsigned element;
  int root;

  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::size_t bytes() const { return operands.count * element; }

  /// `its_kind` is `kind`, which the compiler can then leave the other kinds out for.
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Collective checked(CollectiveKind its_kind) const {
    using Kind = CollectiveKind;
    Collective c{.kind = its_kind, .group = group, .op = op, .root = root, .writes_root = false};
    const std::size_t all =
        saturating_multiply(operands.count, static_cast<std::size_t>(group.members.size));
    add_buffers(
        call, c, operands, element,
        its_kind == Kind::alltoall || its_kind == Kind::fcollect ? all : operands.count,
        its_kind == Kind::alltoall || its_kind == Kind::reduce_scatter ? all : operands.count);
    return c;
  }
};

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void run_long(Exchange exchange) {
  const TeamCrew crew(exchange.call, exchange.scope);
  const Collective c = exchange.checked(exchange.kind);
  if (c.kind == CollectiveKind::reduce_scatter) return algorithms::reduce_scatter(crew, c);
  algorithms::run_long(crew, c);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE recording::CallNumber begin_recording(Exchange exchange,
                                                                             TeamHandle team) {
  return recording::begin(exchange.call, exchange.scope, exchange.checked(exchange.kind), team);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void end_recording(recording::CallNumber number,
                                                          Exchange exchange) {
  recording::end(number, exchange.scope, exchange.checked(exchange.kind));
}

// These take about as long as their instructions do, so they keep clear of the stack: each thread
// would write its own copy of a frame to the GPU's memory.

template <CollectiveKind kind>
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE bool run_if_short(Exchange exchange) {
  return algorithms::run_if_short(TeamCrew(exchange.call, exchange.scope), exchange.checked(kind),
                                  exchange.bytes());
}

template <CollectiveKind kind>
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE bool copy_if_plain(Exchange exchange) {
  return algorithms::copy_if_plain(TeamCrew(exchange.call, exchange.scope), exchange.checked(kind));
}

/// rocSHMEM returns from an empty collective before it meets any thread or PE.
template <CollectiveKind kind>
SHMEMLAB_KERNEL_CODE int exchange(const Call& call, const Party& party, const Operands& operands,
                                  ReduceOp op = {}, int root = 0) {
  using Kind = CollectiveKind;
  const Exchange made{call,
                      group_of(call, party),
                      operands,
                      party.scope,
                      kind,
                      op,
                      static_cast<unsigned>(size_of(operands.type)),
                      root};
  check_root(call, made.group, root);
  if (operands.count == 0) return 0;
  recording::CallNumber number{};
  if (is_traced()) number = begin_recording(made, party.members.team);
  bool is_done = false;
  if constexpr (kind != Kind::reduce_scatter)
    is_done =
        algorithms::may_go_eagerly(kind, made.bytes(), state.tuning) && run_if_short<kind>(made);
  if constexpr (kind != Kind::reduce_scatter && kind != Kind::reduce)
    is_done = is_done || copy_if_plain<kind>(made);
  if (!is_done) run_long(made);
  if (is_traced()) end_recording(number, made);
  return 0;
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void run_alltoallv(Call call, Scope scope, TeamHandle team,
                                                          Collective& c, const Operands& operands) {
  const int size = c.group.members.size;
  add_buffers(call, c, operands, size_of(operands.type), c.dest.blocks->end(size),
              c.source.blocks->end(size));
  const auto number =
      is_traced() ? recording::begin(call, scope, c, team) : recording::CallNumber{};
  algorithms::alltoallv(TeamCrew(call, scope), c);
  if (is_traced()) recording::end(number, scope, c);
}

/// The members read each other's tiles between two syncs.
template <class Reads>
SHMEMLAB_KERNEL_CODE int on_tiles(const Call& call, const Party& party, const erased_tile& erased,
                                  Collective opening, const Reads& reads) {
  const Group group = opening.group = group_of(call, party);
  check_root(call, group, opening.root);
  const Tile tile = roc::checked_tile(call, erased);
  recording::CallNumber number{};
  if (is_traced()) {
    opening.arguments = {static_cast<std::int64_t>(tile.elements()),
                         static_cast<std::int64_t>(tile.element_bytes)};
    number = recording::begin(call, party.scope, opening, party.members.team);
  }
  const TeamCrew crew(call, party.scope);
  algorithms::sync(crew, group);
  reads(crew, group, tile);
  algorithms::sync(crew, group, true);
  if (is_traced()) recording::end_sync(number, party.scope);
  return 0;
}

SHMEMLAB_KERNEL_CODE void fetch_tile(const Call& call, const Crew& crew, const Tile& tile,
                                     WorldPe from) {
  for_each_shape(tile, [&](void* dest, const void* source, const Shape& shape) {
    const Symmetric at = locate(call, "src", source, shape.source_extent(), false);
    Transport::get(dest, {from, at}, shape, Completion::nbi, crew);
  });
}

}  // namespace

SHMEMLAB_KERNEL_CODE Party on(const Call& /*call*/, rocshmem_ctx_t context, TeamHandle team) {
  return {Scope::thread, roc::handle(context), team};
}

SHMEMLAB_KERNEL_CODE int synchronize(const Call& call, const Party& party) {
  return meet(call, party, ContextHandle::invalid, [&](const Group& group) {
    algorithms::sync_inline(TeamCrew(call, party.scope), group, false);
  });
}

SHMEMLAB_KERNEL_CODE int synchronize(const Call& call, TeamHandle team) {
  return synchronize(call, Party{Scope::thread, ContextHandle::predefined, team});
}

SHMEMLAB_KERNEL_CODE int barrier(const Call& call, const Party& party) {
  return meet(call, party, party.context, [&](const Group& group) {
    algorithms::sync_inline(TeamCrew(call, party.scope), group, true);
    // A lone member sends no signal, whose release would complete its stores.
    if (group.members.size == 1) platform::full_fence();
  });
}

SHMEMLAB_KERNEL_CODE int barrier(const Call& call, ContextHandle context, TeamHandle team) {
  return barrier(call, Party{Scope::thread, context, team});
}

SHMEMLAB_KERNEL_CODE int broadcast(const Call& call, const Party& party, const Operands& operands,
                                   int root) {
  return exchange<CollectiveKind::broadcast>(call, party, operands, {}, root);
}

SHMEMLAB_KERNEL_CODE int fcollect(const Call& call, const Party& party, const Operands& operands) {
  return exchange<CollectiveKind::fcollect>(call, party, operands);
}

SHMEMLAB_KERNEL_CODE int alltoall(const Call& call, const Party& party, const Operands& operands) {
  return exchange<CollectiveKind::alltoall>(call, party, operands);
}

SHMEMLAB_KERNEL_CODE int alltoallv(const Call& call, const Party& party, const Operands& operands,
                                   const Blocks& dest, const Blocks& source) {
  Collective c{.kind = CollectiveKind::alltoallv,
               .group = group_of(call, party),
               .dest = {.blocks = &dest},
               .source = {.blocks = &source}};
  check_blocks(call, dest, source);
  run_alltoallv(call, party.scope, party.members.team, c, operands);
  return 0;
}

SHMEMLAB_KERNEL_CODE int reduce(const Call& call, const Party& party, const Operands& operands,
                                ReduceOp op) {
  return exchange<CollectiveKind::reduce>(call, party, operands, op);
}

SHMEMLAB_KERNEL_CODE int reduce_scatter(const Call& call, const Party& party,
                                        const Operands& operands, ReduceOp op) {
  return exchange<CollectiveKind::reduce_scatter>(call, party, operands, op);
}

SHMEMLAB_KERNEL_CODE int tile_allgather(const Call& call, const Party& party,
                                        const erased_tile& erased) {
  return on_tiles(call, party, erased, {.kind = CollectiveKind::tile_allgather},
                  [&](const Crew& crew, const Group& group, const Tile& tile) {
                    for (int member = 0; member < group.members.size; ++member)
                      fetch_tile(call, crew, tile.part_of(member), group.pe(member));
                  });
}

SHMEMLAB_KERNEL_CODE int tile_broadcast(const Call& call, const Party& party,
                                        const erased_tile& erased, int root) {
  return on_tiles(call, party, erased, {.kind = CollectiveKind::tile_broadcast, .root = root},
                  [&](const Crew& crew, const Group& group, const Tile& tile) {
                    if (group.rank != root) fetch_tile(call, crew, tile, group.pe(root));
                  });
}

SHMEMLAB_KERNEL_CODE int tile_reduce(const Call& call, const Party& party,
                                     const erased_tile& erased, ReduceOp op, int root) {
  const Scalar type = roc::element_type(call, erased);
  return on_tiles(call, party, erased,
                  {.kind = CollectiveKind::tile_reduce, .type = type, .op = op, .root = root},
                  [&](const Crew& crew, const Group& group, const Tile& tile) {
                    if (group.rank != root) return;
                    fold_tile(crew, tile, group.members.size, type, op,
                              [&](void* into, const void* source, std::size_t bytes, int member) {
                                Transport::get(
                                    into,
                                    {group.pe(member), locate(call, "src", source, bytes, false)},
                                    {bytes}, Completion::blocking);
                              });
                  });
}

SHMEMLAB_KERNEL_CODE int tile_wait(const Call& call, ContextHandle context, TeamHandle team) {
  group_of(call, {Scope::thread, context, team});
  return 0;
}

}  // namespace shmemlab::device
