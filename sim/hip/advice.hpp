// Advice and prefetches for managed memory. The program can read them back, and nothing migrates.
#pragma once

#include <cstddef>

namespace shmemlab::sim::hip {

/// So that a later allocation at these addresses starts with none.
void forget_advice(const void* address, std::size_t bytes);

}  // namespace shmemlab::sim::hip
