// What the keys of a clock's tree mean.
//
// Under each PE, progress_key() holds the time of each of its actors, as in any vector clock. That
// orders calls, but a one-sided operation completes later. So a quiet or a fence copies the PE's
// progress subtree to a state_key() of the context: the operations that are completed or fenced are
// exactly those whose calls happen before that quiet or fence. Joins then carry these entries like
// any others. Many operations need none of them; see completions.hpp.
#pragma once

#include <cstdint>

#include "sim/check/clock_tree.hpp"
#include "sim/check/events.hpp"

namespace shmemlab::sim::check {

/// How far apart two lanes of a kernel are.
enum class Distance : std::uint8_t { same_lane, same_wave, same_group, other_group };

/// A kernel thread's place in its launch.
class Lane {
 public:
  constexpr Lane() = default;
  constexpr Lane(std::uint64_t group, unsigned wave, unsigned lane)
      : group_(static_cast<std::uint32_t>(group)),
        wave_(static_cast<std::uint8_t>(wave)),
        lane_(static_cast<std::uint8_t>(lane)) {}

  [[nodiscard]] constexpr bool in_kernel() const { return wave_ != UINT8_MAX; }
  [[nodiscard]] constexpr std::uint32_t group() const { return group_; }
  [[nodiscard]] constexpr std::uint32_t wave() const { return wave_; }
  [[nodiscard]] constexpr std::uint32_t lane() const { return lane_; }

  [[nodiscard]] constexpr Distance distance_to(Lane other) const {
    if (group_ != other.group_) return Distance::other_group;
    if (wave_ != other.wave_) return Distance::same_group;
    return lane_ != other.lane_ ? Distance::same_wave : Distance::same_lane;
  }
  [[nodiscard]] constexpr bool shares_wave_with(Lane other) const {
    return group_ == other.group_ && wave_ == other.wave_;
  }

  constexpr void move_to(unsigned lane) { lane_ = static_cast<std::uint8_t>(lane); }

  friend constexpr auto operator<=>(Lane, Lane) = default;

 private:
  std::uint32_t group_ = UINT32_MAX;
  std::uint8_t wave_ = UINT8_MAX;
  std::uint8_t lane_ = 0;
};

/// An entry of the vector clocks. Actors of one PE share a slot if each ends before the next
/// starts, and a kernel's waves have sub-entries of their stream's slot.
struct ClockSlot {
  static constexpr std::uint32_t of_main_thread = 0;

  std::uint32_t pe = 0;
  std::uint32_t number = 0;
  int device = 0;  ///< Of a kernel. It is no part of the key.

  friend constexpr auto operator<=>(ClockSlot, ClockSlot) = default;
};

struct Identity {
  ClockSlot slot;
  Lane lane;

  [[nodiscard]] constexpr bool is_main_thread() const {
    return slot.number == ClockSlot::of_main_thread;
  }
  [[nodiscard]] constexpr bool is_main_thread_of(int pe) const {
    return is_main_thread() && static_cast<int>(slot.pe) == pe;
  }

  friend constexpr auto operator<=>(Identity, Identity) = default;
};

/// The narrowest scope that holds both actors.
constexpr Scope scope_between(Identity a, Identity b) {
  if (!a.lane.in_kernel() || !b.lane.in_kernel() || a.slot.pe != b.slot.pe ||
      a.slot.device != b.slot.device)
    return Scope::system;
  return a.slot == b.slot && a.lane.group() == b.lane.group() ? Scope::group : Scope::device;
}

enum class OpState : std::uint8_t {
  completed,
  fenced,     ///< It will be delivered before the route's later operations.
  delivered,  ///< Only for a route with one target.
  outlived,   ///< Its kernel has ended, so the host's next quiet completes it.
  /// Only for a route with one target. Its entry is a Record::fenced_at, and has none by actor.
  fenced_and_delivered,
};

// The second number of a key, after the PE.
inline constexpr std::uint32_t progress_index = 0;
inline constexpr std::uint32_t write_index = 1;  ///< See WriteSequence.
inline constexpr std::uint32_t first_context_index = 2;

/// The lanes of a wave share an entry, since a wave releases and acquires as a whole.
inline ClockKey& add_wave(ClockKey& slot, Lane lane) {
  return lane.in_kernel() ? (slot /= lane.group()) /= lane.wave() : slot;
}

inline ClockKey& add_actor(ClockKey& prefix, Identity actor) {
  return add_wave(prefix /= actor.slot.number, actor.lane);
}

/// The subtree of a state is indexed by actor, as that of `progress_index` is.
inline ClockKey& add_state(ClockKey& pe, Route route, OpState which) {
  constexpr std::uint32_t by_target = 5;
  pe /= first_context_index + route.context;
  if (route.target != every_pe) (pe /= by_target) /= static_cast<std::uint32_t>(route.target);
  return pe /= static_cast<std::uint32_t>(which);
}

inline ClockKey progress_key(std::uint32_t pe) { return {pe, progress_index}; }
inline ClockKey progress_key(ClockSlot slot) { return {slot.pe, progress_index, slot.number}; }

inline ClockKey progress_key(Identity actor) {
  ClockKey path = progress_key(actor.slot);
  add_wave(path, actor.lane);
  return path;
}

inline ClockKey state_key(std::uint32_t pe, Route route, OpState which) {
  ClockKey path{pe};
  add_state(path, route, which);
  return path;
}

}  // namespace shmemlab::sim::check
