// Where the host's side of the hip backend depends on the GPU's maker. The folders amd and nvidia
// each define these; docs/assumptions.md has the sources.
#pragma once

#include <hip/hip_runtime_api.h>

#include <memory>

#include "hw/gpu/aperture.hpp"
#include "hw/process/shareable.hpp"

namespace shmemlab::hw::vendor {

/// The device must be the current one.
std::unique_ptr<Aperture> open_aperture(int device);
/// Coherent between devices, and within the aperture's reach. Null if the GPU has no room.
std::unique_ptr<Shareable> allocate_heap(int device, std::size_t bytes);

bool is_device_memory(const hipPointerAttribute_t& attributes);
/// The error that a kernel's fault has left. `stream` is one of the library's own.
hipError_t lasting_error(hipStream_t stream);

}  // namespace shmemlab::hw::vendor
