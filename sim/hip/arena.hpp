// The memory behind HIP's allocations. All PEs share a few large mappings, since a job can have
// more PEs, let alone allocations, than a process can have mappings.
#pragma once

#include <cstddef>

#include "src/backend/heap.hpp"

namespace shmemlab::sim::hip::arena {

inline constexpr std::size_t alignment = 256;

/// Zeroed memory, or null if the system has no address space left. A block can be shared with other
/// processes only if it has its pages to itself.
std::byte* allocate(const Call& call, std::size_t bytes, bool own_pages);
void release(const Call& call, std::byte* base);
/// As release(), for a block that the program has freed already, or has never been given.
void recycle(const Call& call, std::byte* base);
bool contains(const void* address);
/// The block around the address, which may have been freed, and its base. Null if there is none.
std::pair<const Heap::Block*, const std::byte*> find(const void* address);

}  // namespace shmemlab::sim::hip::arena
