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
inline int current_device() { return this_host_thread().device; }

}  // namespace shmemlab::sim::hip
