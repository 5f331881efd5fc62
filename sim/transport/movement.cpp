#include "sim/transport/movement.hpp"

#include <cstring>

#include "sim/runtime/machine.hpp"
#include "sim/transport/transfer.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::sim {
namespace {

using Kind = CollectiveKind;

Memory dest_of(const Seat& seat) { return memory_of(*seat.process, seat.dest); }
const std::byte* source_of(const Seat& seat) {
  return memory_of(*seat.process, seat.source).resident();
}

void write(Memory dest, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  std::memmove(dest.resident(), source, bytes);
  dest.changed(bytes);
}

void broadcast(Meeting& meeting, const Collective& c, bool may_hold) {
  const auto root = static_cast<std::size_t>(c.root);
  const Seat& root_seat = meeting.seats[root];
  if (root_seat.process == nullptr) return;
  const std::byte* source = meeting.data.empty() ? source_of(root_seat) : meeting.data.data();
  const auto serve = [&](std::size_t rank) {
    const Seat& seat = meeting.seats[rank];
    if (!seat.pushed_to) send_block(c, root, source, rank, dest_of(seat));
    meeting.release(rank);
  };
  if (c.group.rank != c.root) return serve(static_cast<std::size_t>(c.group.rank));

  for (std::size_t rank = 0; rank < meeting.seats.size(); ++rank) {
    if (rank != root && meeting.seats[rank].process != nullptr) serve(rank);
  }
  if (may_hold && !meeting.complete()) {
    meeting.data.assign(source, source + c.bytes());
    meeting.release(root);
  }
  if (c.writes_root) send_block(c, root, source, root, dest_of(root_seat));
}

void exchange_blocks(const Meeting& meeting, const Collective& c) {
  for (std::size_t to = 0; to < meeting.seats.size(); ++to) {
    const Seat& seat = meeting.seats[to];
    for (std::size_t from = 0; from < meeting.seats.size(); ++from) {
      if (seat.pushed_to && from == meeting.pusher) continue;
      send_block(c, from, source_of(meeting.seats[from]), to, dest_of(seat));
    }
  }
}

void exchange_uneven_blocks(const Meeting& meeting, const Collective& mine) {
  const Call& call = *meeting.seats[static_cast<std::size_t>(mine.group.rank)].call;
  for (std::size_t to = 0; to < meeting.seats.size(); ++to) {
    const Seat& receiver = meeting.seats[to];
    const Blocks& in = *receiver.collective->dest.blocks;
    const std::size_t in_element = size_of(receiver.collective->type);
    for (std::size_t from = 0; from < meeting.seats.size(); ++from) {
      const Seat& sender = meeting.seats[from];
      const Blocks& out = *sender.collective->source.blocks;
      const std::size_t out_element = size_of(sender.collective->type);
      const std::size_t bytes = out.counts[to] * out_element;
      if (bytes != in.counts[from] * in_element) {
        fatal_misuse(call, Rule::collective_mismatch,
                     "source_nelems[{}] is {} on PE {}, but dest_nelems[{}] is {} on PE {}", to,
                     out.counts[to], sender.process->rank, from, in.counts[from],
                     receiver.process->rank);
      }
      if (bytes == 0) continue;
      write(dest_of(receiver) + (in.offsets[from] * in_element),
            source_of(sender) + (out.offsets[to] * out_element), bytes);
    }
  }
}

/// A collect's whole length is known only now. Its members pass one symmetric dest, so it is enough
/// to check the last caller's.
void concatenate(Meeting& meeting, const Collective& mine) {
  std::size_t pushed_begin = 0;
  for (std::size_t rank = 0; rank < meeting.seats.size(); ++rank) {
    const Seat& seat = meeting.seats[rank];
    if (rank == meeting.pusher) pushed_begin = meeting.data.size();
    if (seat.bytes != 0)
      meeting.data.insert(meeting.data.end(), source_of(seat), source_of(seat) + seat.bytes);
  }
  const std::size_t total = meeting.data.size();
  if (total == 0) return;
  const Seat& own = meeting.seats[static_cast<std::size_t>(mine.group.rank)];
  locate_if_symmetric(own.process->pe, *own.call, {"dest", own.dest, total, 1, true});
  for (const Seat& seat : meeting.seats) {
    if (seat.dest == nullptr)
      fatal_misuse(*own.call, Rule::null_pointer, "dest is null on PE {}", seat.process->rank);
    const std::size_t pushed_end = pushed_begin + (seat.pushed_to ? seat.bytes : 0);
    write(dest_of(seat), meeting.data.data(), pushed_begin);
    write(dest_of(seat) + pushed_end, meeting.data.data() + pushed_end, total - pushed_end);
  }
}

/// In rank order, so that floating-point results are the same for every schedule.
void fold_in(Meeting& meeting, const Collective& c, const Seat& seat, std::size_t count) {
  if (&seat == meeting.seats.data()) {
    meeting.data.assign(source_of(seat), source_of(seat) + (count * size_of(c.type)));
  } else {
    combine(c.op, c.type, meeting.data.data(), source_of(seat), count);
  }
}

void reduce(Meeting& meeting, const Collective& c) {
  const bool scatter = c.kind == Kind::reduce_scatter;
  for (const Seat& seat : meeting.seats)
    fold_in(meeting, c, seat, c.count * (scatter ? meeting.seats.size() : 1));
  for (std::size_t rank = 0; rank < meeting.seats.size(); ++rank) {
    write(dest_of(meeting.seats[rank]), meeting.data.data() + (scatter ? rank * c.bytes() : 0),
          c.bytes());
  }
}

void scan(Meeting& meeting, const Collective& c, bool may_hold) {
  const bool exclusive = c.kind == Kind::exscan;
  while (meeting.scanned < meeting.seats.size() &&
         meeting.seats[meeting.scanned].process != nullptr) {
    const Seat& seat = meeting.seats[meeting.scanned];
    std::vector<std::byte> before;
    if (exclusive) {
      before = meeting.data;
      before.resize(c.bytes());  // The first rank gets zeros.
    }
    fold_in(meeting, c, seat, c.count);
    write(dest_of(seat), (exclusive ? before : meeting.data).data(), c.bytes());
    if (may_hold) meeting.release(meeting.scanned);
    ++meeting.scanned;
  }
}

}  // namespace

bool moves_data(CollectiveKind kind) { return kind >= Kind::broadcast && kind <= Kind::exscan; }

void move_data(Meeting& meeting, const Collective& mine, bool may_hold) {
  if (mine.kind == Kind::broadcast) return broadcast(meeting, mine, may_hold);
  if (mine.kind == Kind::inscan || mine.kind == Kind::exscan) return scan(meeting, mine, may_hold);
  if (!meeting.complete()) return;
  if (mine.kind == Kind::collect || mine.kind == Kind::fcollect) return concatenate(meeting, mine);
  if (mine.kind == Kind::alltoall) return exchange_blocks(meeting, mine);
  if (mine.kind == Kind::alltoallv) return exchange_uneven_blocks(meeting, mine);
  if (mine.count != 0) reduce(meeting, mine);  // A split's vote is one too.
}

void send_block(const Collective& c, std::size_t from, const std::byte* source, std::size_t to,
                Memory dest) {
  if (c.kind != Kind::broadcast) dest = dest + (from * c.bytes() * c.dest.stride);
  if (c.kind == Kind::alltoall) source += to * c.bytes() * c.source.stride;
  const Shape block = c.block();
  copy_shape(dest.resident(), source, block, 0, block.bytes());
  dest.changed(block.dest_extent());
}

}  // namespace shmemlab::sim
