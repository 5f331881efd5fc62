// The ways in which the running thread reports that it may be waiting.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/timing/time.hpp"

namespace shmemlab::sim {

/// Up to the first eight bytes, zero-extended.
std::uint64_t peek(const void* address, std::size_t bytes);

/// A call that reads `address` and changes nothing, such as taking a free mutex. It counts as one
/// volatile read. `address` may be null.
void count_read(const char* call, const void* address, std::size_t bytes);

/// A call whose only purpose is to let others run.
void idle_call(const char* call);

Time read_clock(const char* call);

}  // namespace shmemlab::sim
