// What a trace holds of one call, as the core and the device library hand it over. The numbers of
// these enumerations, and of the core's that they hold, are part of docs/trace-format.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab::trace {

// clang-format off
enum class Kind : std::uint8_t {
  initialize, finalize, global_exit, kernel,
  allocate, reallocate, deallocate, split_strided, split_2d, destroy_team,
  create_context, destroy_context,
  put, get, atomic, pointer, fence, quiet, wait, test, set_lock, test_lock, clear_lock,
  sync, barrier, broadcast, collect, fcollect, alltoall, alltoallv, reduce, reduce_scatter, inscan,
  exscan, tile, wait_collective, test_collective,
};
// clang-format on
inline constexpr std::size_t kind_count = static_cast<std::size_t>(Kind::test_collective) + 1;

/// What a wait or a test asks of its elements. `value` and `fetch` return the one element.
enum class Quantifier : std::uint8_t { all, any, some, value, fetch };

struct Flags {
  enum Bit : std::uint32_t {
    rocshmem = 1U << 0U,
    nbi = 1U << 1U,
    fetches = 1U << 2U,
    signals = 1U << 3U,
    /// Since its last call the PE may have learnt something by its own loads, or by MPI.
    heard = 1U << 4U,
    zeroed = 1U << 5U,
    is_private = 1U << 6U,
    active_set = 1U << 7U,
    value_each = 1U << 8U,
    excludes = 1U << 9U,
    keeps_payload = 1U << 10U,
    abridged = 1U << 11U,  ///< Its list was too long to keep.
  };
};

/// A symmetric place in one word. Zero is private memory, or none.
enum class Spot : std::uint64_t { none };
inline constexpr unsigned spot_offset_bits = 44;

SHMEMLAB_HOST_DEVICE constexpr Spot spot_of(Symmetric at) {
  if (at.segment == Segment::none) return Spot::none;
  return Spot{((static_cast<std::uint64_t>(at.segment) + 1) << spot_offset_bits) | at.offset};
}

constexpr Symmetric symmetric_of(Spot spot) {
  const auto bits = static_cast<std::uint64_t>(spot);
  return {static_cast<Segment>((bits >> spot_offset_bits) - 1),
          bits & ((std::uint64_t{1} << spot_offset_bits) - 1)};
}

/// A call's arguments. Those that do not fit are a list of words beside it. docs/trace-format.md
/// says what each field means for each kind.
struct Request {
  Kind kind = Kind::initialize;
  Scalar type = Scalar::uint8;
  std::uint8_t op = 0;  ///< An AtomicOp, ReduceOp or Comparison.
  Quantifier quantifier = Quantifier::all;
  std::uint32_t flags = 0;
  std::uint64_t digest = 0;  ///< Of the data that it sends.
  std::int64_t peer = no_pe;
  Spot dest{};
  Spot source{};
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Spot signal{};
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 1;
  std::uint64_t dest_stride = 0;
  std::uint64_t source_stride = 0;
  std::uint64_t element_bytes = 0;
  ContextHandle context = ContextHandle::invalid;
  std::uint64_t team = 0;  ///< The team's slot plus one.

  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr bool has(Flags::Bit flag) const {
    return (flags & flag) != 0;
  }
  SHMEMLAB_HOST_DEVICE constexpr void set(Flags::Bit flag, bool wanted = true) {
    if (wanted) flags |= flag;
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE constexpr Shape shape() const {
    return {bytes, blocks, dest_stride, source_stride, element_bytes};
  }
  [[nodiscard]] constexpr Atomic atomic() const {
    const auto width = static_cast<std::uint8_t>(kind == Kind::put ? 8 : bytes);
    return {static_cast<AtomicOp>(op),
            width,
            operand,
            expected,
            kind == Kind::put ? Scalar::uint64 : type,
            has(Flags::signals)};
  }
};
inline constexpr std::size_t request_words = 15;
static_assert(sizeof(Request) == request_words * sizeof(std::uint64_t));

/// The most words in a list. It bounds a reader's memory.
inline constexpr std::size_t max_list_words = 2 * mib;

/// Whether a payload can join a list that has this many words. One word is in the digest.
SHMEMLAB_HOST_DEVICE constexpr bool can_keep(std::size_t payload_words, std::size_t list_words) {
  return payload_words > 1 && list_words + payload_words <= max_list_words;
}

/// What a call returned, or what its delivery found. It has a list too.
struct Outcome {
  std::uint64_t result = 0;
  std::uint64_t digest = 0;  ///< Of the data that it read.
  /// The recorder saw that traced calls alone wrote that data, so a replay must find it too.
  bool from_trace = false;
};

/// Who makes a call.
struct Actor {
  enum class Role : std::uint8_t { thread, stream, kernel };

