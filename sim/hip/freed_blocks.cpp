#include "sim/hip/freed_blocks.hpp"

#include <algorithm>

#include "sim/hip/ipc_memory.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim::hip {

struct FreedBlocks::Entry {
  Call call;
  Allocation block;  ///< Its base is null once the memory is someone else's.
  std::uint32_t stream = 0;
  bool is_kept = true;      ///< Otherwise the memory goes back as soon as it is out of use.
  bool is_reached = false;  ///< The stream has come to the free.
};

void FreedBlocks::release(Entry& entry) {
  entry.is_kept = false;
  if (!entry.is_reached || entry.block.base == nullptr) return;
  release_block(entry.call, entry.block);
  entry.block = {.bytes = entry.block.bytes};
}

// Where a stale pointer would be found, or a peer may have one, the pool only counts the block.
void FreedBlocks::add(const Call& call, Stream& stream, const Allocation& block) {
  constexpr std::size_t most_entries = 64;
  const bool is_watched = is_observed<events::MemoryFreed>() || has_memory_checker();
  const auto entry =
      std::make_shared<Entry>(Entry{call, block, stream.id, !is_watched && !block.share});
  entries_.push_back(entry);
  if (entries_.size() > most_entries) {
    release(*entries_.front());
    entries_.pop_front();
  }
  submit(call, stream, Delay::none, [entry] {
    entry->is_reached = true;
    if (!entry->is_kept) release(*entry);
  });
}

std::byte* FreedBlocks::take(const Stream& stream, std::size_t bytes, bool from_other_streams) {
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry->block.bytes == bytes &&
           (entry->stream == stream.id || (from_other_streams && entry->is_reached));
  });
  if (found == entries_.end()) return nullptr;
  std::byte* base = (*found)->is_kept ? std::exchange((*found)->block.base, nullptr) : nullptr;
  entries_.erase(found);
  return base;
}

void FreedBlocks::trim_to(std::size_t bytes) {
  std::size_t left = this->bytes();
  for (auto next = entries_.begin(); next != entries_.end() && left > bytes;) {
    if (!(*next)->is_reached) {
      ++next;
      continue;
    }
    left -= (*next)->block.bytes;
    release(**next);
    next = entries_.erase(next);
  }
}

void FreedBlocks::release_all() {
  for (const std::shared_ptr<Entry>& entry : std::exchange(entries_, {})) release(*entry);
}

std::size_t FreedBlocks::bytes() const {
  std::size_t sum = 0;
  for (const std::shared_ptr<Entry>& entry : entries_) sum += entry->block.bytes;
  return sum;
}

}  // namespace shmemlab::sim::hip
