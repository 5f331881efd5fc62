// rocSHMEM's registered symmetric buffers. Each takes a block of the symmetric heap, whose address
// the program uses in its calls.
#pragma once

#include <cstddef>

#include "src/backend/call.hpp"

namespace shmemlab {

// Both are collective.
/// Null on all PEs if any PE's buffer cannot be registered.
void* register_symmetric(const Call& call, const void* address, std::size_t bytes);
bool unregister_symmetric(const Call& call, void* block);

// The backend that a program links defines these.
namespace backend {

/// Null if the buffer can be registered.
const char* why_not_symmetric(const void* address, std::size_t bytes);
/// Makes the block the same memory as the buffer, with the buffer's contents.
bool join_to_block(void* block, const void* address, std::size_t bytes);
/// Returns false if no buffer is joined to it. The buffer keeps the contents.
bool part_from_block(void* block);

}  // namespace backend
}  // namespace shmemlab
