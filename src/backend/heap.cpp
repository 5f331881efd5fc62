#include "src/backend/heap.hpp"

#include <algorithm>

#include "src/support/bits.hpp"

namespace shmemlab {
namespace {

constexpr std::size_t min_granule = 16;
// Padding for a larger alignment is not charged, as it stays available to other blocks.
constexpr std::size_t max_granule = 128;

}  // namespace

Heap::Heap(const Layout& layout) : layout_(layout) {
  // A red zone before the first block catches an index of -1.
  const std::size_t first = std::min({layout.max_red_zone, max_granule, layout.span});
  add_gap(first, layout.span - first);
}

const Heap::Block* Heap::allocate(const Call& call, std::size_t bytes, std::size_t alignment,
                                  std::size_t credit) {
  const std::size_t available = layout_.quota - std::min(layout_.quota, used_ - credit);
  if (bytes > available || alignment > std::min(layout_.span, layout_.max_alignment))
    return nullptr;
  alignment = std::max(alignment, min_granule);
  const std::size_t charged = align_up(bytes, std::min(alignment, max_granule));
  const Block block{.bytes = bytes,
                    .charged = charged,
                    .extent = charged + std::min(charged, layout_.max_red_zone),
                    .allocated = call};
  const Block* placed = carve(block, alignment);
  while (placed == nullptr && !quarantined_.empty()) {
    recycle_oldest();
    placed = carve(block, alignment);
  }
  return placed;
}

const Heap::Block* Heap::carve(Block block, std::size_t alignment) {
  // Best fit. Gaps that only their alignment rules out can be many, so after a few of them skip to
  // the sizes that fit wherever they start.
  constexpr int patience = 8;
  const auto roomy = gaps_by_size_.lower_bound({block.extent + alignment, 0});
  int misses = 0;
  for (auto gap = gaps_by_size_.lower_bound({block.extent, 0}); gap != gaps_by_size_.end();) {
    const auto [bytes, offset] = *gap;
    block.offset = align_up(offset, alignment);
    const std::size_t end = block.offset + block.extent;
    if (end > offset + bytes) {
      gap = ++misses >= patience && roomy != gaps_by_size_.end() ? roomy : std::next(gap);
      continue;
    }
    remove_gap(offset, bytes);
    add_gap(offset, block.offset - offset);
    add_gap(end, offset + bytes - end);
    used_ += block.charged;
    return &(blocks_[block.offset] = block);
  }
  return nullptr;
}

void Heap::deallocate(const Call& call, std::size_t offset) {
  Block& block = blocks_.at(offset);
  block.freed = call;
  used_ -= block.charged;
  quarantined_.push_back(offset);
  quarantined_bytes_ += block.extent;
  while (quarantined_.size() > layout_.quarantine && quarantined_bytes_ > layout_.quarantine_bytes)
    recycle_oldest();
}

const Heap::Block* Heap::find(std::size_t offset) const {
  const auto after = blocks_.upper_bound(offset);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return offset - block.offset < block.extent ? &block : nullptr;
}

void Heap::add_gap(std::size_t offset, std::size_t bytes) {
  if (bytes == 0) return;
  gaps_.emplace(offset, bytes);
  gaps_by_size_.emplace(bytes, offset);
}

void Heap::remove_gap(std::size_t offset, std::size_t bytes) {
  gaps_.erase(offset);
  gaps_by_size_.erase({bytes, offset});
}

void Heap::recycle_oldest() {
  std::size_t begin = quarantined_.front();
  std::size_t end = begin + blocks_.at(begin).extent;
  quarantined_.pop_front();
  quarantined_bytes_ -= end - begin;
  blocks_.erase(begin);
  if (const auto after = gaps_.find(end); after != gaps_.end()) {
    end += after->second;
    remove_gap(after->first, after->second);
  }
  if (auto before = gaps_.lower_bound(begin); before != gaps_.begin()) {
    const auto [offset, bytes] = *std::prev(before);
    if (offset + bytes == begin) {
      begin = offset;
      remove_gap(offset, bytes);
    }
  }
  add_gap(begin, end - begin);
}

}  // namespace shmemlab
