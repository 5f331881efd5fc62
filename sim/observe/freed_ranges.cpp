#include "sim/observe/freed_ranges.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "sim/system/address_space.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::observe {
namespace {

/// What the allocator keeps before each block.
constexpr std::uintptr_t header_bytes = 16;

/// Gives back those units of [first, end) that lie whole in it and touch [from, to).
template <class Action>
void for_whole_units(std::uintptr_t unit, std::uintptr_t first, std::uintptr_t end,
                     std::uintptr_t from, std::uintptr_t to, const Action& action) {
  first = std::max(align_up(first, unit), align_down(from, unit));
  end = std::min(align_down(end, unit), align_up(to, unit));
  if (first < end) action(reinterpret_cast<void*>(first), end - first);
}

// A new mapping also frees the page tables, and does not count against the system's commit limit.
void give_back(std::uintptr_t first, std::uintptr_t end, std::uintptr_t from, std::uintptr_t to) {
  for_whole_units(page_size(), first, end, from, to,
                  [](void* at, std::size_t bytes) { madvise(at, bytes, MADV_DONTNEED); });
  for_whole_units(32 * mib, first, end, from, to, [](void* at, std::size_t bytes) {
    // NOLINTNEXTLINE(bugprone-unused-return-value): the pages have gone back in any case.
    mmap(at, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
         -1, 0);
  });
}

}  // namespace

// To free the block before a range, the allocator reads the range's first two headers.
void FreedRanges::add(const void* block, std::size_t usable_bytes, const void* freed_at) {
  std::uintptr_t first = address_of(block);
  Range range{first + usable_bytes, first + usable_bytes + header_bytes, freed_at};
  std::uintptr_t changed_end = range.end;
  const auto absorb = [&](auto neighbour) {
    if (neighbour->second.freed_at != freed_at) range.freed_at = nullptr;
    ranges_.erase(neighbour);
  };
  if (const auto after = ranges_.lower_bound(range.end);
      after != ranges_.end() && after->first - range.end <= header_bytes) {
    changed_end = after->second.second_block;
    range.end = after->second.end;
    absorb(after);
  }
  if (const auto next = ranges_.lower_bound(first);
      next != ranges_.begin() && first - std::prev(next)->second.end <= header_bytes) {
    const auto before = std::prev(next);
    first = before->first;
    range.second_block = before->second.second_block;
    absorb(before);
  }
  ranges_[first] = range;
  if (first == address_of(block)) give_back(first, first + usable_bytes, first, range.end);
  give_back(range.second_block, range.end, address_of(block) - header_bytes, changed_end);
}

const FreedRanges::Range* FreedRanges::find(const void* pointer) const {
  const auto after = ranges_.upper_bound(address_of(pointer));
  if (after == ranges_.begin()) return nullptr;
  const Range& range = std::prev(after)->second;
  return address_of(pointer) < range.end ? &range : nullptr;
}

void FreedRanges::clip(const void* pointer, std::uintptr_t& first, std::uintptr_t& end) const {
  const auto after = ranges_.upper_bound(address_of(pointer));
  if (after != ranges_.end()) end = std::min(end, after->first);
  if (after != ranges_.begin()) first = std::max(first, std::prev(after)->second.end);
}

}  // namespace shmemlab::sim::observe
