#include "hw/job/fault_monitor.hpp"

#include "hw/process/endings.hpp"

namespace shmemlab::hw {
namespace {

void watch_for_faults(Gpu& gpu, StopSignal& stop) {
  using namespace std::chrono_literals;
  gpu.adopt_thread();
  std::optional<std::string> fault;
  for (bool goes_on = true; goes_on && !fault; fault = gpu.fault()) goes_on = stop.sleep_for(200ms);
  if (!fault) return;
  // A program that checks its calls gets the time to report the fault in its own way.
  static_cast<void>(stop.sleep_for(1s));
  fail("a kernel faulted: " + *fault);
}

}  // namespace

FaultMonitor::FaultMonitor(Gpu& gpu)
    : thread_(start_thread("shmemlab-faults", [this, &gpu] { watch_for_faults(gpu, stop_); })) {}

FaultMonitor::~FaultMonitor() {
  stop_.raise();
  thread_.join();
}

}  // namespace shmemlab::hw
