// The memory that `shmemlab explore` shares with one of its workers.
//
// A worker is the program itself, stopped before its job starts. For each byte that it reads from
// its socket it forks one run, and answers with that run's wait status.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/launch/schedule.hpp"
#include "src/support/bits.hpp"
#include "src/support/strided_range.hpp"

namespace shmemlab::sim::explore {

/// An actor's priority. The lowest goes first.
using Rank = std::uint64_t;

/// Only the pages that are used cost memory.
template <class T, std::size_t capacity>
class SharedList {
 public:
  /// Returns false if there is no room.
  bool push_back(const T& item) {
    if (size_ == capacity) return false;
    items_[size_++] = item;
    return true;
  }
  void clear() { size_ = 0; }
  [[nodiscard]] bool full() const { return size_ == capacity; }
  /// The program may have overwritten `size_`, so it is not trusted.
  [[nodiscard]] std::size_t size() const { return size_ < capacity ? size_ : capacity; }
  [[nodiscard]] std::span<T> all() { return {items_.data(), size()}; }
  [[nodiscard]] std::span<const T> all() const { return {items_.data(), size()}; }

 private:
  std::size_t size_;
  std::array<T, capacity> items_;
};

/// What a step touches: a bit for the memory of each PE, and one for the collectives' state.
struct Footprint {
  static constexpr unsigned pe_bits = 63;
  static constexpr std::uint64_t collectives = std::uint64_t{1} << pe_bits;
  static constexpr std::uint64_t all_pes = collectives - 1;
  static constexpr std::uint64_t everything = UINT64_MAX;

  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  [[nodiscard]] bool conflicts_with(const Footprint& other) const {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)) != 0;
  }
};

/// A delivery, or what a thread does between two points at which others may go first.
struct Step {
  static constexpr std::uint64_t none = UINT64_MAX;

  Moment moment;
  Footprint footprint;
  std::uint64_t creator = none;  ///< The index of a step, as is `enabler`.
  std::uint64_t enabler = none;
  std::uint64_t arrives_at = none;  ///< A barrier, as is `departs_from`.
  std::uint64_t departs_from = none;
  /// Before this step nothing was enabled, until a poller took its turn or time passed.
  bool after_idle = false;
  bool tears = false;  ///< It delivers only one piece of a put.
};

/// A step that could come next.
struct Option {
  Moment moment;
  /// The step is in the sleep set: taking it now only leads to schedules that are covered, until a
  /// step conflicts with it.
  bool asleep = false;
  Footprint footprint;
};

struct Choice {
  std::uint64_t value = 0;
  std::uint64_t count = 0;
};

/// One run of an exhaustive search.
struct Walk {
  static constexpr std::size_t max_steps = 2048;

  struct Turn {
    Step step;
    std::size_t first_option = 0;
    std::size_t first_choice = 0;
  };

  bool watches_words;  ///< See word_watch.hpp.

  // The run starts with these steps and choices.
  SharedList<ActorId, max_steps> route;
  SharedList<std::uint64_t, max_steps> route_choices;
  SharedList<Option, max_steps> sleepers;  ///< The sleep set before the last step of the route.

  SharedList<Turn, max_steps> turns;
  SharedList<Option, 32 * max_steps> options;
  SharedList<Choice, max_steps> choices;
};

struct RankedDeviation {
  Deviation deviation;
  Rank rank = 0;
};

/// An operation whose destination the next explained run watches, from an earlier step on.
struct Suspect {
  ActorId operation;
  Strided<std::byte*> bytes;
  std::uint64_t from_step = 0;
};

struct Tally {
  /// Why a walk stopped following the run.
  enum class Cut : std::uint8_t { none, covered, too_long, diverged };

  std::uint64_t steps = 0;
  std::uint64_t operations = 0;
  std::uint64_t most_steps = 0;   ///< The most that any one actor took.
  std::uint64_t fingerprint = 0;  ///< A hash of all steps and choices.
  bool reported = false;          ///< The run has blamed the program, and not its own settings.
  bool writes_files = false;
  bool has_rival_streams = false;  ///< A PE has used more than one stream.
  bool skipped_steps = false;      ///< Some accesses or wake-ups were no step of their own.
  bool saw_polling = false;
  Cut cut = Cut::none;
};

struct Exchange {
  enum class Purpose : std::uint8_t { test, record, explain, walk };

  Purpose purpose;
  Tally tally;
  /// NAME=VALUE entries for the run's environment, each ended by a zero byte.
  SharedList<char, 8 * mib> settings;
  SharedList<RankedDeviation, 256 * kib> deviations;
  SharedList<char, 64 * kib> story;
  SharedList<Suspect, 8> suspects;
  Walk walk;
};

}  // namespace shmemlab::sim::explore
