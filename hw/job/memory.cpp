// The backend's side of symmetric memory; see src/backend/backend.hpp.

#include "src/backend/backend.hpp"

#include "hw/job/job.hpp"

namespace shmemlab::backend {

using hw::the_job;

std::size_t find_in_heap(const void* address) {
  return the_job->memory.area(Segment::heap).offset_of(address).value_or(outside_heap);
}

std::optional<StaticObject> find_static(const void* address) {
  return the_job->memory.find_static(address);
}

const char* why_not_shared(const Call& /*call*/, const void* /*address*/, Segment /*segment*/) {
  return nullptr;
}

bool is_device_memory(const void* address) { return the_job->access.on_gpu(address); }

void* map_block(const Heap::Block& block) {
  return the_job->memory.local({Segment::heap, block.offset});
}

void zero_block(const Heap::Block& block) { the_job->access.zero(map_block(block), block.bytes); }

void copy_block(const Heap::Block& to, const Heap::Block& from, std::size_t bytes) {
  if (bytes != 0)
    the_job->access.copy(hw::Aperture::CopyQueue::program, map_block(to), map_block(from), {bytes});
}

// The pages stay: a network card may have been given their addresses.
void discard_block(const Heap::Block& /*block*/) {}

}  // namespace shmemlab::backend
