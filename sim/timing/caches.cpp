#include "sim/timing/caches.hpp"

#include "src/support/bits.hpp"

namespace shmemlab::sim::timing {

std::size_t Caches::read(int pe, const void* start, std::size_t bytes) {
  const auto last = split_at(address_of(start) + bytes);
  std::size_t foreign = 0;
  for (auto each = split_at(address_of(start)); each != last; ++each) {
    Range& range = each->second;
    if (range.writer == pe || range.is_shared) continue;
    range.is_shared = true;
    foreign += range.end - each->first;
  }
  return foreign;
}

std::size_t Caches::write(int pe, const void* start, std::size_t bytes) {
  constexpr std::size_t most_ranges = std::size_t{1} << 20U;
  if (ranges_.size() > most_ranges) ranges_.clear();
  const std::uintptr_t end = address_of(start) + bytes;
  const auto last = split_at(end);
  std::size_t foreign = 0;
  for (auto each = split_at(address_of(start)); each != last; each = ranges_.erase(each)) {
    const Range& range = each->second;
    if (range.writer != pe || range.is_shared) foreign += range.end - each->first;
  }
  ranges_[address_of(start)] = {end, pe};
  return foreign;
}

Caches::Ranges::iterator Caches::split_at(std::uintptr_t address) {
  const auto next = ranges_.lower_bound(address);
  if (next == ranges_.begin() || std::prev(next)->second.end <= address) return next;
  Range& before = std::prev(next)->second;
  const auto rest = ranges_.emplace_hint(next, address, before);
  before.end = address;
  return rest;
}

}  // namespace shmemlab::sim::timing
