// A GPU's heap is one allocation, so no other memory can take the place of a part of it.

#include "src/core/symmetric_buffer.hpp"

namespace shmemlab::backend {

const char* why_not_symmetric(const void* /*address*/, std::size_t /*bytes*/) {
  return "the hip backend cannot register symmetric buffers; use rocshmem_malloc";
}

bool join_to_block(void* /*block*/, const void* /*address*/, std::size_t /*bytes*/) {
  return false;
}

bool part_from_block(void* /*block*/) { return false; }

}  // namespace shmemlab::backend
