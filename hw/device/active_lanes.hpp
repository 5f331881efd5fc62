// Lanes of a wave that happen to be in the same call at the same moment. One of them can act for
// all, where each would cost an atomic or a command. Nobody waits for a lane that is elsewhere.
#pragma once

#include "hw/platform/threads.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::device {

class ActiveLanes {
 public:
  /// A set that holds only the calling lane.
  ActiveLanes() = default;

  SHMEMLAB_KERNEL_CODE static ActiveLanes all() { return ActiveLanes(platform::lanes_here()); }

  /// All, if they all make this atomic on this word.
  SHMEMLAB_KERNEL_CODE static ActiveLanes in(Remote word, const Atomic& atomic) {
    const ActiveLanes all = ActiveLanes::all();
    return all.agree_on(word, atomic.bytes) && all.agree(atomic.operand) ? all : ActiveLanes();
  }

  /// All, if they all address this PE.
  SHMEMLAB_KERNEL_CODE static ActiveLanes to(WorldPe pe) {
    const ActiveLanes all = ActiveLanes::all();
    return !all.alone() && all.agree(static_cast<std::uint64_t>(pe)) ? all : ActiveLanes();
  }

  /// All, if they are neighbours, and so are their words of `bytes` each.
  SHMEMLAB_KERNEL_CODE static ActiveLanes side_by_side(Remote word, std::size_t bytes) {
    const ActiveLanes all = ActiveLanes::all();
    if (all.alone()) return all;
    const std::uint64_t run = all.lanes_ >> all.first_lane();
    word.at.offset -= all.rank() * bytes;
    return (run & (run + 1)) == 0 && all.agree_on(word, bytes) ? all : ActiveLanes();
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE bool alone() const { return (lanes_ & (lanes_ - 1)) == 0; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE unsigned size() const {
    return alone() ? 1 : platform::count_bits(lanes_);
  }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE unsigned rank() const {
    if (alone()) return 0;
    return platform::count_bits(lanes_ & ((std::uint64_t{1} << platform::lane()) - 1));
  }

  /// Orders what each has done before what any does next.
  SHMEMLAB_KERNEL_CODE void converge() const {
    if (!alone()) platform::meet_lanes(lanes_);
  }

  /// The value of the first. They have converged when it returns.
  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::uint64_t share(std::uint64_t value) const {
    converge();
    return of_first(value);
  }

 private:
  SHMEMLAB_KERNEL_CODE explicit ActiveLanes(std::uint64_t lanes) : lanes_(lanes) {}

  [[nodiscard]] SHMEMLAB_KERNEL_CODE unsigned first_lane() const {
    return platform::count_bits(~lanes_ & (lanes_ - 1));
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::uint64_t of_first(std::uint64_t value) const {
    return alone() ? value : platform::read_lane(lanes_, value, first_lane());
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE bool agree(std::uint64_t value) const {
    return platform::all_lanes(lanes_, of_first(value) == value);
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE bool agree_on(Remote word, std::size_t bytes) const {
    return !alone() && agree(word.at.offset) &&
           agree((static_cast<std::uint64_t>(word.pe) << 32U) |
                 (static_cast<std::uint64_t>(word.at.segment) << 8U) | bytes);
  }

  std::uint64_t lanes_ = 0;
};

}  // namespace shmemlab::device
