#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "sim/launch/options.hpp"
#include "sim/system/address_space.hpp"
#include "src/backend/heap.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::sim {

/// Every PE's copy of the symmetric heap.
///
/// Tier k has 2^k bytes for each PE, and holds the blocks that end below that offset. A small job
/// uses only the top tier, so each heap is contiguous, as on hardware. A large one cannot afford
/// that address space or its page tables, and packs its small blocks in the low tiers.
class HeapMemory {
 public:
  struct Place {
    WorldPe owner{};
    std::size_t offset = 0;
  };

  HeapMemory(const Heap& heap, std::size_t pes, const Options& options);

  /// Gives the block memory on every PE. Returns false if the system refuses.
  bool map(const Heap::Block& block);
  /// Tells ASan and Valgrind that the block is freed, so that they report any use of it.
  void retire(const Heap::Block& block);
  [[nodiscard]] std::byte* address(WorldPe pe, std::size_t offset) const;
  [[nodiscard]] std::optional<Place> find(const void* address) const {
    for (unsigned tier = lowest_; tier <= highest_; ++tier) {
      const std::size_t distance = address_of(address) - address_of(tiers_[tier].base());
      if (!tiers_[tier] || distance >> tier >= pes_) continue;
      return Place{WorldPe{static_cast<int>(distance >> tier)},
                   distance & ((std::size_t{1} << tier) - 1)};
    }
    return std::nullopt;
  }
  [[nodiscard]] std::span<const Region> tiers() const { return tiers_; }

 private:
  [[nodiscard]] unsigned tier_of(const Heap::Block& block) const;
  bool map_tier(unsigned tier);

  const Heap& heap_;
  std::size_t pes_;
  unsigned lowest_;
  unsigned highest_;  ///< The highest tier that is mapped.
  bool guarded_;      ///< A memory checker is told which bytes are allocated.
  const Heap::Block* last_permitted_ = nullptr;
  std::array<Region, 64> tiers_;
};

}  // namespace shmemlab::sim
