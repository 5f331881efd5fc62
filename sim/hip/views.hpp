// How the running task sees device memory, for a run that is checked. The emulator has all PEs and
// devices in one address space, so a pointer that would fault on a card works unless this is asked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace shmemlab::sim::hip {

/// A range of addresses that are alike.
struct View {
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  std::uintptr_t to_home =
      0;  ///< Added to an address, it gives the one that all its users agree on.
};

View view_of(const void* address);
/// Why the running task must not use the address. Empty if it may.
std::string why_out_of_reach(const void* address);

/// Counts the changes after which either answer may differ. Zero while there is no device memory.
inline constinit std::uint64_t memory_changes = 0;
inline void note_change_of_memory() { ++memory_changes; }

}  // namespace shmemlab::sim::hip
