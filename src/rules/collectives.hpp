// The rules of collectives: who takes part, and what their buffers must be. The side then runs one
// of the algorithms of src/collectives, or the emulator's own.
#pragma once

#include "src/rules/recording.hpp"

namespace shmemlab::rules {

template <class AnySide>
SHMEMLAB_COMMON_PATH Group group_of(const AnySide& side, const Members& members) {
  if (!members.is_set) return side.group(members.team);
  const ActiveSet& set = members.set;
  const Triplet pes =
      active_set_members(side.call, set.start, set.log_stride, set.size, side.world_size());
  Group group{TeamId::active_set, pes, pes.rank_of(static_cast<int>(side.me()))};
  if (group.rank == no_pe)
    fatal_misuse(side.call, Rule::bad_pe, "the caller is not in {}", side.describe(group));
  group.sync = side.locate_buffer({"pSync"sv, set.sync, sizeof(long), alignof(long), true}, false);
  return group;
}

template <class AnySide>
SHMEMLAB_HOST_DEVICE int checked_root(const AnySide& side, const Group& group, int root) {
  if (!group.members.has_rank(root)) {
    fatal_misuse(side.call, Rule::bad_pe, "the root is {}, but {} has ranks 0 to {}", +root,
                 side.describe(group), group.members.size - 1);
  }
  return root;
}

/// A collective that moves data, before its buffers are checked. It fits a kernel's registers,
/// which a Collective does not.
struct Exchange {
  Group group;
  Operands operands;
  Scope scope;
  CollectiveKind kind;
  ReduceOp op;
  unsigned element_bytes;
  int root;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t bytes() const {
    return operands.count * element_bytes;
  }
};

template <class AnySide>
SHMEMLAB_COMMON_PATH Exchange exchange_of(const AnySide& side, CollectiveKind kind, Scope scope,
                                          const Members& members, const Operands& operands,
                                          ReduceOp op = ReduceOp::sum, int root = 0) {
  const Group group = group_of(side, members);
  if (kind == CollectiveKind::broadcast) checked_root(side, group, root);
  return {group, operands, scope, kind, op, static_cast<unsigned>(size_of(operands.type)), root};
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE void check_overlap(const AnyCall& call, const Collective& c,
                                        std::size_t dest_bytes, std::size_t source_bytes) {
  using enum CollectiveKind;
  const bool in_place = c.dest.local == c.source.local;
  if (in_place && c.kind == broadcast && c.writes_root && c.count != 0)
    warn(call, "dest is source; OpenSHMEM does not promise that a broadcast works in place");
  const bool works_in_place =
      c.kind == broadcast || c.kind == reduce || c.kind == inscan || c.kind == exscan;
  // Strided buffers may interleave without sharing an element.
  const bool may_interleave = c.dest.stride != 1 || c.source.stride != 1;
  if (c.kind == alltoallv || (in_place ? works_in_place : may_interleave)) return;
  if (overlap(c.dest.local, dest_bytes, c.source.local, source_bytes))
    misuse(call, Rule::overlap, "dest and source overlap");
}

/// `kind` is the exchange's; as a constant, it lets the compiler leave the other kinds out. `dest`
/// and `source` bring a stride or an alltoallv's blocks.
template <class AnySide>
SHMEMLAB_COMMON_PATH Collective checked(const AnySide& side, const Exchange& exchange,
                                        CollectiveKind kind, Buffer dest = {}, Buffer source = {}) {
  using Kind = CollectiveKind;
  const Operands& operands = exchange.operands;
  const Triplet members = exchange.group.members;
  // Returns the bytes from the buffer's first element to the end of its last.
  const auto locate = [&](Buffer& buffer, Access access, bool has_block_each) {
    const std::size_t count =
        buffer.blocks != nullptr
            ? buffer.blocks->end(members.size)
            : saturating_multiply(operands.count,
                                  static_cast<std::size_t>(has_block_each ? members.size : 1));
    const std::size_t element = exchange.element_bytes;
    const StridedRange elements{access.address, element, count,
                                saturating_multiply(buffer.stride, element)};
    access.bytes = buffer.stride == 1 ? elements.bytes() : elements.extent();
    access.alignment = alignment_of(operands.type);
    buffer.local = const_cast<void*>(access.address);
    buffer.at = side.locate_buffer(access, kind == Kind::reduce_scatter);
    return access.bytes;
  };
  // The length of a collect's dest is known only once all members have called.
  [[maybe_unused]] const std::size_t dest_bytes =
      locate(dest, {"dest"sv, operands.dest, 0, 1, true},
             kind == Kind::alltoall || kind == Kind::fcollect);
  [[maybe_unused]] const std::size_t source_bytes =
      locate(source, {"source"sv, operands.source},
             kind == Kind::alltoall || kind == Kind::reduce_scatter);
  // Only OpenSHMEM's team form of a broadcast writes the root's dest.
  const bool writes_root =
      kind != Kind::broadcast || (!side.call.rocshmem() && exchange.group.id != TeamId::active_set);
  const Collective collective{kind,        exchange.group, dest,
                              source,      operands.type,  operands.count,
                              exchange.op, exchange.root,  writes_root};
  if constexpr (AnySide::checks_in_full)
    check_overlap(side.call, collective, dest_bytes, source_bytes);
  return collective;
}

/// Records a checked collective around `run`.
template <class AnySide, class Run>
SHMEMLAB_COMMON_PATH void run_recorded(const AnySide& side, Scope scope, const Collective& c,
                                       TeamHandle team, const Run& run) {
  TicketOf<AnySide> ticket{};
  if (side.is_traced()) ticket = begin_collective_record(side, scope, c, team);
  run();
  if (side.is_traced()) end_collective_record(side, ticket, scope, c);
}

template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_sync_record(AnySide side, Scope scope, Group group,
                                                       TeamHandle team, ContextHandle completed) {
  if (group.id == TeamId::active_set)
    return begin_collective_record(side, scope, {.group = group}, team, completed);
  return begin_record(side, scope, {},
                      [&](auto& /*list*/) { return trace::sync_request(team, completed); });
}

/// A barrier `completes` the context first.
template <class AnySide>
SHMEMLAB_COMMON_PATH int meet(const AnySide& side, Scope scope, const Members& members,
                              bool completes, ContextHandle context) {
  const Group group = group_of(side, members);
  TicketOf<AnySide> ticket{};
  if (side.is_traced()) {
    ticket = begin_sync_record(side, scope, group, members.team,
                               completes ? context : ContextHandle::invalid);
  }
  completes ? side.barrier(scope, group, context) : side.synchronize(scope, group);
  if (side.is_traced()) end_record(side, ticket, scope);
  return 0;
}

}  // namespace shmemlab::rules

namespace shmemlab {

SHMEMLAB_RULE int synchronize(const AnyCall& call, const Members& members) {
  return rules::meet(Side<AnyCall>(call), Scope::thread, members, false, ContextHandle::invalid);
}

SHMEMLAB_RULE int barrier(const AnyCall& call, ContextHandle context, const Members& members) {
  return rules::meet(Side<AnyCall>(call), Scope::thread, members, true, context);
}

}  // namespace shmemlab
