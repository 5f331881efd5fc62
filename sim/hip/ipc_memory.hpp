// IPC handles of device memory.
#pragma once

#include "sim/hip/memory.hpp"

namespace shmemlab::sim::hip {

/// Gives back the memory of a block that the table has forgotten: the PE's own, or a peer's.
void release_block(const Call& call, const Allocation& block);

}  // namespace shmemlab::sim::hip
