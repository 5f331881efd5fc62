// The addresses of malloc's blocks that were freed long ago. The allocator never gets them back, so
// a stale pointer is found however old it is. Only their pages go back to the system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace shmemlab::sim::observe {

class FreedRanges {
 public:
  /// Blocks that lie side by side.
  struct Range {
    std::uintptr_t end = 0;
    std::uintptr_t second_block = 0;
    const void* freed_at = nullptr;  ///< Null if they were freed at different places.
  };

  void add(const void* block, std::size_t usable_bytes, const void* freed_at);
  [[nodiscard]] const Range* find(const void* pointer) const;
  /// Shrinks [first, end) to its part around the pointer that is in no range.
  void clip(const void* pointer, std::uintptr_t& first, std::uintptr_t& end) const;

 private:
  std::map<std::uintptr_t, Range> ranges_;
};

}  // namespace shmemlab::sim::observe
