// What the keys of a clock mean.
//
// Under each PE, `acted` says how far each of its actors is known to have come. A quiet or a fence
// copies that subtree into a facet of the context: the operations that it covers are exactly those
// whose issue its caller knew of. Such knowledge then travels like any other.
#pragma once

#include <cstdint>

#include "sim/check/clock.hpp"
#include "sim/check/events.hpp"

namespace shmemlab::sim::check {

/// How far apart two lanes of a kernel are.
enum class Distance : std::uint8_t { same_lane, same_wave, same_group, other_group };

/// A kernel thread in its launch. Groups that are 2^21 apart count as one.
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

  friend constexpr auto operator<=>(Lane, Lane) = default;

 private:
  static constexpr unsigned wave_shift = 6;
  static constexpr unsigned group_shift = 11;

  std::uint32_t bits_ = UINT32_MAX;
};

/// Actors of one PE that come one after another. A kernel's lanes are in their stream's.
struct Strand {
  std::uint32_t pe = 0;
  std::uint32_t number = 0;

  friend constexpr auto operator<=>(Strand, Strand) = default;
};

struct Identity {
  Strand strand;
  Lane lane;

  friend constexpr auto operator<=>(Identity, Identity) = default;
};

/// The narrowest reach that has both.
constexpr Reach reach_between(Identity a, Identity b) {
  if (!a.lane.in_kernel() || !b.lane.in_kernel() || a.strand.pe != b.strand.pe)
    return Reach::system;
  return a.strand == b.strand && a.lane.group() == b.lane.group() ? Reach::group : Reach::device;
}

enum class Facet : std::uint8_t {
  completed,
  fenced,     ///< It will be delivered before the route's later operations.
  delivered,  ///< Only for a route with one target.
  outlived,   ///< Its kernel has ended, so the host's next quiet completes it.
};

// The keys below a PE.
inline constexpr std::uint32_t acted_key = 0;
inline constexpr std::uint32_t landed_key = 1;
inline constexpr std::uint32_t first_context_key = 2;

inline Path& add_lane(Path& strand, Lane lane) {
  return lane.in_kernel() ? ((strand /= lane.group()) /= lane.wave()) /= lane.lane() : strand;
}

inline Path& add_actor(Path& prefix, Identity actor) {
  return add_lane(prefix /= actor.strand.number, actor.lane);
}

/// A facet has the same keys below it as `acted_key` has.
inline Path& add_facet(Path& pe, Route route, Facet which) {
  constexpr std::uint32_t by_target = 4;
  pe /= first_context_key + route.context;
  if (route.target != every_pe) (pe /= by_target) /= static_cast<std::uint32_t>(route.target);
  return pe /= static_cast<std::uint32_t>(which);
}

inline Path acted(std::uint32_t pe) { return {pe, acted_key}; }
inline Path acted(Strand strand) { return {strand.pe, acted_key, strand.number}; }

inline Path acted(Identity actor) {
  Path path = acted(actor.strand);
  add_lane(path, actor.lane);
  return path;
}

inline Path facet(std::uint32_t pe, Route route, Facet which) {
  Path path{pe};
  add_facet(path, route, which);
  return path;
}

/// A single write can be known by itself, as a signal's data is. A PE numbers such writes, and the
/// numbers share a fixed set of keys, so knowing one implies every 4,096th before it.
inline Path landed(std::uint32_t pe, std::uint64_t serial) {
  constexpr std::uint64_t keys = 4096;
  return {pe, landed_key, static_cast<std::uint32_t>(serial % keys)};
}

}  // namespace shmemlab::sim::check
