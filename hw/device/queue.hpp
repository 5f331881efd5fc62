// The kernels' end of the queue to the proxy; see commands.hpp. The proxy takes commands in their
// order.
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
/// Two aligned words, of which each lands whole.
SHMEMLAB_KERNEL_CODE void put_pair(Remote dest, std::uint64_t low, std::uint64_t high);
/// Returns the old value if `awaited`. The caller releases first, if it must.
SHMEMLAB_KERNEL_CODE std::uint64_t apply(Remote word, Atomic atomic, bool awaited);
/// A collective's addition, for which no quiet waits: its target does.
SHMEMLAB_KERNEL_CODE void signal(Remote word, std::uint64_t amount, std::size_t bytes);
SHMEMLAB_KERNEL_CODE void fence();
/// Completes every thread's earlier commands. One that `settles` them takes a fence longer, and
/// later quiets and fences then need no command until there is a new one.
SHMEMLAB_KERNEL_CODE void quiet(bool settles);

}  // namespace shmemlab::device::queue
