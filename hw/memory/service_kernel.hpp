// The host's side of a device::TaskRing.
#pragma once

#include <chrono>
#include <span>

#include "hw/memory/gpu_thread.hpp"
#include "hw/memory/heap_batch.hpp"

namespace shmemlab::hw {

/// No method waits. The kernel may find no room on the GPU, so nothing can depend on it.
class ServiceKernel {
 public:
  enum class Outcome : std::uint8_t { under_way, landed, taken_back };
  static constexpr std::size_t most_operations = device::TaskRing::size / 2;

  explicit ServiceKernel(Gpu& gpu);

  /// Launches it, unless that has been done and it has not left.
  void request();
  /// Whether it takes a batch. The last must have had its outcome.
  [[nodiscard]] bool is_ready();
  /// The operations are in the order of their steps. A transfer's host side is pinned.
  void post(std::span<const HeapOperation> operations);
  /// Of the operations that were posted. None of them has been carried out if they are taken back.
  [[nodiscard]] Outcome outcome(std::span<const HeapOperation> operations);
  /// For when there is nothing to post. It sends the kernel away soon, since the program's
  /// hipDeviceSynchronize waits for it too.
  void note_idleness();

 private:
  using Clock = std::chrono::steady_clock;
  enum class State : std::uint8_t { absent, launched, serving, leaving };

  [[nodiscard]] device::TaskRing::Status status() const;
  [[nodiscard]] device::Slot<device::Task>& slot(std::size_t index) const {
    return ring_.slots[(next_ + index) % device::TaskRing::size];
  }
  void clear_next_slots(std::size_t from, std::size_t to);

  Gpu& gpu_;
  std::shared_ptr<std::byte> pinned_;
  device::TaskRing& ring_;
  State state_ = State::absent;
  std::size_t next_ = 0;  ///< The first slot of the batch under way, or else of the next.
  std::size_t cleared_ = 0;
  std::uint32_t batches_ = 0;
  Clock::time_point arrival_;
  Clock::time_point last_work_;
  GpuThread launcher_;
};

}  // namespace shmemlab::hw
