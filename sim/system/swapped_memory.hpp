#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim/system/address_space.hpp"
#include "sim/system/snapshot.hpp"

namespace shmemlab::sim {

/// memcpy that a sanitizer does not check: the emulator moves whole sections, red zones and all.
void copy_unchecked(std::byte* to, const std::byte* from, std::size_t bytes);

/// Memory that code reaches at one fixed address, and of which each owner (a PE or a thread) still
/// needs its own. The running owner's contents are in place; the others' are parked. Small ranges
/// are copied. Large ones move by their page tables, two megabytes an entry.
class SwappedMemory {
 public:
  explicit SwappedMemory(std::size_t owners) : owners_(owners) {}

  /// Its present contents become every owner's initial value. Those from `zero_from` on are known
  /// to be zero; it may be null.
  void add(std::span<std::byte> memory, const std::byte* zero_from = nullptr);
  [[nodiscard]] std::size_t ranges() const { return ranges_.size(); }
  [[nodiscard]] std::span<std::byte> range(std::size_t index) const {
    return ranges_[index].memory;
  }
  [[nodiscard]] bool covers(const void* address) const;

  void switch_to(std::size_t owner) {
    if (!ranges_.empty() && owner != owner_) swap_in(owner);
    owner_ = owner;
  }
  /// Gives the running owner the initial value of ranges [first, last).
  void initialize(std::size_t first, std::size_t last) const;

  /// Where the byte that `owner` knows as `address` is at the moment.
  [[nodiscard]] std::byte* resident(std::size_t owner, const void* address) const {
    auto* byte = static_cast<std::byte*>(const_cast<void*>(address));
    return ranges_.empty() || owner == owner_ ? byte : parked(owner, byte);
  }
  /// A place that stands for the byte whether or not `owner` is running.
  [[nodiscard]] std::byte* parked(std::size_t owner, std::byte* address) const {
    for (const Range& range : ranges_) {
      if (overlap(range.memory.data(), range.memory.size(), address, 1))
        return range.parked(owner, address);
    }
    return address;
  }

 private:
  struct Range {
    std::span<std::byte> memory;
    std::span<std::byte> pages;  ///< The part that moves by page tables.
    Region parking;
    std::size_t lead = 0;  ///< Gives a parked copy the alignment of the original.
    std::size_t stride = 0;
    Snapshot initial;

    [[nodiscard]] std::byte* parked(std::size_t owner, const std::byte* address) const {
      return parking.base() + lead + (stride * owner) + (address - memory.data());
    }
  };

  void swap_in(std::size_t owner) const;

  std::size_t owners_;
  std::size_t owner_ = 0;
  std::vector<Range> ranges_;
};

}  // namespace shmemlab::sim
