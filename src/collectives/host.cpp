#include "src/collectives/host.hpp"

#include <bit>
#include <cstring>

#include "src/backend/misuse.hpp"
#include "src/collectives/algorithms.hpp"
#include "src/collectives/host_thread.hpp"

namespace shmemlab::algorithms {
namespace {

/// The sum of the lower ranks' values, in a logarithm of rounds. It also syncs.
std::uint64_t sum_below(const HostThread& threads, const Group& team, std::uint64_t value) {
  const Ring ring = whole(team);
  const auto rounds =
      static_cast<unsigned>(std::bit_width(static_cast<unsigned>(ring.pes.size - 1)));
  Mailbox<HostThread> mailbox(threads, team, rounds, Mailbox<HostThread>::Hearing::from_all);
  std::uint64_t sum = value;
  for (unsigned round = 0; round < rounds; ++round) {
    const int span = 1 << round;
    mailbox.send(ring.ahead(span), round, sum);
    const std::uint64_t heard = mailbox.receive(ring.behind(span), round);
    if (span <= team.rank) sum += heard;
    mailbox.relay();
  }
  mailbox.close();
  return sum - value;
}

/// Each member learns where its block goes, and puts it to all.
void collect_by_scan(const HostThread& threads, const Collective& c) {
  const std::size_t offset = sum_below(threads, c.group, c.bytes());
  put_to_ring(threads, whole(c.group), 0, c.dest.at + offset, c.source.local, 0, c.block());
  sync(threads, c.group, true);
}

/// For a group without an inbox.
void collect_by_notices(const HostThread& threads, const Collective& c) {
  publish(threads, c.group, SyncWord::first_notice, c.bytes());
  sync(threads, c.group);
  std::size_t offset = 0;
  for (int from = 0; from < c.group.rank; ++from)
    offset += published(threads, c.group, SyncWord::first_notice, from);
  put_to_ring(threads, whole(c.group), 0, c.dest.at + offset, c.source.local, 0, c.block());
  sync(threads, c.group, true);
  publish(threads, c.group, SyncWord::first_notice, 0);
}

/// Each member scans one slice of the elements, in rank order, and hands out the results.
void scan(const HostThread& threads, const Collective& c) {
  constexpr std::size_t chunk_bytes = HostThread::fold_bytes;
  const Symmetric source = source_to_fold(threads, c);
  const std::size_t element = size_of(c.type);
  const ByteRange part = ByteRange{0, c.bytes()}.slice(whole(c.group));
  sync(threads, c.group);
  for (std::size_t offset = part.begin; offset < part.end; offset += chunk_bytes) {
    const Shape chunk{.block_bytes = at_most(part.end - offset, chunk_bytes),
                      .element_bytes = element};
    std::array<std::byte, chunk_bytes> folded;
    std::array<std::byte, chunk_bytes> next;
    std::memset(folded.data(), 0, chunk.block_bytes);
    for (int member = 0; member < c.group.members.size; ++member) {
      const auto hand_out = [&] {
        threads.transport().put({c.group.pe(member), c.dest.at + offset}, folded.data(), chunk,
                                Completion::blocking);
      };
      threads.get(next.data(), {c.group.pe(member), source + offset}, chunk, Completion::blocking);
      if (c.kind == CollectiveKind::exscan) hand_out();
      const std::array<const std::byte*, 2> inputs{folded.data(), next.data()};
      const unsigned skipped = member == 0 ? 1 : 0;
      threads.combine(c.op, c.type, folded.data(), &inputs[skipped], 2 - skipped,
                      chunk.block_bytes);
      if (c.kind == CollectiveKind::inscan) hand_out();
    }
  }
  sync(threads, c.group, true);
}

bool host_reaches_buffers(const Collective& c) {
  return backend::host_reaches(c.dest.at.segment) && backend::host_reaches(c.source.at.segment);
}

}  // namespace

void run(const Pe& pe, const Call& call, const Collective& collective) {
  using Kind = CollectiveKind;
  const Collective& c = collective;
  if (!can_run(c))
    fatal_misuse(call, Rule::private_buffer, "the portable algorithms need symmetric buffers");
  const HostThread threads(pe, call);
  if (c.kind == Kind::collect)
    return has_inbox(c.group) ? collect_by_scan(threads, c) : collect_by_notices(threads, c);
  if (c.kind == Kind::alltoallv) return alltoallv(threads, c);
  if (c.kind == Kind::sync || c.opens_tile() || c.count == 0) return sync(threads, c.group);
  if (c.kind == Kind::reduce_scatter) return reduce_scatter(threads, c);
  if (c.kind == Kind::inscan || c.kind == Kind::exscan) return scan(threads, c);
  if ((call.on_device || host_reaches_buffers(c)) && run_if_short(threads, c, c.bytes())) return;
  if (!run_if_plain(threads, c)) run_long(threads, c);
}

void clear_scratch(const Pe& pe, const Call& call, const Group& team) {
  static constinit std::array<std::uint64_t, inbox_bytes / sizeof(std::uint64_t)> zeros{};
  const HostTransport transport = pe.own_transport(call);
  const auto zero = [&](Symmetric start, std::size_t bytes) {
    transport.put(own(team, start), zeros.data(), {.block_bytes = bytes, .element_bytes = 8},
                  Completion::nbi);
  };
  for (const Segment segment : {Segment::scratch, Segment::device_scratch}) {
    Group side = team;
    side.sync.segment = segment;
    InboxUse use{};
    transport.get(&use, own(side, side.sync + offsetof(SequenceScratch, inbox_use)), {sizeof use},
                  Completion::blocking);
    if (use.calls != 0) zero(inbox_of(side), inbox_bytes);
    zero(side.sync, sizeof(TeamScratch));
  }
  transport.quiet();
}

}  // namespace shmemlab::algorithms
