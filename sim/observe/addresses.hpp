// Converts between pointers and the detector's addresses. They differ for swapped data, which has
// one pointer on all PEs, and for shared device memory, which has several.
#pragma once

#include "sim/check/events.hpp"
#include "sim/hip/views.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::observe {

inline constexpr check::Address swapped_bit = check::Address{1} << 63U;
inline constexpr unsigned swapped_pe_shift = 42;

inline check::Address with_swapping(const Process& process, const void* pointer) {
  const std::optional<std::size_t> position = this_job().image.swapped().position_of(pointer);
  if (!position) return address_of(pointer);
  return swapped_bit | (process.index() << swapped_pe_shift) | *position;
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
