// The memory that the host sets up for the device library, and through which they talk.
#pragma once

#include <cstddef>
#include <cstdint>

#include "hw/device/commands.hpp"
#include "hw/device/tasks.hpp"
#include "src/backend/rule.hpp"
#include "src/backend/transport.hpp"
#include "src/collectives/tuning.hpp"

namespace shmemlab::device {

/// Who makes a call, as the host can read it.
struct Caller {
  char call[64]{};
  const void* site = nullptr;
  std::uint64_t group = 0;
  unsigned thread = 0;
};

/// A value for a report. Text is in Fault::text.
struct Detail {
  enum class Kind : std::uint8_t { none, number, address, text };
  std::uint64_t bits = 0;
  Kind kind = Kind::none;
};

/// A misuse by a kernel.
struct Fault {
  static constexpr std::size_t max_details = 4;

  std::uint64_t ready = 0;
  Caller caller;
  Rule rule{};
  char format[160]{};
  char text[32]{};
  Detail details[max_details];
};

/// A thread that has waited for a while, in case the host has to say who waits for what.
struct LongWait {
  std::uint64_t serial = 0;  ///< Odd while the thread waits.
  Caller caller;
  Awaited awaited;  ///< For one element, whose value to compare with is `wanted`.
  std::uint64_t wanted = 0;
};

inline constexpr std::size_t max_long_waits = 16;

/// Where kernels report their faults and their long waits. It is in host memory.
struct Mailbox {
  Fault fault;                 ///< The first that no program survives.
  Fault warnings[rule_count];  ///< The first of each rule among the others.
  LongWait waits[max_long_waits];
};

/// The pool of buffers into which kernels fetch what they fold.
struct Staging {
  static constexpr unsigned buffers = 4;
  static constexpr unsigned inputs = 8;
  static constexpr std::size_t bytes = inputs * 256 * kib;
};

/// Makes the proxy's atomics, which are a load and a store, atomic against those of kernels. Each
/// side announces itself and then looks for the other, as in Dekker's algorithm. The proxy waits
/// for the kernels that are inside. A kernel that finds the proxy there sends it the atomic.
struct AtomicGuard {
  alignas(128) std::uint64_t kernels_inside = 0;  ///< It counts the kernels of all near PEs.
  alignas(128) std::uint64_t proxy_inside = 0;
};

/// What the host reads and writes while kernels use it. It is in the heap's region, after the
/// device's scratch segment, and the table of teams follows it.
struct CoherentData {
  AtomicGuard guard;
  alignas(128) std::uint64_t queue_tickets = 0;
  alignas(256) std::byte staging[Staging::buffers * Staging::bytes];
};

/// A long copy that the host offers to the GPU, in pinned memory. Each block of a kernel takes one
/// slice. The host can withdraw the slices that have not begun, so it never has to wait for a GPU
/// that is full: a block announces itself and then looks at `withdrawn`, and the host does the
/// reverse.
struct CopyOffer {
  enum class Progress : std::uint32_t { waiting, begun, done, declined };
  static constexpr unsigned max_slices = 128;

  std::uint32_t withdrawn = 0;
  alignas(128) std::uint32_t progress[max_slices]{};
};

/// The argument of the kernel that makes long copies.
struct BulkCopy {
  std::byte* dest = nullptr;
  const std::byte* source = nullptr;  ///< Null to write zeros.
  std::size_t bytes = 0;
  CopyOffer* offer = nullptr;  ///< Null if the copy cannot be withdrawn.

  [[nodiscard]] constexpr std::size_t slice_bytes() const {
    constexpr std::size_t least = 16 * kib;
    return (((bytes - 1) / (CopyOffer::max_slices * least)) + 1) * least;
  }
  [[nodiscard]] constexpr unsigned slices() const {
    return static_cast<unsigned>((bytes + slice_bytes() - 1) / slice_bytes());
  }
};

/// In device memory. Only kernels use it.
struct Counters {
  std::uint64_t known_freed = 0;  ///< Of the queue's slots; see freed_slots().
  /// A quiet need not wait for any command before this ticket. It may lag.
  std::uint64_t settled_tickets = 0;
  std::uint64_t live_contexts = 0;
  std::uint64_t created_contexts = 0;
  std::uint64_t faults = 0;
  std::uint64_t warnings[rule_count]{};
  std::uint64_t wait_claims[max_long_waits]{};
  std::uint64_t staging_claims[Staging::buffers]{};
};

struct Area {
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  /// Each PE's copy, or null for one that only the proxy reaches.
  std::byte* const* copies = nullptr;
  bool writable = true;
};

struct Team {
  TeamHandle handle = TeamHandle::invalid;
  Triplet members;  ///< In world numbers.
  int rank = 0;
};

struct TraceSlot;
struct TraceMailbox;
struct TraceCounters;

/// See trace_ring.hpp.
struct TraceRing {
  TraceSlot* slots = nullptr;    ///< Null unless the run is traced.
  std::uint64_t slot_count = 0;  ///< A power of two.
  TraceMailbox* mailbox = nullptr;
  TraceCounters* counters = nullptr;
  std::int64_t patience = 0;  ///< In ticks of the kernels' clock.
  bool keeps_payloads = false;
};

/// In host memory. A kernel writes the GPU's clock at its start, and whenever `asked` moves on.
struct ClockProbe {
  static constexpr unsigned rounds = 12;

  std::uint64_t asked = 0;
  std::uint64_t answers[rounds]{};
  std::uint64_t ended = 0;
};

/// The Call of a stream's work has this name, and so leads to the stream.
struct StreamCall {
  char name[sizeof(Caller::call)]{};
  std::uint32_t stream = 0;
};

/// It is the same from init to finalize, and empty outside.
struct State {
  static constexpr unsigned max_neighbours = 64;

  int me = 0;
  int size = 0;
  Area heap;
  /// Of the heap's region: the heap, the device's scratch segment, CoherentData and the teams.
  std::size_t region_bytes = 0;
  std::size_t guard_offset = 0;  ///< In each PE's region.
  /// `heap.copies` again for the PEs from `first_neighbour` on. A fence empties the caches that the
  /// table would be in, but not that of constants.
  std::byte* neighbours[max_neighbours]{};
  int first_neighbour = 0;
  const Area* statics = nullptr;
  std::size_t static_count = 0;
  const Team* teams = nullptr;  ///< By slot.
  std::size_t team_slots = 0;
  std::uint64_t context_limit = 0;
  Counters* counters = nullptr;
  Mailbox* mailbox = nullptr;
  TraceRing trace;
  Queue queue;
  bool has_far_pes = false;
  bool guards_atomics = false;  ///< Atomics on a heap must pass its AtomicGuard.
  algorithms::Tuning tuning;
  std::byte* staging = nullptr;
};

}  // namespace shmemlab::device
