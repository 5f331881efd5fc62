// How kernels hand their calls to a trace. It is a ring; see ring.hpp.
#pragma once

#include "hw/device/layout.hpp"
#include "hw/device/ring.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::device {

/// A call's list, of any length, comes in parts before the beginning or the end that it belongs to.
struct TracePart {
  enum class Kind : std::uint8_t { list, begin, end };

  Kind kind = Kind::list;
  std::uint32_t words = 0;
  std::uint64_t call = 0;
  std::uint64_t clock = 0;
};

struct alignas(128) TraceSlot {
  static constexpr unsigned capacity = 28;

  std::uint64_t filled = 0;  ///< The ticket plus one.
  TracePart part;
  std::uint64_t words[capacity]{};
};

/// The words of a beginning. Those of an end are the result and the digest.
struct TracedCall {
  trace::Request request;
  trace::Actor actor;
  const void* site = nullptr;
  char name[sizeof(Caller::call)]{};
};
static_assert(sizeof(TracedCall) <= sizeof(TraceSlot::words));

/// The ring's words that are in host memory.
struct TraceMailbox {
  std::uint64_t taken = 0;
  std::uint64_t abandoned = 0;
};

/// The ring's words that are in device memory.
struct TraceCounters {
  std::uint64_t calls = 0;
  std::uint64_t tickets = 0;
  TraceMailbox known;  ///< Copies that may be behind, and spare most threads the bus.
};

/// If the host takes nothing for `ring.patience`, the ring is abandoned: a ticket then stays
/// unused, and the host could not get past it. `Processor` has clock(), rest() and any_in_step().
///
/// The clock is read before the ticket is taken. So no time in an earlier slot is later than this
/// call's return, and a reader that keeps times from running back moves none past its action.
template <class Processor>
SHMEMLAB_HOST_DEVICE void post_part(const TraceRing& ring, TracePart part, const void* data) {
  using namespace platform;
  using AnyWord [[gnu::may_alias]] = std::uint64_t;
  const AnyWord* words = static_cast<const AnyWord*>(data);  // NOLINT(modernize-use-auto)
  TraceMailbox& known = ring.counters->known;
  if (load_relaxed(&known.abandoned) != 0) return;
  std::uint64_t since = part.clock = Processor::clock();
  const auto ticket = modify<std::uint64_t>(&ring.counters->tickets, AtomicOp::add, 1, 0);
  std::uint64_t taken = 0;
  bool done = false;
  // One loop does all, since a lane may need the slot that another of its wave has yet to fill.
  do {
    if (done) continue;
    const std::uint64_t before = taken;
    taken = freed_slots(ring.mailbox->taken, known.taken, ring.slot_count, ticket, ticket + 1);
    if (ticket < taken + ring.slot_count) {
      TraceSlot& slot = ring.slots[ticket & (ring.slot_count - 1)];
      slot.part = part;
      SHMEMLAB_ROLLED
      for (unsigned index = 0; index < part.words; ++index) slot.words[index] = words[index];
      release();
      store_relaxed(&slot.filled, ticket + 1);
      done = true;
    } else if (taken != before) {
      since = Processor::clock();
    } else if (static_cast<std::int64_t>(Processor::clock() - since) > ring.patience) {
      store_relaxed(&known.abandoned, std::uint64_t{1});
      store_relaxed(&ring.mailbox->abandoned, std::uint64_t{1});
      done = true;
    } else {
      Processor::rest();
    }
  } while (Processor::any_in_step(!done));
}

/// For one thread of the host at a time. Gives `action` each slot that is due, up to a ring full,
/// and returns their number.
template <class Action>
std::uint64_t take_parts(const TraceRing& ring, const Action& action) {
  const std::uint64_t first = ring.mailbox->taken;
  std::uint64_t ticket = first;
  while (ticket - first < ring.slot_count) {
    const TraceSlot& slot = ring.slots[ticket & (ring.slot_count - 1)];
    if (__atomic_load_n(&slot.filled, __ATOMIC_ACQUIRE) != ticket + 1) break;
    action(slot);
    __atomic_store_n(&ring.mailbox->taken, ++ticket, __ATOMIC_RELEASE);
  }
  return ticket - first;
}

}  // namespace shmemlab::device
