// The value of `--schedule`; docs/explore.md describes it.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shmemlab::sim::explore {

/// Names a thread, stream, wave or operation, by counts that other PEs' timing does not change.
struct ActorId {
  /// Of two that are not delayed, the lower goes first.
  enum class Kind : std::uint8_t { operation, wave, thread, stream };

  Kind kind = Kind::operation;
  std::uint32_t pe = 0;
  std::uint64_t number = 0;

  friend auto operator<=>(const ActorId&, const ActorId&) = default;
};

/// One of an actor's steps, or one of its choices.
struct Moment {
  ActorId actor;
  std::uint64_t index = 0;

  friend auto operator<=>(const Moment&, const Moment&) = default;
};

/// A departure from the plain schedule.
struct Deviation {
  Moment at;
  /// Zero for a delay: from this step on, the actor comes after those of all earlier delays.
  std::uint64_t choice = 0;

  [[nodiscard]] bool is_delay() const { return choice == 0; }
};

struct Schedule {
  /// All but `listed` draw their deviations from the seed.
  enum class Strategy : std::uint8_t { listed, random, hold, pct };

  Strategy strategy = Strategy::listed;
  std::uint64_t steps = 0;  ///< Of a plain run, over which a strategy spreads its deviations.
  std::uint64_t operations = 0;
  /// For this many steps a thread may keep delayed ones waiting, even if it seems to poll.
  std::uint64_t patience = 0;
  std::vector<Deviation> deviations;
};

/// Throws a UsageError that calls the value `label`.
Schedule parse_schedule(std::string_view text, std::string_view label);
std::string format_schedule(const Schedule& schedule);

}  // namespace shmemlab::sim::explore
