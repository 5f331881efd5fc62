// The device library's entry points: the calls that it shares with the host, and a few of its own.
#pragma once

#include "hw/device/places.hpp"
#include "src/api/device_calls.hpp"
#include "src/core/stream.hpp"

namespace shmemlab::device {

SHMEMLAB_KERNEL_CODE inline int my_pe(const Call& call) {
  initialized_pe(call);
  return state.me;
}

SHMEMLAB_KERNEL_CODE inline int n_pes(const Call& call) {
  initialized_pe(call);
  return state.size;
}

/// The work has landed when all threads of the scope have returned.
SHMEMLAB_KERNEL_CODE void run_on_stream(const Call& call, Scope scope, const StreamWork& work);

/// The threads of the scope copy one slice, unless the host has withdrawn it.
SHMEMLAB_KERNEL_CODE void copy_slice(const BulkCopy& copy, Scope scope, unsigned slice);

}  // namespace shmemlab::device
