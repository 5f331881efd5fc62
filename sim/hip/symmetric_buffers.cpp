// rocSHMEM's registered symmetric buffers. The core allocates a block of the symmetric heap for
// one, and the block and the program's mapping then become the same memory.

#include <cstring>
#include <map>

#include "sim/hip/physical.hpp"
#include "sim/hip/views.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/core/symmetric_buffer.hpp"

namespace shmemlab::sim::hip {
namespace {

struct SymmetricBuffer {
  Allocation mapping;
  std::size_t bytes = 0;
  const std::byte* old_home = nullptr;
};

/// By their blocks.
std::map<void*, SymmetricBuffer>& symmetric_buffers() {
  return PerProcess<std::map<void*, SymmetricBuffer>>::current();
}

const char* why_not_symmetric(const void* address, std::size_t bytes) {
  const Allocation mapping = find_allocation(address);
  if (mapping.origin != Origin::mapping) return "the buffer is not from HIP's virtual memory calls";
  if (mapping.base != address || bytes != mapping.bytes || bytes != mapping.share->ticket.bytes)
    return "the buffer must be the whole of one hipMemCreate, in one mapping";
  if (protection_of(mapping) != (PROT_READ | PROT_WRITE))
    return "hipMemSetAccess has not made the buffer writable";
  for (const auto& [block, other] : symmetric_buffers()) {
    if (other.mapping.share->ticket.serial == mapping.share->ticket.serial &&
        other.mapping.share->ticket.process == mapping.share->ticket.process)
      return "the buffer is registered already";
  }
  const Physical& physical = *physical_in(mapping);
  if (!host_process::identity().emulated && (physical.is_exported || physical.mappings > 1))
    return "the mpi backend cannot register memory that is exported, or mapped twice";
  return nullptr;
}

bool join_buffer(std::byte* block, const void* address, std::size_t bytes) {
  const Allocation mapping = edit_allocation(address);
  Physical& physical = *physical_in(mapping);
  SymmetricBuffer buffer{mapping, bytes};
  if (host_process::identity().emulated) {
    if (!physical.file.map(block, bytes, PROT_READ | PROT_WRITE)) return false;
    buffer.old_home = std::exchange(physical.home->address, block);
    publish(events::MemoryReused{block, bytes});  // It has the buffer's contents now.
  } else {
    // Peers and MPI have the heap's pages already, so here it is the program's mapping that moves.
    std::memcpy(block, address, bytes);
    if (mremap(block, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping.base) == MAP_FAILED)
      return false;
    physical.is_lent = true;
  }
  symmetric_buffers()[block] = buffer;
  return true;
}

bool part_buffer(std::byte* block) {
  const auto entry = symmetric_buffers().extract(block);
  if (entry.empty()) return false;
  const auto& [mapping, bytes, old_home] = entry.mapped();
  Physical& physical = *physical_in(mapping);
  if (!std::exchange(physical.is_lent, false)) {
    physical.home->address = old_home;
    note_change_of_memory();
    map_private(block, bytes, PROT_READ | PROT_WRITE);
    return true;
  }
  // The program may have unmapped the memory meanwhile, and kept its handle.
  const Allocation now = find_allocation(mapping.base);
  return physical.file.write(block, bytes) &&
         (now.share != mapping.share || physical.file.map(now.base, bytes, protection_of(now)));
}

}  // namespace
}  // namespace shmemlab::sim::hip

namespace shmemlab::backend {

const char* why_not_symmetric(const void* address, std::size_t bytes) {
  const char* reason = nullptr;
  sim::host_process::run_on_task([&] { reason = sim::hip::why_not_symmetric(address, bytes); });
  return reason;
}

bool join_to_block(void* block, const void* address, std::size_t bytes) {
  bool joined = false;
  sim::host_process::run_on_task(
      [&] { joined = sim::hip::join_buffer(byte_at(block, 0), address, bytes); });
  return joined;
}

bool part_from_block(void* block) {
  bool parted = false;
  sim::host_process::run_on_task([&] { parted = sim::hip::part_buffer(byte_at(block, 0)); });
  return parted;
}

}  // namespace shmemlab::backend
