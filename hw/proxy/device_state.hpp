// The host's end of the device library: it makes the library's state, and reads its mailbox.
#pragma once

#include <array>

#include "hw/gpu/kernel_memory.hpp"
#include "hw/memory/host_access.hpp"
#include "hw/process/waiting.hpp"

namespace shmemlab::hw {

class DeviceState {
 public:
  /// `settings` is the state without its memory, which this adds. `gpu` may be null.
  DeviceState(Gpu* gpu, const AddressSpace& memory, HostAccess& access,
              const device::State& settings);
  ~DeviceState();
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;

  void set_team(std::size_t slot, const device::Team& team) const;
  [[nodiscard]] const device::Queue& queue() const { return state_.queue; }

  // The watchdog's calls.

  /// Warns of the kernels' misuses, and ends the job for one that no program survives.
  void report_misuses() const;
  /// How long the oldest wait of a kernel has lasted, from the first call of this that saw it.
  Clock::duration longest_wait();
  [[nodiscard]] std::vector<std::string> describe_waits() const;

 private:
  template <class Value>
  const Value* upload(const std::vector<Value>& values);
  device::Area upload(const Area& area);

  Gpu* gpu_;
  const AddressSpace& memory_;
  HostAccess& access_;
  KernelArrays arrays_;
  device::State state_;
  /// Each record's serial, and when it was first seen.
  std::array<std::pair<std::uint64_t, Clock::time_point>, device::max_long_waits> seen_waits_{};
};

}  // namespace shmemlab::hw
