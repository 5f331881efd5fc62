// Keeps the PEs' output apart. A line is written when its PE completes it, in one piece.
#pragma once

#include <string_view>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// Writes to standard output or error, as the caller has them. Returns false and sets errno on
/// failure.
bool write_output(int descriptor, std::string_view text);

/// Writes out the PE's unfinished lines.
void release_lines(const Process& process);
void stop_holding_lines();

}  // namespace shmemlab::sim::libc
