#pragma once

#include <thread>

#include "hw/gpu/gpu.hpp"
#include "hw/process/threads.hpp"

namespace shmemlab::hw {

/// Ends the job when a kernel has faulted. The run-time only tells those who ask, and the other PEs
/// would wait for that kernel for ever. Asking can block, so the watchdog's thread cannot do it.
class FaultMonitor {
 public:
  explicit FaultMonitor(Gpu& gpu);
  /// Asks one last time.
  ~FaultMonitor();
  FaultMonitor(const FaultMonitor&) = delete;
  FaultMonitor& operator=(const FaultMonitor&) = delete;

 private:
  StopSignal stop_;
  std::thread thread_;
};

}  // namespace shmemlab::hw
