#include "sim/transport/movement.hpp"

#include <cstring>

#include "sim/network/transfer.hpp"
#include "src/pe/symmetric.hpp"

namespace shmemlab::sim {
namespace {

using Kind = CollectiveKind;

Memory dest_of(const Participant& participant) {
  return memory_of(*participant.process, participant.dest);
}
const std::byte* source_of(const Participant& participant) {
  return memory_of(*participant.process, participant.source).resident();
}

void write(Memory dest, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  std::memmove(dest.resident(), source, bytes);
  dest.changed(bytes);
}

void broadcast(PendingCollective& pending, const Collective& c, bool may_hold) {
  const auto root = static_cast<std::size_t>(c.root);
  const Participant& root_participant = pending.participants[root];
  if (root_participant.process == nullptr) return;
  const std::byte* source =
      pending.data.empty() ? source_of(root_participant) : pending.data.data();
  const auto serve = [&](std::size_t rank) {
    const Participant& participant = pending.participants[rank];
    if (!participant.pushed_to) send_block(c, root, source, rank, dest_of(participant));
    pending.release(rank);
  };
  if (c.group.rank != c.root) return serve(static_cast<std::size_t>(c.group.rank));

  for (std::size_t rank = 0; rank < pending.participants.size(); ++rank) {
    if (rank != root && pending.participants[rank].process != nullptr) serve(rank);
  }
  if (may_hold && !pending.complete()) {
    pending.data.assign(source, source + c.bytes());
    pending.release(root);
  }
  if (c.writes_root) send_block(c, root, source, root, dest_of(root_participant));
}

void exchange_blocks(const PendingCollective& pending, const Collective& c) {
  for (std::size_t to = 0; to < pending.participants.size(); ++to) {
    const Participant& participant = pending.participants[to];
    for (std::size_t from = 0; from < pending.participants.size(); ++from) {
      if (participant.pushed_to && from == pending.pusher) continue;
      send_block(c, from, source_of(pending.participants[from]), to, dest_of(participant));
    }
  }
}

void exchange_uneven_blocks(const PendingCollective& pending, const Collective& mine) {
  const Call& call = *pending.participants[static_cast<std::size_t>(mine.group.rank)].call;
  for (std::size_t to = 0; to < pending.participants.size(); ++to) {
    const Participant& receiver = pending.participants[to];
    const Blocks& in = *receiver.collective->dest.blocks;
    const std::size_t in_element = size_of(receiver.collective->type);
    for (std::size_t from = 0; from < pending.participants.size(); ++from) {
      const Participant& sender = pending.participants[from];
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
void concatenate(PendingCollective& pending, const Collective& mine) {
  std::size_t pushed_begin = 0;
  for (std::size_t rank = 0; rank < pending.participants.size(); ++rank) {
    const Participant& participant = pending.participants[rank];
    if (rank == pending.pusher) pushed_begin = pending.data.size();
    if (participant.bytes != 0)
      pending.data.insert(pending.data.end(), source_of(participant),
                          source_of(participant) + participant.bytes);
  }
  const std::size_t total = pending.data.size();
  if (total == 0) return;
  const Participant& own = pending.participants[static_cast<std::size_t>(mine.group.rank)];
  locate_if_symmetric(own.process->pe, *own.call, {"dest", own.dest, total, 1, true});
  for (const Participant& participant : pending.participants) {
    if (participant.dest == nullptr)
      fatal_misuse(*own.call, Rule::null_pointer, "dest is null on PE {}",
                   participant.process->rank);
    const std::size_t pushed_end = pushed_begin + (participant.pushed_to ? participant.bytes : 0);
    write(dest_of(participant), pending.data.data(), pushed_begin);
    write(dest_of(participant) + pushed_end, pending.data.data() + pushed_end, total - pushed_end);
  }
}

/// In rank order, so that floating-point results are the same for every schedule.
void fold_in(PendingCollective& pending, const Collective& c, const Participant& participant,
             std::size_t count) {
  if (&participant == pending.participants.data()) {
    pending.data.assign(source_of(participant), source_of(participant) + (count * size_of(c.type)));
  } else {
    combine(c.op, c.type, pending.data.data(), source_of(participant), count);
  }
}

void reduce(PendingCollective& pending, const Collective& c) {
  const bool scatter = c.kind == Kind::reduce_scatter;
  for (const Participant& participant : pending.participants)
    fold_in(pending, c, participant, c.count * (scatter ? pending.participants.size() : 1));
  for (std::size_t rank = 0; rank < pending.participants.size(); ++rank) {
    write(dest_of(pending.participants[rank]),
          pending.data.data() + (scatter ? rank * c.bytes() : 0), c.bytes());
  }
}

void scan(PendingCollective& pending, const Collective& c, bool may_hold) {
  const bool exclusive = c.kind == Kind::exscan;
  while (pending.scanned < pending.participants.size() &&
         pending.participants[pending.scanned].process != nullptr) {
    const Participant& participant = pending.participants[pending.scanned];
    std::vector<std::byte> before;
    if (exclusive) {
      before = pending.data;
      before.resize(c.bytes());  // The first rank gets zeros.
    }
    fold_in(pending, c, participant, c.count);
    write(dest_of(participant), (exclusive ? before : pending.data).data(), c.bytes());
    if (may_hold) pending.release(pending.scanned);
    ++pending.scanned;
  }
}

}  // namespace

bool moves_data(CollectiveKind kind) { return kind >= Kind::broadcast && kind <= Kind::exscan; }

bool needs_nobody(const Collective& c) {
  const bool one_count = c.kind != Kind::collect && c.kind != Kind::alltoallv;
  return c.kind == Kind::destroy_team || (moves_data(c.kind) && one_count && c.count == 0);
}

void move_data(PendingCollective& pending, const Collective& mine, bool may_hold) {
  if (mine.kind == Kind::broadcast) return broadcast(pending, mine, may_hold);
  if (mine.kind == Kind::inscan || mine.kind == Kind::exscan) return scan(pending, mine, may_hold);
  if (!pending.complete()) return;
  if (mine.kind == Kind::collect || mine.kind == Kind::fcollect) return concatenate(pending, mine);
  if (mine.kind == Kind::alltoall) return exchange_blocks(pending, mine);
  if (mine.kind == Kind::alltoallv) return exchange_uneven_blocks(pending, mine);
  if (mine.count != 0) reduce(pending, mine);  // A team split's vote is a reduction too.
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
