// Turns a GPU's clock into the host's. The two drift apart, so a thread keeps comparing them.
#pragma once

#include <deque>
#include <mutex>

#include "hw/gpu/gpu.hpp"
#include "hw/process/threads.hpp"

namespace shmemlab::hw {

class GpuClock {
 public:
  /// Takes some milliseconds, to learn the rate.
  explicit GpuClock(Gpu& gpu);

  /// The monotonic_time() at which the GPU's clock showed `ticks`. It is best for recent ones.
  [[nodiscard]] std::int64_t time_of(std::uint64_t ticks) const;
  [[nodiscard]] double nanoseconds_a_tick() const;

 private:
  struct Reading {
    std::uint64_t ticks = 0;
    std::int64_t time = 0;
    std::int64_t doubt = INT64_MAX;  ///< The most by which `time` can be wrong.
  };

  /// Empty if the GPU has failed, or the clock is being destroyed.
  std::optional<Reading> read();
  Reading read_well();
  void add(const Reading& reading);
  void keep_reading();

  Gpu& gpu_;
  std::shared_ptr<std::byte> probe_;
  mutable std::mutex mutex_;
  std::deque<Reading> readings_;
  double nanoseconds_a_tick_ = 1;
  BackgroundThread thread_;
};

}  // namespace shmemlab::hw
