// The algorithms are written once, for hosts and kernels, over a `Threads`: the threads that make a
// call together, and their transport. Every thread of the group runs every function, unless it says
// otherwise. HostThread (host_thread.hpp) documents what a group has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/collectives/nodes.hpp"
#include "src/collectives/scratch.hpp"
#include "src/collectives/tuning.hpp"

namespace shmemlab::algorithms {

/// Eight bytes of a short message. Each half has the mark of its turn above it, and lands whole, so
/// the receiver needs no signal.
struct alignas(16) FlaggedWord {
  std::uint64_t halves[2];
};

/// The most that is folded at once, from each member.
inline constexpr std::size_t piece_bytes = 256 * kib;

/// Up to 8 bytes, zero-extended.
SHMEMLAB_HOST_DEVICE inline std::uint64_t load_unit(const std::byte* from, std::size_t bytes) {
  std::uint64_t unit = 0;
  if (bytes >= 8 && address_of(from) % 8 == 0) {
    __builtin_memcpy(&unit, __builtin_assume_aligned(from, 8), 8);
  } else if (bytes == 4 && address_of(from) % 4 == 0) {
    __builtin_memcpy(&unit, __builtin_assume_aligned(from, 4), 4);
  } else {
    SHMEMLAB_ROLLED
    for (std::size_t i = at_most(bytes, 8); i-- > 0;)
      unit = (unit << 8U) | static_cast<std::uint8_t>(from[i]);
  }
  return unit;
}

SHMEMLAB_HOST_DEVICE inline void store_unit(std::byte* to, std::size_t bytes, std::uint64_t unit) {
  if (bytes >= 8 && address_of(to) % 8 == 0) {
    __builtin_memcpy(__builtin_assume_aligned(to, 8), &unit, 8);
  } else if (bytes == 4 && address_of(to) % 4 == 0) {
    __builtin_memcpy(__builtin_assume_aligned(to, 4), &unit, 4);
  } else {
    SHMEMLAB_ROLLED
    for (std::size_t i = 0; i < at_most(bytes, 8); ++i, unit >>= 8U)
      to[i] = static_cast<std::byte>(unit);
  }
}

template <class Threads>
SHMEMLAB_HOST_DEVICE Nodes nodes_of(const Threads& threads, const Group& group) {
  return {group.members, threads.tuning().node_size};
}

template <class Threads>
SHMEMLAB_HOST_DEVICE bool are_near(const Threads& threads, Triplet pes) {
  return Nodes(pes, threads.tuning().node_size).count() == 1;
}

SHMEMLAB_HOST_DEVICE constexpr Ring whole(const Group& group) {
  return {group.members, group.rank};
}

SHMEMLAB_HOST_DEVICE constexpr Remote own(const Group& group, Symmetric at) {
  return {group.pe(group.rank), at};
}

/// All that the group has issued has landed, as far as any of its threads can tell.
template <class Threads>
SHMEMLAB_HOST_DEVICE void settle(const Threads& threads) {
  threads.converge();
  if (threads.rank() == 0) threads.complete();
  threads.converge();
}

}  // namespace shmemlab::algorithms
