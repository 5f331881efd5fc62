// The streams that each PE has opened.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// Flushes the streams of the PE whose descriptors are in place. Returns as fflush does.
int flush_files(const Process& process);
/// Call it only when no PE will run again.
void flush_all_files();

}  // namespace shmemlab::sim::libc
