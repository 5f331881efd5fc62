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

/// One block's part of a collective among near PEs, whose members sync before it and after it.
SHMEMLAB_KERNEL_CODE void move_on_stream(const Call& call, Scope scope, const StreamWork& work,
                                         unsigned block, unsigned blocks);

/// The threads of the scope copy one slice, unless the host has withdrawn it.
SHMEMLAB_KERNEL_CODE void copy_slice(const BulkCopy& copy, Scope scope, unsigned slice);

/// The service kernel's whole work. It returns when the host says so, or has long been silent.
SHMEMLAB_KERNEL_CODE void serve_tasks(TaskRing& ring, TaskWindow& window, Scope scope);

}  // namespace shmemlab::device
