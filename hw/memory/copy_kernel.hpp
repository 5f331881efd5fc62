// The host's side of a device::CopyOffer.
#pragma once

#include <mutex>
#include <vector>

#include "hw/memory/gpu_thread.hpp"

namespace shmemlab::hw {

/// Has a kernel make long copies, which is many times faster than the host's way, whenever the GPU
/// has room for one.
class CopyKernel {
 public:
  struct Range {
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  /// A shorter copy is over before a kernel has started.
  static constexpr std::size_t least_bytes = 64 * kib;

  explicit CopyKernel(Gpu& gpu);

  /// Returns the parts that no kernel has copied, and that none will. It waits about as long as the
  /// host would need for the copy, at most. A null `source` stands for zeros.
  [[nodiscard]] std::vector<Range> offer(void* dest, const void* source, std::size_t bytes);

 private:
  using Progress = device::CopyOffer::Progress;

  [[nodiscard]] Progress progress_of(unsigned slice) const;
  [[nodiscard]] bool any_slice_is(Progress progress) const;

  Gpu& gpu_;
  std::shared_ptr<std::byte> pinned_;
  device::CopyOffer& offer_;
  std::mutex offering_;
  unsigned slices_ = 0;  ///< How many slices the latest offer has.
  GpuThread launcher_;
};

}  // namespace shmemlab::hw
