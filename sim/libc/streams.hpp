// stdin, stdout and stderr, and the C++ streams over them.
//
// The system's streams reach the kernel by calls that cannot be interposed, so ours replace them.
// All PEs share the two for output: a switch empties their buffers into the PE's own lines.
#pragma once

#include <cstdio>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

void replace_standard_streams();
void assign_standard_streams(Process& process);
/// Hands on what the running PE has left in the buffers.
void drain_standard_streams();

/// The running PE's stream for descriptor 0, 1 or 2.
std::FILE* standard_stream(int standard);
/// Whether it is one that the PEs share, which must not be closed or changed.
bool is_our_stream(const std::FILE* stream);
/// After the running PE has changed what descriptor 0 is.
void follow_redirected_input();

/// A stream that uses the emulator's `read` and `write`.
std::FILE* open_stream(int descriptor, const char* mode);
/// Whether the program reads or writes wide characters, which such a stream cannot do.
bool uses_wide_streams();

}  // namespace shmemlab::sim::libc
