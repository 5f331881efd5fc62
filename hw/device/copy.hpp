// Copies that the threads of a wave or a group share out.
#pragma once

#include "hw/device/call.hpp"

namespace shmemlab::device {

/// A thread's place among those that copy.
struct Share {
  unsigned rank = 0;
  unsigned size = 1;
};

/// Some arrays of one length, as entries of a table that are `step` apart, plus an offset.
struct Arrays {
  const std::byte* const* table = nullptr;
  unsigned count = 1;
  int step = 1;
  std::size_t offset = 0;

  SHMEMLAB_KERNEL_CODE std::byte* operator[](unsigned index) const {
    return const_cast<std::byte*>(table[static_cast<int>(index) * step]) + offset;
  }
};

/// Neighbouring threads take neighbouring units, of up to 16 bytes as the addresses allow. No
/// aligned word that both sides have is split.
SHMEMLAB_KERNEL_CODE void copy_bytes(Share share, std::byte* dest, const std::byte* source,
                                     std::size_t bytes);
/// The same with twice the loads in flight, and so more registers, for a source that is far away.
SHMEMLAB_KERNEL_CODE void copy_over_bus(Share share, std::byte* dest, const std::byte* source,
                                        std::size_t bytes);
SHMEMLAB_KERNEL_CODE void copy_blocks(Share share, std::byte* dest, const std::byte* source,
                                      Shape shape);
/// By one thread, with few registers: a kernel needs those of all functions that it could call.
SHMEMLAB_KERNEL_CODE void copy_few(std::byte* dest, const std::byte* source, unsigned bytes);

/// Stores the first `bytes` of the word, which are at most 8.
SHMEMLAB_KERNEL_CODE void store_misaligned(std::byte* dest, std::uint64_t word, std::size_t bytes);
SHMEMLAB_KERNEL_CODE std::uint64_t load_misaligned(const std::byte* source, std::size_t bytes);

}  // namespace shmemlab::device
