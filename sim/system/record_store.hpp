#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "src/support/bits.hpp"

namespace shmemlab::sim {

inline constexpr std::size_t huge_page_bytes = 2 * mib;

/// Memory for free(), aligned to a cache line. If it has the size of a huge page, the system is
/// asked for one. Throws std::bad_alloc.
void* allocate_records(std::size_t bytes);

/// Holds records at stable addresses until it is destroyed. A large job has millions, and visits
/// them at random. So they go into huge pages, which saves most page faults and misses of the TLB.
template <class T>
class RecordStore {
 public:
  RecordStore() = default;
  RecordStore(const RecordStore&) = delete;
  RecordStore& operator=(const RecordStore&) = delete;
  ~RecordStore() {
    for (const std::span<T> chunk : chunks_) {
      std::destroy(chunk.begin(), chunk.end());
      std::free(chunk.data());
    }
  }

  T& add() {
    if (room_ == 0) grow();
    std::span<T>& chunk = chunks_.back();
    T* record = std::construct_at(chunk.data() + chunk.size());
    chunk = {chunk.data(), chunk.size() + 1};
    --room_;
    ++size_;
    return *record;
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  void grow() {
    const std::size_t bytes = std::clamp(size_ * sizeof(T), 16 * kib, huge_page_bytes);
    chunks_.emplace_back(static_cast<T*>(allocate_records(bytes)), 0);
    room_ = bytes / sizeof(T);
  }

  std::vector<std::span<T>> chunks_;  ///< The part of each that is in use.
  std::size_t room_ = 0;
  std::size_t size_ = 0;
};

/// Picks one of a table's `slots`, which are a power of two. Keys at even distances are spread out.
[[gnu::always_inline]] constexpr std::size_t slot_for(std::uint64_t key, std::size_t slots) {
  return (key * 0x9e3779b97f4a7c15U) >> (std::countl_zero(slots) + 1);
}

/// Starts to load all of a record that will be used soon, so that its cache misses overlap.
/// The pointer may be null or stale. GCC drops the calls of a function that only prefetches, unless
/// it is inlined first.
template <class T>
[[gnu::always_inline]] inline void prefetch_record_at(const T* record) {
  constexpr std::size_t line = 64;
  // A record that does not start a line may reach into one more.
  constexpr std::size_t reach = sizeof(T) + (alignof(T) < line ? line - alignof(T) : 0);
  for (std::size_t offset = 0; offset < reach; offset += line) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(address_of(record) + std::min(offset, sizeof(T) - 1)));
  }
}

template <class T>
[[gnu::always_inline]] inline void prefetch_record(const T& record) {
  prefetch_record_at(&record);
}

}  // namespace shmemlab::sim
