// The devices that a PE sees. Each PE has its own, all of the model that `--machine` names.
#pragma once

#include "sim/hip/api.hpp"
#include "sim/timing/gpu_model.hpp"

namespace shmemlab::sim::hip {

const gpu::Model& model();
/// 94 for gfx942.
int architecture_version();
int device_count();
/// Fails for a number that is no device's.
int checked_device(int device);
bool is_device(hipMemLocation location);
/// Whether the device's kernels may use the other's memory.
bool can_reach(int device, int other);
/// Whether kernels may use any of the host's memory, as an Instinct card can with `HSA_XNACK=1`.
bool reaches_pageable_memory();
/// Whether the address is that of an HDP flush register.
bool is_flush_register(const void* address);
inline int current_device() { return this_host_thread().device; }

}  // namespace shmemlab::sim::hip
