// The memory of hipMemCreate, which has no address until it is mapped.
#pragma once

#include <sys/mman.h>

#include <optional>

#include "sim/hip/memory.hpp"
#include "sim/hip/sharing.hpp"

namespace shmemlab::sim::hip {

struct Physical : Share {
  using Share::Share;

  hipMemGenericAllocationHandle_t handle = nullptr;
  hipMemAllocationProp properties{};
  std::optional<DeviceRoom> room;  ///< An imported one takes its maker's.
  unsigned mappings = 0;
  bool is_exported = false;
  bool is_lent =
      false;  ///< A real process has its contents in the symmetric heap, not in the file.
};

/// For an allocation whose origin is a mapping.
inline std::shared_ptr<Physical> physical_in(const Allocation& mapping) {
  return std::static_pointer_cast<Physical>(mapping.share);
}

/// For mprotect: what any device may do with the mapping.
inline int protection_of(const Allocation& mapping) {
  int protection = PROT_NONE;
  for (const auto& [device, flags] : mapping.access) {
    if (flags != hipMemAccessFlagsProtNone) protection |= PROT_READ;
    if (flags == hipMemAccessFlagsProtReadWrite) protection |= PROT_WRITE;
  }
  return protection;
}

}  // namespace shmemlab::sim::hip
