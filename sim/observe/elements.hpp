#pragma once

#include "sim/check/events.hpp"

namespace shmemlab::sim::observe {

/// `count` accesses of one size, each `stride` bytes after the one before.
struct Elements {
  const std::byte* first = nullptr;
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::int64_t stride = 0;
  bool by_lanes = false;  ///< Each is the next lane's.

  [[nodiscard]] const std::byte* at(std::size_t index) const {
    return first + (static_cast<std::int64_t>(index) * stride);
  }
  [[nodiscard]] const std::byte* lowest() const { return stride < 0 ? at(count - 1) : first; }
  [[nodiscard]] std::size_t extent() const {
    return bytes + ((count - 1) * static_cast<std::size_t>(std::abs(stride)));
  }

  /// How many of them, from the first on, lie in [low, end).
  [[nodiscard]] std::size_t count_within(std::uintptr_t low, std::uintptr_t end) const {
    const std::uintptr_t start = address_of(first);
    if (start < low || start + bytes > end) return 0;
    if (address_of(lowest()) >= low && address_of(lowest()) + extent() <= end) return count;
    const std::size_t room = stride > 0 ? end - start - bytes : start - low;
    return (room / static_cast<std::size_t>(std::abs(stride))) + 1;
  }

  [[nodiscard]] abi::Lanes lane_mask(unsigned first_lane) const {
    return (~abi::Lanes{0} >> (abi::most_lanes - (by_lanes ? count : 1))) << first_lane;
  }
  /// The same elements, as the detector's addresses.
  [[nodiscard]] Elements moved_to(check::Address address) const {
    return {reinterpret_cast<const std::byte*>(address), bytes, count, stride, by_lanes};
  }

  /// For elements whose first byte the detector knows by this address.
  [[nodiscard]] check::Span span(check::Address address) const {
    const auto distance = static_cast<std::size_t>(std::abs(stride));
    const check::Address start = address - static_cast<std::size_t>(first - lowest());
    return distance <= bytes || count == 1 ? check::Span{start, extent()}
                                           : check::Span{start, bytes, count, distance};
  }
  [[nodiscard]] check::LaneMap lanes(check::Address address, unsigned first_lane) const {
    return by_lanes && count != 1 ? check::LaneMap::of_run(first_lane, address,
                                                           static_cast<std::int8_t>(stride), bytes)
                                  : check::LaneMap::of(first_lane);
  }
};

}  // namespace shmemlab::sim::observe
