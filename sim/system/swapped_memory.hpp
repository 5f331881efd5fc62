#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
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
  /// Who uses a range. A switch to a kernel leaves the host's ranges as they are.
  enum class Users : std::uint8_t { all, host };

  explicit SwappedMemory(std::size_t owners) : owners_(owners) {}

  /// Its present contents become every owner's initial value. Those from `zero_from` on are known
  /// to be zero; it may be null.
  void add(std::span<std::byte> memory, const std::byte* zero_from = nullptr,
           Users users = Users::all);
  [[nodiscard]] std::size_t ranges() const { return ranges_.size(); }
  [[nodiscard]] bool covers(const void* address) const { return find(address) != nullptr; }

  /// A small number for a byte that is covered. Neighbours in a range have consecutive numbers.
  [[nodiscard]] std::optional<std::size_t> position_of(const void* address) const {
    const Range* range = find(address);
    if (range == nullptr) return std::nullopt;
    return range->position + (address_of(address) - address_of(range->memory.data()));
  }
  [[nodiscard]] std::byte* address_at(std::size_t position) const;

  void switch_to(std::size_t owner, Users users) {
    std::size_t& resident = residents_[static_cast<std::size_t>(users)];
    if (!ranges_.empty() && owner != resident) swap_in(owner, users);
    resident = owner;
  }
  /// Gives the running owner the initial value of ranges [first, last).
  void initialize(std::size_t first, std::size_t last) const;

  /// Where the byte that `owner` knows as `address` is at the moment.
  [[nodiscard]] std::byte* resident(std::size_t owner, const void* address) const {
    auto* byte = static_cast<std::byte*>(const_cast<void*>(address));
    const Range* range = find(address);
    return range == nullptr || owner == resident_of(range->users) ? byte
                                                                  : range->parked(owner, byte);
  }

 private:
  struct Range {
    std::span<std::byte> memory;
    std::span<std::byte> pages;  ///< The part that moves by page tables.
    Users users = Users::all;
    std::size_t position = 0;
    Region parking;
    std::size_t lead = 0;  ///< Gives a parked copy the alignment of the original.
    std::size_t stride = 0;
    Snapshot initial;

    [[nodiscard]] std::byte* parked(std::size_t owner, const std::byte* address) const {
      return parking.base() + lead + (stride * owner) + (address - memory.data());
    }
  };
  struct Start {
    std::uintptr_t address;
    std::size_t range;
  };

  [[nodiscard]] const Range* find(const void* address) const {
    const auto after = std::ranges::upper_bound(starts_, address_of(address), {}, &Start::address);
    if (after == starts_.begin()) return nullptr;
    const Range& range = ranges_[after[-1].range];
    return address_of(address) - after[-1].address < range.memory.size() ? &range : nullptr;
  }
  [[nodiscard]] std::size_t resident_of(Users users) const {
    return residents_[static_cast<std::size_t>(users)];
  }
  void swap_in(std::size_t owner, Users users) const;

  std::size_t owners_;
  std::array<std::size_t, 2> residents_{};
  std::vector<Range> ranges_;
  std::vector<Start> starts_;  ///< Sorted by address.
};

}  // namespace shmemlab::sim
