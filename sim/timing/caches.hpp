// Which PE's cache holds each part of memory, as far as the hosts' transfers show it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace shmemlab::sim::timing {

class Caches {
 public:
  // These return how many of the bytes another PE has to give up or hand over.
  std::size_t read(int pe, const void* start, std::size_t bytes);
  std::size_t write(int pe, const void* start, std::size_t bytes);

 private:
  struct Range {
    std::uintptr_t end = 0;
    int writer = 0;
    bool is_shared = false;  ///< Another PE has read it since.
  };
  using Ranges = std::map<std::uintptr_t, Range>;

  /// Splits the range that holds `address` there, and returns the first range from there on.
  Ranges::iterator split_at(std::uintptr_t address);

  Ranges ranges_;
};

}  // namespace shmemlab::sim::timing
