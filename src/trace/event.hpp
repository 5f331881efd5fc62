// A call as the users of a trace see it: whole, and with its places named in a way that is the same
// on every backend.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/trace/encoder.hpp"

namespace shmemlab::trace {

struct Moment {
  std::int64_t time = 0;    ///< Nanoseconds since the start of the run; virtual on the emulator.
  std::uint64_t order = 0;  ///< Rises through all moments of the trace.
};

/// A place in a variable or an allocation.
struct Place {
  std::uint32_t object = 0;  ///< In the Catalog; zero for private memory.
  std::uint64_t offset = 0;

  explicit operator bool() const { return object != 0; }
  friend auto operator<=>(const Place&, const Place&) = default;
};

/// How a call went on after its beginning.
struct CallCompletion {
  std::optional<Moment> ended;  ///< None if the run ended inside the call.
  /// When a put, an atomic or a non-blocking get took effect, or a wait saw its values. Only the
  /// emulator knows it.
  std::optional<Moment> delivered;
  Outcome outcome;
  std::vector<std::uint64_t> results;  ///< The outcome's list.
};

struct Event : CallCompletion {
  std::uint64_t number = 0;  ///< From 1, in the order in which the calls began.
  Moment begun;
  Actor actor;
  std::uint32_t site = 0;  ///< In the Catalog.
  std::uint32_t team = 0;  ///< In the Catalog: its own, or its context's. Zero for none.
  /// Counts the PE's contexts from 1; zero for the default one, or none.
  std::uint32_t context = 0;
  Place dest;  ///< For an allocation, the new object; `source` is then the old one.
  Place source;
  Place signal;
  Request request;
  std::vector<std::uint64_t> list;

  [[nodiscard]] Kind kind() const { return request.kind; }
  [[nodiscard]] bool has(Flags::Bit flag) const { return request.has(flag); }
  [[nodiscard]] bool on_device() const { return actor.role != Actor::Role::thread; }
  [[nodiscard]] bool is_one_sided() const { return kind() >= Kind::put && kind() <= Kind::atomic; }
  [[nodiscard]] bool is_condition() const { return kind() == Kind::wait || kind() == Kind::test; }
  /// A sync, a barrier, or one that moves data.
  [[nodiscard]] bool is_collective() const { return kind() >= Kind::sync && kind() <= Kind::tile; }
  /// Whether all members of `team` make it: a collective, a split, or a call on the heap.
  [[nodiscard]] bool meets_team() const {
    return is_collective() || kind() == Kind::finalize ||
           (kind() >= Kind::allocate && kind() <= Kind::destroy_team);
  }
  /// The data of a one-sided call or an allocation; of a collective, a member's block.
  [[nodiscard]] std::uint64_t bytes() const {
    const bool has_data =
        is_one_sided() || is_collective() || kind() == Kind::allocate || kind() == Kind::reallocate;
    return has_data ? request.shape().bytes() : 0;
  }
  /// The place on the peer, of a one-sided call.
  [[nodiscard]] Place remote() const { return kind() == Kind::get ? source : dest; }
  /// Whether `outcome.digest` holds what it read.
  [[nodiscard]] bool has_read() const;
};

inline bool Event::has_read() const {
  if (kind() == Kind::atomic) return delivered || (ended && has(Flags::fetches));
  if (kind() == Kind::get) return bytes() != 0 && (has(Flags::nbi) ? delivered : ended);
  if (is_condition()) return ended && request.blocks == 1;
  return ended && outcome.result != 0 && is_collective() && !has(Flags::nbi);
}

}  // namespace shmemlab::trace
