// What the rings from kernels to the host have in common. A ring is in pinned memory. A thread
// takes its tickets from a counter in device memory, and may fill slot `ticket % size` once the
// host has freed what was there. So no atomic crosses the bus, and the host reads in the tickets'
// order.
#pragma once

#include "hw/platform/words.hpp"

namespace shmemlab::device {

/// How many slots the host has freed so far, or fewer. It is for a thread that has the tickets from
/// `first` up to `end`. `known` is a copy of `freed` in device memory. Only the first thread in the
/// line reads the original, since the reads of all would jam the bus.
SHMEMLAB_HOST_DEVICE inline std::uint64_t freed_slots(const std::uint64_t& freed,
                                                      std::uint64_t& known, std::uint64_t size,
                                                      std::uint64_t first, std::uint64_t end) {
  const std::uint64_t copy = platform::load_acquire(&known);
  if (copy + size < first || copy + size >= end) return copy;
  const std::uint64_t now = platform::load_acquire(&freed);
  if (now == copy) return now;
  platform::release();
  platform::store_relaxed(&known, now);
  return now;
}

}  // namespace shmemlab::device
