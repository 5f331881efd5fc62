// rocSHMEM's registered local buffers.
#pragma once

#include <cstddef>

#include "src/pe/pe.hpp"

namespace shmemlab {

bool is_registered(const Pe& pe, const void* address);

/// False if the buffer is empty, or overlaps one that is registered.
bool register_buffer(const Call& call, const void* address, std::size_t bytes);
/// False if no buffer starts at `address`.
bool unregister_buffer(const Call& call, const void* address);
void unregister_all_buffers(const Call& call);

}  // namespace shmemlab
