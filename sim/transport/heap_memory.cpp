#include "sim/transport/heap_memory.hpp"

#include <algorithm>
#include <bit>

#include "sim/engine/events.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {
namespace {

constexpr unsigned smallest_tier = 10;
constexpr std::size_t most_contiguous_heaps = 4096;

unsigned tier_holding(std::size_t end) {
  return std::max(smallest_tier, static_cast<unsigned>(std::bit_width(end - 1)));
}

bool wants_guards(const Options& options) {
  return has_memory_checker() && !options.allows(Rule::out_of_bounds) &&
         !options.allows(Rule::use_after_free);
}

}  // namespace

HeapMemory::HeapMemory(const Heap& heap, std::size_t pes, const Options& options)
    : heap_(heap),
      pes_(pes),
      lowest_(tier_holding(heap.layout().span)),
      highest_(smallest_tier),
      guarded_(wants_guards(options)) {
  if (pes > most_contiguous_heaps || !map_tier(lowest_)) lowest_ = smallest_tier;
}

bool HeapMemory::map(const Heap::Block& block) {
  if (!map_tier(tier_of(block))) return false;
  // Each PE maps a new block, but the first to return may use every PE's copy. So all are permitted
  // at once.
  if ((!guarded_ && !is_observed<events::MemoryAllocated>()) ||
      std::exchange(last_permitted_, &block) == &block)
    return true;
  for (int pe = 0; pe < static_cast<int>(pes_); ++pe) {
    const std::byte* start = address(WorldPe{pe}, block.offset);
    publish(events::MemoryAllocated{block.allocated, start, block.bytes, true});
    if (!guarded_) continue;
    permit_access(start, block.bytes);
    forbid_access(start + block.bytes, block.extent - block.bytes);
  }
  return true;
}

void HeapMemory::retire(const Heap::Block& block) {
  if (last_permitted_ == &block) last_permitted_ = nullptr;
  for (int pe = 0; (guarded_ || is_observed<events::MemoryReused>()) && pe < static_cast<int>(pes_);
       ++pe) {
    const std::byte* start = address(WorldPe{pe}, block.offset);
    publish(events::MemoryReused{start, block.bytes});
    if (guarded_) forbid_access(start, block.bytes);
  }
}

std::byte* HeapMemory::address(WorldPe pe, std::size_t offset) const {
  unsigned tier = highest_;
  if (lowest_ != highest_) {
    if (const Heap::Block* block = heap_.find(offset)) tier = tier_of(*block);
  }
  return tiers_[tier].base() + (static_cast<std::size_t>(pe) << tier) + offset;
}

unsigned HeapMemory::tier_of(const Heap::Block& block) const {
  return std::max(lowest_, tier_holding(block.offset + block.extent));
}

bool HeapMemory::map_tier(unsigned tier) {
  if (tiers_[tier]) return true;
  const std::size_t stride = std::size_t{1} << tier;
  tiers_[tier] = Region::try_reserve(saturating_multiply(stride, pes_), stride);
  if (guarded_) mark_unused(tiers_[tier].base(), tiers_[tier].bytes());
  if (tiers_[tier]) highest_ = std::max(highest_, tier);
  return static_cast<bool>(tiers_[tier]);
}

}  // namespace shmemlab::sim
