// The kernels' end of the queue to the proxy; see Slot. The proxy takes commands in their order.
#pragma once

#include "hw/device/thread_group.hpp"

namespace shmemlab::device::queue {

/// Each thread of the group must call these.
SHMEMLAB_KERNEL_CODE void put(ThreadGroup threads, Remote dest, const void* source, Shape shape,
                              Completion completion);
SHMEMLAB_KERNEL_CODE void get(ThreadGroup threads, void* dest, Remote source, Shape shape,
                              Completion completion);
/// Of up to 8 bytes. Neighbouring lanes that move neighbouring words share a command.
SHMEMLAB_KERNEL_CODE void put_word(Remote dest, std::uint64_t word, std::size_t bytes);
SHMEMLAB_KERNEL_CODE std::uint64_t get_word(Remote source, std::size_t bytes);
/// Returns the old value if `awaited`.
SHMEMLAB_KERNEL_CODE std::uint64_t apply(Remote word, Atomic atomic, bool awaited);
SHMEMLAB_KERNEL_CODE void fence();
/// Completes every thread's earlier commands.
SHMEMLAB_KERNEL_CODE void quiet();

}  // namespace shmemlab::device::queue
