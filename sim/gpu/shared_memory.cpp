#include "sim/gpu/shared_memory.hpp"

#include <cstring>

#include "sim/system/address_space.hpp"
#include "sim/system/sanitizer.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim::gpu {
namespace {

/// A memory checker reports a use of this many bytes on either side of a variable.
constexpr std::size_t watched_bytes = 4 * kib;

// Never destroyed: kernels may still run while the process exits.
std::vector<std::size_t>& spare_slots() {
  static auto& slots = *new std::vector<std::size_t>;
  return slots;
}

}  // namespace

// A quarter of the region at each end stays unused. That holds any 32-bit index of 8-byte elements.
std::size_t SharedMemory::take_slot() {
  static constinit std::size_t used = 0;
  for (std::size_t bytes = 128 * gib; span == 0 && bytes >= 4 * slot_bytes; bytes /= 4) {
    static auto& region = *new Region;
    region = Region::try_reserve(bytes, slot_bytes);
    mark_unused(region.base(), region.bytes());
    first = address_of(region.base());
    span = region.bytes();
    first_slot = first + (span / 4);
  }
  if (spare_slots().empty()) {
    if (used == span / 2 / slot_bytes)
      throw UsageError("there is no address space left for the groups' shared variables");
    return used++;
  }
  const std::size_t slot = spare_slots().back();
  spare_slots().pop_back();
  return slot;
}

SharedMemory::SharedMemory(const abi::SharedVariable& its_variable, std::size_t its_bytes)
    : variable(&its_variable), bytes(its_bytes) {
  // Variables at one offset in their slots would compete for the same sets of the cache.
  constexpr std::size_t offsets = 61;
  const std::size_t slot = take_slot();
  const std::size_t offset = (slot_bytes / 8) + (slot % offsets * 2 * abi::shared_alignment);
  memory = reinterpret_cast<std::byte*>(first_slot + (slot * slot_bytes) +
                                        align_up(offset, std::size_t{variable->alignment}));
  forbid_access(memory - watched_bytes, bytes + (2 * watched_bytes));
  permit_access(memory, bytes);
  std::memset(memory, 0, bytes);
}

SharedMemory::~SharedMemory() {
  if (memory != nullptr) spare_slots().push_back(slot_of(memory));
}

}  // namespace shmemlab::sim::gpu
