// Converts between pointers and the detector's addresses. They differ for swapped data, which has
// one pointer on all PEs, and for shared device memory, which has several.
#pragma once

#include <array>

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
  const std::uintptr_t to_home = hip::memory_changes != 0 ? hip::view_of(pointer).to_home : 0;
  return with_swapping(process, pointer) + to_home;
}

/// A view that a thread or a stream has been found to be allowed.
struct KnownView {
  hip::View view;
  std::uint64_t memory_changes = 0;
  const Process* process = nullptr;
  std::uint32_t thread = 0;
  bool in_kernel = false;
};

inline constinit std::array<KnownView, 256> known_views{};

/// Reports memory that the running task cannot reach.
KnownView checked_view(const void* pointer);

/// For memory that the running task is about to use.
inline check::Address own_address(const void* pointer) {
  const Task& task = *running_task;
  const check::Address address = with_swapping(*task.process, pointer);
  if (hip::memory_changes == 0) return address;
  KnownView& known = known_views[scramble(address_of(pointer) >> 12U) % known_views.size()];
  if (address_of(pointer) - known.view.first >= known.view.bytes ||
      known.memory_changes != hip::memory_changes || known.process != task.process ||
      known.thread != task.number || known.in_kernel != (task.wave != nullptr)) [[unlikely]]
    known = checked_view(pointer);
  return address + known.view.to_home;
}

struct Place {
  const void* pointer = nullptr;
  int owner = no_pe;  ///< Only memory that other PEs can reach has one.
};

Place place_of(check::Address address);

}  // namespace shmemlab::sim::observe
