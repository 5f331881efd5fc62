// Each executable or shared library has a copy of the device library, which registers itself.
#pragma once

#include <hip/hip_runtime_api.h>

#include "hw/device/layout.hpp"
#include "src/core/stream.hpp"

namespace shmemlab::hw {

struct DeviceImage {
  hipError_t (*find_state)(void** address);
  /// With `movers`, that many blocks run move_on_stream(). Otherwise, one runs run_on_stream().
  hipError_t (*launch_work)(const device::StreamCall& call, const void* site,
                            const StreamWork& work, unsigned movers, hipStream_t stream);
  hipError_t (*launch_copy)(const device::BulkCopy& copy, hipStream_t stream);
  hipError_t (*launch_service)(device::TaskRing* ring, unsigned threads, hipStream_t stream);
  hipError_t (*launch_probe)(device::ClockProbe* probe, hipStream_t stream);
};

/// The copy in the executable or library that calls this.
DeviceImage own_image();

[[gnu::visibility("default")]] void add_image(const DeviceImage& image);
[[gnu::visibility("default")]] void remove_image(const DeviceImage& image);
const DeviceImage& any_image();

}  // namespace shmemlab::hw
