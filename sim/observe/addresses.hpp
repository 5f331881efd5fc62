// Converts between pointers and the detector's addresses. They differ for swapped data, which has
// one pointer on all PEs, and for shared device memory, which has several.
#pragma once

#include "sim/check/events.hpp"
#include "sim/hip/views.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::observe {

inline constexpr check::Address swapped_bit = check::Address{1} << 63U;
inline constexpr unsigned swapped_pe_shift = 42;
inline constexpr unsigned swapped_range_shift = 34;

inline check::Address with_swapping(const Process& process, const void* pointer) {
  const SwappedMemory& swapped = this_job().image.swapped();
  for (std::size_t index = 0; index < swapped.ranges(); ++index) {
    const Bytes range = swapped.range(index);
    const std::size_t offset = address_of(pointer) - address_of(range.data());
    if (offset >= range.size()) continue;
    return swapped_bit | (process.index() << swapped_pe_shift) | (index << swapped_range_shift) |
           offset;
  }
  return address_of(pointer);
}

inline check::Address address_in(const Process& process, const void* pointer) {
  const std::optional<hip::View> view =
      hip::memory_changes != 0 ? hip::view_of(pointer) : std::nullopt;
  return with_swapping(process, pointer) + (view ? view->to_home : 0);
}

struct Place {
  const void* pointer = nullptr;
  int owner = no_pe;  ///< Only memory that other PEs can reach has one.
};

Place place_of(check::Address address);

}  // namespace shmemlab::sim::observe
