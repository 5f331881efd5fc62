// How the running task sees device memory, for a run that is checked. The emulator has all PEs and
// devices in one address space, so a pointer that would fault on a card works unless this is asked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "sim/engine/process.hpp"
#include "src/backend/heap.hpp"

namespace shmemlab::sim::hip {

/// A range of addresses that are alike.
struct View {
  /// Mappings may lie side by side, so one of them is no whole object.
  enum class Kind : std::uint8_t { unallocated, mapping, on_host, on_device };

  Kind kind = Kind::unallocated;
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  /// Added to an address, it gives the one that all its users agree on.
  std::uintptr_t to_home = 0;
  int owner = no_pe;
  bool is_coarse_grained = false;
};

/// Empty for memory that is not the runtime's.
std::optional<View> view_of(const void* address);
/// The block that the runtime set aside around an address, which may have been freed, and its base.
std::pair<const Heap::Block*, const std::byte*> reservation_around(const void* address);
/// Why the running task must not use the address. Empty if it may.
std::string why_out_of_reach(const void* address);

/// Counts the changes after which either answer may differ. Zero while there is no device memory.
inline constinit std::uint64_t memory_changes = 0;
inline void note_change_of_memory() { ++memory_changes; }

}  // namespace shmemlab::sim::hip
