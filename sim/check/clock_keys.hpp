// What the keys of a clock mean.
//
// Under each PE, progress_key() holds the time of each of its actors, as in any vector clock. That
// orders calls, but a one-sided operation completes later. So a quiet or a fence copies the PE's
// progress subtree to a state_key() of the context: the operations that are completed or fenced are
// exactly those whose calls happen before that quiet or fence. Joins then carry these entries like
// any others.
#pragma once

#include <cstdint>

#include "sim/check/clock.hpp"
#include "sim/check/events.hpp"

namespace shmemlab::sim::check {

/// How far apart two lanes of a kernel are.
enum class Distance : std::uint8_t { same_lane, same_wave, same_group, other_group };

/// A kernel thread's place in its launch. Work-groups whose numbers differ by 2^21 count as one.
class Lane {
 public:
  constexpr Lane() = default;
  constexpr Lane(std::uint64_t group, unsigned wave, unsigned lane)
      : bits_(static_cast<std::uint32_t>(group << group_shift) | (wave << wave_shift) | lane) {}

  [[nodiscard]] constexpr bool in_kernel() const { return bits_ != UINT32_MAX; }
  [[nodiscard]] constexpr std::uint32_t group() const { return bits_ >> group_shift; }
  [[nodiscard]] constexpr std::uint32_t wave() const { return (bits_ >> wave_shift) & 31U; }
  [[nodiscard]] constexpr std::uint32_t lane() const { return bits_ & 63U; }

  [[nodiscard]] constexpr Distance distance_to(Lane other) const {
    const std::uint32_t differ = bits_ ^ other.bits_;
    if ((differ >> group_shift) != 0) return Distance::other_group;
    if ((differ >> wave_shift) != 0) return Distance::same_group;
    return differ != 0 ? Distance::same_wave : Distance::same_lane;
  }
  [[nodiscard]] constexpr bool shares_wave_with(Lane other) const {
    return distance_to(other) <= Distance::same_wave;
  }

  constexpr void move_to(unsigned lane) { bits_ = (bits_ & ~63U) | lane; }

  friend constexpr auto operator<=>(Lane, Lane) = default;

 private:
  static constexpr unsigned wave_shift = 6;
  static constexpr unsigned group_shift = 11;

  std::uint32_t bits_ = UINT32_MAX;
};

/// An entry of the vector clocks. Actors of one PE share a slot if each ends before the next
/// starts, and a kernel's waves have sub-entries of their stream's slot.
struct ClockSlot {
  std::uint32_t pe = 0;
  std::uint32_t number = 0;

  friend constexpr auto operator<=>(ClockSlot, ClockSlot) = default;
};

struct Identity {
  ClockSlot slot;
  Lane lane;

  friend constexpr auto operator<=>(Identity, Identity) = default;
};

/// The narrowest scope that holds both actors.
constexpr Scope scope_between(Identity a, Identity b) {
  if (!a.lane.in_kernel() || !b.lane.in_kernel() || a.slot.pe != b.slot.pe) return Scope::system;
  return a.slot == b.slot && a.lane.group() == b.lane.group() ? Scope::group : Scope::device;
}

enum class OpState : std::uint8_t {
  completed,
  fenced,     ///< It will be delivered before the route's later operations.
  delivered,  ///< Only for a route with one target.
  outlived,   ///< Its kernel has ended, so the host's next quiet completes it.
};

// The second number of a key, after the PE.
inline constexpr std::uint32_t progress_index = 0;
inline constexpr std::uint32_t write_index = 1;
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
  constexpr std::uint32_t by_target = 4;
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

/// A clock can include one write without the writer's other operations, as a signal orders only its
/// own put. Each PE gives such writes serial numbers, which share a fixed set of keys, so including
/// one write implies every 4,096th before it.
inline ClockKey write_key(std::uint32_t pe, std::uint64_t serial) {
  constexpr std::uint64_t keys = 4096;
  return {pe, write_index, static_cast<std::uint32_t>(serial % keys)};
}

}  // namespace shmemlab::sim::check
