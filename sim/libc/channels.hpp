// Pipes, FIFOs and sockets. A call that would block waits without holding up the other PEs.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <span>

#include "src/support/function_ref.hpp"

namespace shmemlab::sim::libc {

// These are for a running PE, and fail as the system's calls do.

/// `receive` is a call that reads from the descriptor, which may be of any kind.
ssize_t read_when_ready(const char* call, int descriptor, FunctionRef<ssize_t()> receive);
/// The descriptor must be one of the PE's channels.
ssize_t write_to_channel(const char* call, int descriptor, std::span<const iovec> parts);
bool is_own_channel(int descriptor);

bool is_fifo(int directory, const char* path);
int open_fifo(int directory, const char* path, int flags);

}  // namespace shmemlab::sim::libc
