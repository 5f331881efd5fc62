// Lays calls out on the tracks of a timeline, so that those of one track do not overlap.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "src/trace/event.hpp"

namespace shmemlab::trace::inspect {

struct Track {
  /// The most tracks that the calls of one thread, stream or block may fill at once.
  static constexpr std::uint32_t most_levels = 16;

  int pe = 0;
  Actor::Role role = Actor::Role::thread;
  std::uint32_t owner = 0;  ///< A thread, a stream or a block. The high numbers share one.
  std::uint32_t level = 0;

  /// Whether it takes the calls that found no free track. It shows only their beginnings.
  [[nodiscard]] bool is_overflow() const { return level == most_levels; }
  /// Such as "host", "stream 2" or "block 3 (2)".
  [[nodiscard]] std::string name() const;

  friend auto operator<=>(const Track&, const Track&) = default;
};

/// The first of the tracks that the caller's calls go to.
Track track_of(const Actor& caller);

class Tracks {
 public:
  /// Returns the number of the call's track, which may be a new one. Calls must come in order.
  std::uint32_t place(const Event& event);

  std::vector<Track> all;

 private:
  struct Level {
    std::uint32_t track = 0;
    std::uint64_t busy_until = 0;  ///< In steps of Moment::order.
  };

  std::unordered_map<std::uint64_t, std::vector<Level>> levels_by_owner_;
};

}  // namespace shmemlab::trace::inspect
