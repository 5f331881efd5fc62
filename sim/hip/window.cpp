#include "sim/hip/window.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "sim/system/address_space.hpp"
#include "sim/system/memory_file.hpp"

namespace shmemlab::sim::hip::window {
namespace {

constexpr std::size_t most_bytes = 8192 * gib;
/// A stale pointer faults until this many other ranges have been released.
constexpr std::size_t quarantined_ranges = 1024;

struct Window {
  explicit Window(Region memory)
      : region(std::move(memory)),
        ranges({region.bytes(), region.bytes(), page_size(), quarantined_ranges, gib}) {
    mprotect(region.base(), region.bytes(), PROT_NONE);
  }

  Region region;
  Heap ranges;
};

// Never destroyed: the system may still call into the emulator while it exits.
constinit Window* the_window = nullptr;

std::size_t offset_of(const void* address) {
  return address_of(address) - address_of(the_window->region.base());
}

}  // namespace

std::byte* reserve(const Call& call, std::size_t bytes, std::size_t alignment) {
  for (std::size_t size = most_bytes; the_window == nullptr && size >= gib; size /= 2) {
    if (Region region = Region::try_reserve(size, gib)) the_window = new Window(std::move(region));
  }
  if (the_window == nullptr || bytes > most_bytes) return nullptr;
  const Heap::Block* range = the_window->ranges.allocate(call, align_up(bytes, page_size()),
                                                         std::max(alignment, page_size()));
  return range != nullptr ? the_window->region.base() + range->offset : nullptr;
}

void release(const Call& call, std::byte* base) {
  map_private(base, find(base)->bytes, PROT_NONE);
  the_window->ranges.deallocate(call, offset_of(base));
}

bool contains(const void* address) {
  return the_window != nullptr && the_window->region.contains(address);
}

const Heap::Block* find(const void* address) {
  return contains(address) ? the_window->ranges.find(offset_of(address)) : nullptr;
}

const std::byte* base_of(const Heap::Block& range) {
  return the_window->region.base() + range.offset;
}

}  // namespace shmemlab::sim::hip::window
