// From a kernel's handles and pointers to teams and symmetric places. These checks are the cheap
// ones that keep a mistake from reaching another PE's memory; the emulator makes the rest.
#pragma once

#include "hw/device/call.hpp"
#include "src/backend/access.hpp"
#include "src/backend/checks.hpp"

namespace shmemlab::device {

/// A work-group's context is its team's slot and a serial number, since all share one transport.
struct ContextCode {
  static constexpr std::uint64_t mark = std::uint64_t{1} << 63U;
  static constexpr unsigned slot_bits = 24;
};

SHMEMLAB_KERNEL_CODE inline std::uint64_t add_to(std::uint64_t& counter, std::uint64_t amount) {
  return platform::modify<std::uint64_t>(&counter, AtomicOp::add, amount, 0);
}

SHMEMLAB_KERNEL_CODE inline void release_context() {
  add_to(state.counters->live_contexts, UINT64_MAX);
}

/// The invalid handle if the PE is at its limit.
SHMEMLAB_KERNEL_CODE inline ContextHandle claim_context(TeamHandle team) {
  if (add_to(state.counters->live_contexts, 1) >= state.context_limit) {
    release_context();
    return ContextHandle::invalid;
  }
  const std::uint64_t serial = add_to(state.counters->created_contexts, 1);
  return ContextHandle{ContextCode::mark | (serial << ContextCode::slot_bits) | slot_of(team)};
}

SHMEMLAB_KERNEL_CODE inline void initialized_pe(const Call& call) {
  if (state.size == 0) fatal_misuse(call, Rule::before_init, "the library is not initialized");
}

SHMEMLAB_KERNEL_CODE inline Team live_team(const Call& call, TeamHandle handle) {
  if (handle == TeamHandle::world) return {handle, {0, 1, state.size}, state.me};
  if (handle == TeamHandle::invalid) {
    fatal_misuse(call, Rule::invalid_handle, "the team is TEAM_INVALID");
  }
  const std::size_t slot = slot_of(handle);
  if (slot >= state.team_slots || state.teams[slot].handle != handle) {
    fatal_misuse(call, Rule::stale_team, "the team has been destroyed, or is none of this PE's");
  }
  return state.teams[slot];
}

SHMEMLAB_KERNEL_CODE inline Team team_of(const Call& call, ContextHandle context) {
  if (context == ContextHandle::predefined) return live_team(call, TeamHandle::world);
  if (context == ContextHandle::invalid) {
    fatal_misuse(call, Rule::invalid_handle, "the context is CTX_INVALID");
  }
  const auto code = static_cast<std::uint64_t>(context);
  const std::size_t slot = code & ((std::uint64_t{1} << ContextCode::slot_bits) - 1);
  if ((code & ContextCode::mark) == 0 || slot >= state.team_slots) {
    fatal_misuse(call, Rule::wrong_side, "the context is not one that a kernel created");
  }
  return live_team(call, slot == 0 ? TeamHandle::world : state.teams[slot].handle);
}

SHMEMLAB_KERNEL_CODE inline bool holds(const Area& area, const void* address, std::size_t bytes) {
  const std::size_t offset = address_of(address) - address_of(area.base);
  return offset < area.bytes && bytes <= area.bytes - offset;
}

SHMEMLAB_KERNEL_CODE inline Symmetric in_heap(const void* address) {
  return {Segment::heap, address_of(address) - address_of(state.heap.base)};
}

SHMEMLAB_KERNEL_CODE inline Symmetric find_static(const void* address, std::size_t bytes,
                                                  bool writes) {
  for (std::size_t index = 0; has_statics && index < state.static_count; ++index) {
    const Area& area = state.statics[index];
    if (!holds(area, address, bytes) || (writes && !area.writable)) continue;
    return {static_cast<Segment>(static_cast<std::size_t>(Segment::first_static) + index),
            address_of(address) - address_of(area.base)};
  }
  return {};
}

/// Without a segment if the bytes are not symmetric.
SHMEMLAB_KERNEL_CODE inline Symmetric find_symmetric(const void* address, std::size_t bytes,
                                                     bool writes) {
  return holds(state.heap, address, bytes) ? in_heap(address) : find_static(address, bytes, writes);
}

/// Whether locate() has given the place for the caller's own private memory.
SHMEMLAB_KERNEL_CODE inline bool is_private(Symmetric at) {
  return at.segment == Segment::heap && at.offset >= state.heap.bytes;
}

/// If the address `may_be_private`, that is only a warning. Its place is then its distance from the
/// heap, as in rocSHMEM, which leads back to it on the caller's own PE.
SHMEMLAB_KERNEL_CODE inline Symmetric locate(const Call& call, const Access& access,
                                             bool may_be_private) {
  const void* address = access.address;
  if (access.is_atomic && (address_of(address) & (access.alignment - 1)) != 0) {
    fatal_misuse(call, Rule::misaligned, "{} is {}, not a multiple of {}", access.c_name(), address,
                 access.alignment);
  }
  // Asked apart, so that what follows is compiled for the heap alone.
  if (holds(state.heap, address, access.bytes)) return in_heap(address);
  const Symmetric at = find_static(address, access.bytes, access.writes);
  if (at.segment != Segment::none) return at;
  const char* format = "{} is not a symmetric address: the {} bytes at {} are not in the heap";
  if (!may_be_private || address_of(address) < null_page_end || !is_private(in_heap(address)))
    fatal_misuse(call, Rule::not_symmetric, format, access.c_name(), access.bytes, address);
  misuse(call, Rule::not_symmetric, format, access.c_name(), access.bytes, address);
  return in_heap(address);
}

}  // namespace shmemlab::device
