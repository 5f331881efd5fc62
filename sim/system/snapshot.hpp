#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace shmemlab::sim {

/// The initial value of a block of variables. It leaves out runs of zeros, so that a large array
/// costs a PE only what the PE touches.
class Snapshot {
 public:
  /// Offsets must rise from call to call. The source may hold a sanitizer's red zones.
  [[gnu::no_sanitize_address]] void add(std::size_t offset, std::span<const std::byte> source) {
    constexpr std::size_t longest_gap = 256;
    for (std::size_t i = 0; i < source.size(); ++i) {
      const std::byte value = source.data()[i];
      if (value == std::byte{0}) continue;
      const std::size_t at = offset + i;
      if (runs_.empty() || at > runs_.back().offset + runs_.back().bytes.size() + longest_gap) {
        runs_.push_back({at, {}});
      }
      Run& run = runs_.back();
      run.bytes.resize(at - run.offset);
      run.bytes.push_back(value);
    }
  }

  /// `block` must be zero.
  template <class Copy>
  void restore(std::byte* block, const Copy& copy) const {
    for (const Run& run : runs_) copy(block + run.offset, run.bytes.data(), run.bytes.size());
  }

 private:
  struct Run {
    std::size_t offset;
    std::vector<std::byte> bytes;
  };
  std::vector<Run> runs_;
};

}  // namespace shmemlab::sim
