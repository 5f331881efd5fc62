// The host's end of the ring through which kernels hand their calls to the trace.
#pragma once

#include <unordered_map>

#include "hw/gpu/kernel_memory.hpp"
#include "hw/memory/host_access.hpp"
#include "hw/trace/gpu_clock.hpp"

namespace shmemlab::hw {

/// With a GPU, a thread empties the ring while kernels run, so that a hang leaves its open calls.
class KernelTrace {
 public:
  /// `gpu` may be null.
  KernelTrace(Gpu* gpu, HostAccess& access, std::size_t bytes, bool keeps_payloads);
  ~KernelTrace();
  KernelTrace(const KernelTrace&) = delete;
  KernelTrace& operator=(const KernelTrace&) = delete;

  [[nodiscard]] const device::TraceRing& ring() const { return ring_; }
  /// Records what the ring holds, and counts what is lost. Returns false if it was empty.
  bool take();

 private:
  void record(const device::TraceSlot& slot);
  void count_loss();
  void keep_taking();

  HostAccess& access_;
  KernelArrays arrays_;
  std::optional<GpuClock> clock_;
  device::TraceRing ring_;

  std::timed_mutex mutex_;
  // By the kernels' numbers for their calls.
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> lists_;
  std::unordered_map<std::uint64_t, std::uint64_t> open_calls_;
  std::uint64_t ended_calls_ = 0;
  std::uint64_t lost_calls_ = 0;

  BackgroundThread thread_;
};

}  // namespace shmemlab::hw
