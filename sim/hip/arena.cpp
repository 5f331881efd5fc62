#include "sim/hip/arena.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "sim/engine/events.hpp"
#include "sim/system/address_space.hpp"
#include "sim/system/sanitizer.hpp"
#include "src/backend/heap.hpp"

namespace shmemlab::sim::hip::arena {
namespace {

constexpr std::size_t first_chunk_bytes = 256 * mib;
constexpr std::size_t largest_step = 1024 * gib;

bool is_checked() { return is_observed<events::MemoryAllocated>(); }

struct Chunk {
  explicit Chunk(Region memory)
      : region(std::move(memory)),
        heap({.quota = region.bytes(),
              .span = region.bytes(),
              .max_red_zone = alignment,
              // A stale pointer is recognised until so many other blocks have been freed.
              .quarantine = is_checked() ? SIZE_MAX : 1024}) {}

  Region region;
  Heap heap;
};

// Never destroyed: the system may still call into the emulator while it exits.
// It has no guard, since the race detector asks for the memory of each guard that is taken.
std::deque<Chunk>& chunks() {
  static constinit std::deque<Chunk>* all = nullptr;
  if (all == nullptr) all = new std::deque<Chunk>;
  return *all;
}

Chunk* chunk_of(const void* address) {
  const auto found = std::ranges::find_if(
      chunks(), [&](const Chunk& chunk) { return chunk.region.contains(address); });
  return found == chunks().end() ? nullptr : &*found;
}

const Heap::Block& block_at(const std::byte* base) {
  const Chunk& chunk = *chunk_of(base);
  return *chunk.heap.find(static_cast<std::size_t>(base - chunk.region.base()));
}

/// Chunks grow, so that there are few.
Chunk* add_chunk(std::size_t bytes) {
  const std::size_t needed = bytes + mib;
  const std::size_t step = chunks().empty()
                               ? first_chunk_bytes
                               : std::min(2 * chunks().back().region.bytes(), largest_step);
  Region region = Region::try_reserve(std::max(needed, step));
  if (!region) region = Region::try_reserve(needed);
  mark_unused(region.base(), region.bytes());
  return region ? &chunks().emplace_back(std::move(region)) : nullptr;
}

std::byte* allocate_in(const Call& call, Chunk& chunk, std::size_t bytes, bool own_pages) {
  const std::size_t taken = own_pages ? align_up(bytes, page_size()) : bytes;
  // Programs expect a large block to start a page.
  const Heap::Block* block =
      chunk.heap.allocate(call, taken, taken < page_size() ? alignment : page_size());
  if (block == nullptr) return nullptr;
  std::byte* base = chunk.region.base() + block->offset;
  permit_access(base, bytes);
  forbid_access(base + bytes, block->extent - bytes);
  return base;
}

}  // namespace

std::byte* allocate(const Call& call, std::size_t bytes, bool own_pages) {
  // Asking a full chunk empties its quarantine. So the newest goes first, and a checked run asks
  // those that are full only when the system has no room for another.
  const auto in_old_chunk = [&](std::size_t least_gap) -> std::byte* {
    for (Chunk& chunk : std::views::reverse(chunks())) {
      if (chunk.heap.largest_gap() < least_gap) continue;
      if (std::byte* base = allocate_in(call, chunk, bytes, own_pages)) return base;
    }
    return nullptr;
  };
  if (std::byte* base = in_old_chunk(is_checked() ? bytes + (4 * page_size()) : 0)) return base;
  Chunk* fresh = add_chunk(bytes);
  return fresh != nullptr ? allocate_in(call, *fresh, bytes, own_pages) : in_old_chunk(0);
}

void release(const Call& call, std::byte* base) {
  publish(events::MemoryFreed{call, base, block_at(base).bytes});
  recycle(call, base);
}

void recycle(const Call& call, std::byte* base) {
  const Heap::Block& block = block_at(base);
  permit_access(base, block.extent);
  zero_sparsely(base, block.extent);
  forbid_access(base, block.extent);
  chunk_of(base)->heap.deallocate(call, block.offset);
}

std::pair<const Heap::Block*, const std::byte*> find(const void* address) {
  const Chunk* chunk = chunk_of(address);
  const Heap::Block* block =
      chunk != nullptr ? chunk->heap.find(address_of(address) - address_of(chunk->region.base()))
                       : nullptr;
  return {block, block != nullptr ? chunk->region.base() + block->offset : nullptr};
}

bool contains(const void* address) { return chunk_of(address) != nullptr; }

}  // namespace shmemlab::sim::hip::arena
