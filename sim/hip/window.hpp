// The addresses at which shared memory is mapped, and those that programs reserve. Nothing can be
// read or written there until something is mapped.
#pragma once

#include <cstddef>

#include "src/backend/heap.hpp"

namespace shmemlab::sim::hip::window {

/// Whole pages. Null if there is no room.
std::byte* reserve(const Call& call, std::size_t bytes, std::size_t alignment = 1);
/// Removes what is mapped there too.
void release(const Call& call, std::byte* base);
bool contains(const void* address);
/// The range around the address, which may have been released. Null if none is remembered.
const Heap::Block* find(const void* address);
const std::byte* base_of(const Heap::Block& range);

}  // namespace shmemlab::sim::hip::window
