// How much other memory each PE goes through before it comes back to the same data. That decides
// which of its caches can still hold the data, however short each transfer is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace shmemlab::sim::timing {

/// One PE's. A buffer is known by its start, and counts once however often it is used.
class WorkingSet {
 public:
  /// Returns the bytes of all buffers that have been used since this one last was, its own
  /// included, or zero if it never was.
  std::size_t touch(std::uintptr_t start, std::size_t bytes);

 private:
  struct Touch {
    std::size_t number = 0;  ///< They count from 1.
    std::size_t bytes = 0;
  };

  [[nodiscard]] std::size_t bytes_up_to(std::size_t number) const;
  void append(Touch& touch);
  void renumber();

  std::unordered_map<std::uintptr_t, Touch> latest_;
  /// A Fenwick tree over the touches. Those that are not their buffer's latest have no bytes.
  std::vector<std::size_t> sums_;
};

}  // namespace shmemlab::sim::timing
