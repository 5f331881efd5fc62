// The `__device__` variables, which each HIP source names in a constructor; see sim/abi/abi.hpp.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace shmemlab::sim::hip {

struct DeviceVariable {
  std::span<std::byte> memory;  ///< The calling PE's copy.
  bool writable = true;
};

/// The variable that holds this address.
std::optional<DeviceVariable> find_device_variable(const void* address);

/// Whether the program has a HIP source. Without one `__device__` means nothing, so any global may
/// be meant as a symbol.
bool has_hip_source();

}  // namespace shmemlab::sim::hip
