// The collective calls on the symmetric heap.
#pragma once

#include <cstddef>

#include "src/backend/call.hpp"

namespace shmemlab {

void* allocate(const Call& call, std::size_t bytes);
void* allocate_zeroed(const Call& call, std::size_t count, std::size_t bytes_each);
void* allocate_aligned(const Call& call, std::size_t alignment, std::size_t bytes);
void* reallocate(const Call& call, void* address, std::size_t bytes);
void deallocate(const Call& call, void* address);

}  // namespace shmemlab
