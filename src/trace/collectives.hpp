// What a trace holds of a collective, from a host or a kernel.
#pragma once

#include "src/backend/collective.hpp"
#include "src/trace/digest.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::trace {

SHMEMLAB_HOST_DEVICE inline StridedRange data_in(const Collective& c, const Buffer& buffer,
                                                 bool block_each) {
  const std::size_t element = size_of(c.type);
  const auto blocks = static_cast<std::size_t>(block_each ? c.group.members.size : 1);
  return {buffer.local, element, c.count * blocks, buffer.stride * element};
}

/// The member's source. It is empty for an alltoallv, a tile, or a broadcast from another member.
SHMEMLAB_HOST_DEVICE inline StridedRange sent_by(const Collective& c) {
  using enum CollectiveKind;
  if (c.kind == alltoallv || (c.kind == broadcast && c.group.rank != c.root)) return {};
  return data_in(c, c.source, c.kind == alltoall || c.kind == reduce_scatter);
}

/// The member's dest, if the call writes it. It is empty for an alltoallv, a tile or a collect.
SHMEMLAB_HOST_DEVICE inline StridedRange received_by(const Collective& c) {
  using enum CollectiveKind;
  const bool is_root = c.kind == broadcast && c.group.rank == c.root;
  if (c.kind == alltoallv || c.kind == collect || (is_root && !c.writes_root)) return {};
  return data_in(c, c.dest, c.kind == alltoall || c.kind == fcollect);
}

/// A short cut for the commonest collective_request().
SHMEMLAB_HOST_DEVICE inline Request sync_request(TeamHandle team, ContextHandle completed) {
  constexpr Request blank{
      .kind = Kind::barrier, .bytes = 1, .blocks = 0, .dest_stride = 1, .source_stride = 1};
  Request request = blank;
  if (completed == ContextHandle::invalid) request.kind = Kind::sync;
  request.context = completed;
  request.team = team_number(team);
  return request;
}

/// `completed` is the context of a barrier. `add` receives the list: an active set's members, or an
/// alltoallv's counts and offsets, of dest and then of source.
template <class Add>
SHMEMLAB_HOST_DEVICE Request collective_request(const Collective& c, TeamHandle team,
                                                ContextHandle completed, const Add& add) {
  static_assert(static_cast<int>(Kind::exscan) - static_cast<int>(Kind::barrier) ==
                static_cast<int>(CollectiveKind::exscan));
  Request request{
      .kind = static_cast<Kind>(static_cast<int>(Kind::barrier) + static_cast<int>(c.kind)),
      .type = c.type,
      .op = static_cast<std::uint8_t>(c.op),
      .peer = c.kind == CollectiveKind::broadcast ? c.root : no_pe,
      .dest = spot_of(c.dest.at),
      .source = spot_of(c.source.at),
      .operand = sent_by(c).bytes(),
      .bytes = size_of(c.type),
      .blocks = c.count,
      .dest_stride = c.dest.stride,
      .source_stride = c.source.stride,
      .context = completed,
      .team = team_number(team)};
  if (c.kind == CollectiveKind::sync && completed == ContextHandle::invalid)
    request.kind = Kind::sync;
  if (c.opens_tile()) {
    request.kind = Kind::tile;
    request.blocks = static_cast<std::uint64_t>(c.arguments[0] * c.arguments[1]) / request.bytes;
  }
  const Triplet members = c.group.members;
  if (c.group.id == TeamId::active_set) {
    request.set(Flags::active_set);
    request.signal = spot_of(c.group.sync);
    add(static_cast<std::uint64_t>(members.start));
    add(static_cast<std::uint64_t>(members.stride));
    add(static_cast<std::uint64_t>(members.size));
  }
  if (c.kind != CollectiveKind::alltoallv) return request;
  const auto add_array = [&](const std::size_t* values) {
    for (int member = 0; member < members.size; ++member) add(values[member]);
  };
  add_array(c.dest.blocks->counts);
  add_array(c.dest.blocks->offsets);
  add_array(c.source.blocks->counts);
  add_array(c.source.blocks->offsets);
  return request;
}

}  // namespace shmemlab::trace
