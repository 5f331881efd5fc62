// What the specification says of each collective's buffers, and of whom a member waits for.

#include "src/trace/collectives.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/session.hpp"
#include "sim/transport/events.hpp"
#include "sim/transport/movement.hpp"

namespace shmemlab::sim::observe {
namespace {

using Flow = check::event::Arrival::Flow;
using Early = check::event::Departure::Early;
using Kind = CollectiveKind;

Flow flow_of(const Collective& c) {
  if (needs_nobody(c)) return Flow::nobody;
  if (c.kind == Kind::broadcast) return Flow::root;
  return c.kind == Kind::inscan || c.kind == Kind::exscan ? Flow::lower_ranks : Flow::everyone;
}

// A fold's result needs the member's own source, so only partial values can come early.
Early early_of(const Call& call, const Collective& c) {
  const bool is_root = c.kind == Kind::broadcast && c.group.rank == c.root;
  if (call.rocshmem() || c.group.sequence != 0 || is_root || c.dest.local == c.source.local)
    return Early::nothing;
  return c.kind < Kind::reduce ? Early::results : Early::scratch;
}

check::Span span_of(const StridedRange& data) {
  return {own_address(data.first), data.block_bytes, data.blocks, data.stride};
}

void touch(const Call& call, const check::Span& span, bool writes) {
  session->send(
      check::event::Access{Session::actor(), site_of(call), span, writes, check::Role::collective});
}

// These are for an alltoallv.

check::Span block_of(const Collective& c, const Buffer& buffer, std::size_t member) {
  const std::size_t element = size_of(c.type);
  return {own_address(buffer.local) + (buffer.blocks->offsets[member] * element),
          buffer.blocks->counts[member] * element};
}

void touch_blocks(const Call& call, const Collective& c, const Buffer& buffer, bool writes) {
  for (std::size_t member = 0; std::cmp_less(member, c.group.members.size); ++member)
    touch(call, block_of(c, buffer, member), writes);
}

check::Holes holes_in_blocks(const Collective& c) {
  check::Holes holes;
  for (std::size_t member = 0; std::cmp_less(member, c.group.members.size); ++member) {
    for (const auto [offset, bytes] :
         session->accesses.copies.holes_in(block_of(c, c.source, member)))
      holes.push_back({(member * check::event::Arrival::block_distance) + offset, bytes});
  }
  return holes;
}

void fill_blocks(const Collective& c, const check::Holes& holes) {
  constexpr std::size_t distance = check::event::Arrival::block_distance;
  for (const auto [offset, bytes] : holes)
    session->accesses.copies.fill(block_of(c, c.dest, offset / distance),
                                  {{offset % distance, bytes}});
}

/// Some collectives, such as a split's vote, have buffers of the library's own.
bool has_users_buffers(const Collective& c) {
  const Segment segment = c.dest.at.segment;
  return moves_data(c.kind) && segment != Segment::scratch && segment != Segment::device_scratch;
}

/// The emulator carries out the heap's calls and finalize itself.
bool is_audited(const Collective& c) {
  return this_job().options.audits_collectives && c.kind < Kind::destroy_team;
}

/// A reduction computes with its source.
void check_folded(const Call& call, const StridedRange& source, const check::Holes& holes) {
  const std::size_t element = source.block_bytes;
  for (const auto [offset, bytes] : holes) {
    const std::size_t first = (offset + element - 1) / element * element;
    if (first + element > offset + bytes) continue;
    const void* pointer = byte_at(source.first, source.offset_of(first));
    session->accesses.report_if_unwritten(site_of(call), session->objects.at(pointer), pointer,
                                          element);
  }
}

void arrive(const Call& call, const Collective& c) {
  const std::uint64_t queue_id = std::apply(
      [](auto... parts) { return hash_of(address_of(this_process().world.get()), parts...); },
      queue_key_of(this_process().pe, call, c.group));
  const bool audited = is_audited(c);
  session->notes().in_collective = true;
  session->notes().in_audit = audited;
  using Spread = check::event::Arrival::Spread;
  check::event::Arrival arrival{Session::actor(),
                                queue_id,
                                c.group.rank,
                                c.group.members.size,
                                audited ? Flow::nobody : flow_of(c),
                                c.root,
                                c.bytes(),
                                c.group.sequence == 0,
                                c.kind == Kind::alltoall    ? Spread::block_each
                                : c.kind == Kind::alltoallv ? Spread::uneven_blocks
                                : c.kind == Kind::collect || c.kind == Kind::fcollect
                                    ? Spread::side_by_side
                                    : Spread::whole};
  arrival.has_buffers = audited || has_users_buffers(c);
  if (!call.on_device && std::string_view(call.name).ends_with("shmem_barrier_all")) {
    const Context& context = this_process().pe.contexts.find(ContextHandle::predefined)->value;
    arrival.completed_context = context.endpoint->number;
  }
  const bool sends =
      !audited && has_users_buffers(c) && (c.kind != Kind::broadcast || c.group.rank == c.root);
  if (sends && c.kind == Kind::alltoallv) {
    session->inside([&] { arrival.holes = holes_in_blocks(c); });
  } else if (const StridedRange source = trace::sent_by(c); sends && source.bytes() != 0) {
    session->inside([&] {
      arrival.holes = session->accesses.copies.holes_in(span_of(source));
      if (c.kind >= Kind::reduce) check_folded(call, source, std::exchange(arrival.holes, {}));
    });
  }
  session->send(arrival);
  if (!sends) return;
  if (c.kind == Kind::alltoallv) return touch_blocks(call, c, c.source, false);
  touch(call, span_of(trace::sent_by(c)), false);
}

void depart(const Call& call, const Collective& c) {
  session->notes().in_collective = false;
  check::event::Departure departure{Session::actor(), site_of(call)};
  if (std::exchange(session->notes().in_audit, false)) return session->send(departure);
  const bool keeps_dest = c.kind == Kind::broadcast && c.group.rank == c.root &&
                          (!c.writes_root || c.dest.local == c.source.local);
  if (c.kind == Kind::alltoallv) {
    touch_blocks(call, c, c.dest, true);
  } else if (has_users_buffers(c) && !keeps_dest) {
    departure.concatenates = c.kind == Kind::collect;
    departure.dest = departure.concatenates ? check::Span{own_address(c.dest.local)}
                                            : span_of(trace::received_by(c));
    departure.early = early_of(call, c);
  }
  const check::Holes holes = session->detector.holes_received(Session::actor());
  session->send(departure);
  if (c.kind == Kind::alltoallv) return session->inside([&] { fill_blocks(c, holes); });
  if (departure.concatenates) {
    for (const auto [offset, bytes] : holes)
      departure.dest.block_bytes = std::max(departure.dest.block_bytes, offset + bytes);
  }
  session->inside([&] { session->accesses.copies.fill(departure.dest, holes); });
}

void on_collective_progressed(const events::CallProgressed& stage) {
  const auto& [call, what] = stage;
  if (what.operation == Operation::collective)
    (what.stage == Stage::giving ? arrive : depart)(call, *what.collective);
}

void on_algorithm_accessed(const events::AlgorithmAccessed& access) {
  touch(access.call, {own_address(access.memory), access.bytes}, access.writes);
}

void on_bookmarked(const events::Bookmarked& bookmark) {
  if (bookmark.number == 0) bookmark.number = session->points.take();
  session->send(check::event::Bookmark{Session::actor(), check::SyncObject{bookmark.number}});
}

void on_order_asked(const events::OrderAsked& asked) {
  asked.follows = session->detector.follows(Session::actor(), check::SyncObject{asked.bookmark});
}

}  // namespace

void observe_collectives() {
  subscribe(on_collective_progressed, on_algorithm_accessed, on_bookmarked, on_order_asked);
}

}  // namespace shmemlab::sim::observe
