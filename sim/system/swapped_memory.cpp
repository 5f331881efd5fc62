#include "sim/system/swapped_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "sim/system/sanitizer.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::sim {
namespace {

/// A range above this is often an array that is mostly untouched, which copying would fill.
constexpr std::size_t large_range = 128 * kib;
/// An interpreter's libraries are mostly in use, and up to here two copies beat two system calls.
constexpr std::size_t large_host_range = 512 * kib;
constexpr std::size_t page_table_span = 2 * mib;

void move_pages(std::byte* to, std::byte* from, std::size_t bytes) {
  if (mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) == MAP_FAILED) {
    backend::reject_usage(
        "too many PEs for the large static arrays in code that was built without the shmemlab "
        "drivers (vm.max_map_count); build that code with them");
  }
}

void zero_unchecked(std::byte* begin, const std::byte* end) {
  static constexpr std::array<std::byte, 4 * kib> zeros{};
  for (; begin < end; begin += zeros.size())
    copy_unchecked(begin, zeros.data(), std::min<std::size_t>(zeros.size(), end - begin));
}

}  // namespace

[[gnu::no_sanitize_address]] void copy_unchecked(std::byte* to, const std::byte* from,
                                                 std::size_t bytes) {
  if (!has_address_sanitizer()) {
    std::memcpy(to, from, bytes);
    return;
  }
  for (std::size_t i = 0; i < bytes; ++i) static_cast<volatile std::byte*>(to)[i] = from[i];
}

void SwappedMemory::add(std::span<std::byte> memory, const std::byte* zero_from, Users users) {
  const std::uintptr_t begin = address_of(memory.data());
  Range range{.memory = memory,
              .pages = memory.last(0),
              .users = users,
              .position = begin % page_size(),
              .stride = align_up(memory.size(), 64)};
  if (!ranges_.empty())
    range.position += align_up(ranges_.back().position + ranges_.back().memory.size(), mib) + mib;
  range.lead = begin % 64;
  std::size_t known = memory.size();
  if (memory.size() >= (users == Users::host ? large_host_range : large_range)) {
    const std::size_t head = align_up(begin, page_size()) - begin;
    range.pages = memory.subspan(head, align_down(memory.size() - head, page_size()));
    range.lead = begin % page_table_span;
    range.stride = align_up(memory.size() + page_size(), page_table_span);
    if (zero_from != nullptr) {
      known = std::clamp(address_of(zero_from), begin, begin + memory.size()) - begin;
    }
  }
  range.initial.add(0, memory.first(known));
  range.parking =
      Region::reserve(saturating_add(range.lead, saturating_multiply(range.stride, owners_)),
                      "the program's static data", page_table_span);
  if (range.pages.empty()) {
    add_leak_roots(range.parking.base(), std::min(range.parking.bytes(), 64 * mib));
  } else {
    // Only pages of one anonymous mapping move together.
    Region blank = Region::reserve(range.pages.size(), "the program's static data");
    move_pages(range.pages.data(), blank.base(), range.pages.size());
  }
  starts_.insert(std::ranges::upper_bound(starts_, begin, {}, &Start::address),
                 {begin, ranges_.size()});
  ranges_.push_back(std::move(range));
}

std::byte* SwappedMemory::address_at(std::size_t position) const {
  const Range& range = std::ranges::upper_bound(ranges_, position, {}, &Range::position)[-1];
  return range.memory.data() + (position - range.position);
}

void SwappedMemory::initialize(std::size_t first, std::size_t last) const {
  for (const Range& range : std::span(ranges_).subspan(first, last - first)) {
    discard_pages(range.pages.data(), range.pages.size());
    zero_unchecked(range.memory.data(), range.pages.data());
    zero_unchecked(range.pages.data() + range.pages.size(),
                   range.memory.data() + range.memory.size());
    range.initial.restore(range.memory.data(), copy_unchecked);
  }
}

void SwappedMemory::swap_in(std::size_t owner, Users users) const {
  for (const Range& range : ranges_) {
    if (range.users != users) continue;
    const auto exchange = [&](std::byte* begin, std::byte* end, const auto& move) {
      if (begin == end) return;
      const auto bytes = static_cast<std::size_t>(end - begin);
      move(range.parked(resident_of(users), begin), begin, bytes);
      move(begin, range.parked(owner, begin), bytes);
    };
    std::byte* pages_end = range.pages.data() + range.pages.size();
    exchange(range.memory.data(), range.pages.data(), copy_unchecked);
    exchange(range.pages.data(), pages_end, move_pages);
    exchange(pages_end, range.memory.data() + range.memory.size(), copy_unchecked);
  }
}

}  // namespace shmemlab::sim