  int pe = 0;
  Role role = Role::thread;
  /// Zero for a PE's main thread and for the null stream. In a kernel, the thread's number in its
  /// block; a wave's or a group's call has that of its first thread.
  std::uint32_t thread = 0;
  std::uint64_t block = 0;

  friend constexpr auto operator<=>(const Actor&, const Actor&) = default;
};

// The requests that hosts and kernels both make.

SHMEMLAB_HOST_DEVICE constexpr std::uint64_t team_number(TeamHandle team) {
  return team == TeamHandle::invalid ? 0 : slot_of(team) + 1;
}

SHMEMLAB_HOST_DEVICE constexpr Request transfer_request(Kind kind, ContextHandle context,
                                                        WorldPe target, Symmetric dest,
                                                        Symmetric source, const Shape& shape,
                                                        Completion completion,
                                                        const Signal* signal = nullptr) {
  Request request{.kind = kind,
                  .peer = static_cast<int>(target),
                  .dest = spot_of(dest),
                  .source = spot_of(source),
                  .bytes = shape.block_bytes,
                  .blocks = shape.blocks,
                  .dest_stride = shape.dest_stride,
                  .source_stride = shape.source_stride,
                  .element_bytes = shape.element_bytes,
                  .context = context};
  request.set(Flags::nbi, completion == Completion::nbi);
  if (signal != nullptr) {
    request.set(Flags::signals);
    request.op = static_cast<std::uint8_t>(signal->update.op);
    request.operand = signal->update.operand;
    request.signal = spot_of(signal->at);
  }
  return request;
}

SHMEMLAB_HOST_DEVICE constexpr Request atomic_request(ContextHandle context, Remote word,
                                                      const Atomic& atomic, bool fetches) {
  Request request{.kind = Kind::atomic,
                  .type = atomic.type,
                  .op = static_cast<std::uint8_t>(atomic.op),
                  .peer = static_cast<int>(word.pe),
                  .dest = spot_of(word.at),
                  .operand = atomic.operand,
                  .expected = atomic.expected,
                  .bytes = atomic.bytes,
                  .context = context};
  request.set(Flags::fetches, fetches);
  request.set(Flags::signals, atomic.signals);
  return request;
}

SHMEMLAB_HOST_DEVICE constexpr Request pointer_request(Remote place) {
  return {.kind = Kind::pointer, .peer = static_cast<int>(place.pe), .dest = spot_of(place.at)};
}

/// Of a wait or a test. `add` receives its list: each element's value to compare with, if they
/// differ, and then a word for each that says whether it is left out, if any can be.
template <class Add>
SHMEMLAB_HOST_DEVICE Request condition_request(Kind kind, Quantifier quantifier, Symmetric at,
                                               const Condition& condition, const Add& add) {
  const std::size_t bytes = size_of(condition.type);
  Request request{.kind = kind,
                  .type = condition.type,
                  .op = static_cast<std::uint8_t>(condition.comparison),
                  .quantifier = quantifier,
                  .dest = spot_of(at),
                  .operand = condition.count != 0 ? condition.wanted(0) : 0,
                  .bytes = bytes,
                  .blocks = condition.count};
  request.set(Flags::value_each, condition.value_each && condition.count > 1);
  request.set(Flags::excludes, condition.excluded != nullptr);
  for (std::size_t index = 0; request.has(Flags::value_each) && index < condition.count; ++index)
    add(condition.wanted(index));
  for (std::size_t index = 0; request.has(Flags::excludes) && index < condition.count; ++index)
    add(condition.includes(index) ? 0 : 1);
  return request;
}

}  // namespace shmemlab::trace
