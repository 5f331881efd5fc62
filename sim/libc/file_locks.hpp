// Locks on files. Those of `flock` belong to an open file, and so tell the PEs apart by themselves.
// Those of `fcntl` and `lockf` belong to a process, so each PE takes them as locks of an open file
// of its own.
#pragma once

#include <fcntl.h>

namespace shmemlab::sim::libc {

bool is_lock_command(int command);
/// `fcntl` with such a command, for the running PE.
int control_lock(const char* call, int descriptor, int command, struct flock* lock);

/// A process loses its locks on a file when it closes any descriptor of it.
void release_locks_before_closing(int descriptor);
void release_all_locks();

}  // namespace shmemlab::sim::libc
