// From the program's pointers to symmetric places, with every check on the way.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "src/backend/access.hpp"
#include "src/backend/checks.hpp"
#include "src/pe/pe.hpp"

namespace shmemlab {

// locate() and check_local() without their short cuts for production. They are passed a copy, so
// that a short cut need not put the access in memory.
Symmetric locate_in_full(const Pe& pe, const Call& call, const Access& access, bool may_be_private);
void check_local_in_full(const Pe& pe, const Call& call, const Access& access);

inline bool is_aligned(const Access& access) {
  return (address_of(access.address) & (access.alignment - 1)) == 0;
}

/// The value of a `p` or a `g` is in a caller's frame. Every stack has more than this above our
/// frames.
[[gnu::always_inline]] inline bool is_in_near_frame(const void* address) {
  constexpr std::size_t near_frames = 512;
  return address_of(address) - address_of(__builtin_frame_address(0)) < near_frames;
}

/// The place of an argument that must be symmetric. If it `may_be_private`, breaking that rule can
/// be allowed, and gives a place without a segment whose offset is the address.
[[gnu::always_inline]] inline Symmetric locate(const Pe& pe, const Call& call, const Access& access,
                                               bool may_be_private = false) {
  const std::span<std::byte> heap = pe.job.plain_heap;
  const std::size_t offset = address_of(access.address) - address_of(heap.data());
  const bool fits = offset < heap.size() && access.bytes <= heap.size() - offset;
  if (fits && (offset & (access.alignment - 1)) == 0) return {Segment::heap, offset};
  return locate_in_full(pe, call, Access(access), may_be_private);
}

/// Checks the local buffer of a one-sided operation, which may be any memory.
[[gnu::always_inline]] inline void check_local(const Pe& pe, const Call& call,
                                               const Access& access) {
  if (pe.job.production() && address_of(access.address) >= null_page_end) return;
  if (is_in_near_frame(access.address) && is_aligned(access)) return;
  check_local_in_full(pe, call, Access(access));
}

/// As locate(), but memory that is not symmetric gives a place without a segment.
Symmetric locate_if_symmetric(const Pe& pe, const Call& call, const Access& access);
/// For a place that other PEs are to reach: reports a variable that they could not, in production.
void check_shared(const Call& call, const Access& access, Symmetric at);

/// The place of an address in a live symmetric object, or none. It never complains.
Symmetric find_symmetric(const Pe& pe, const void* address);

/// Such as "`flags`+8", or "byte 8 of the block of 64 bytes allocated at ring.c:12".
std::string describe(const Pe& pe, Symmetric at);

}  // namespace shmemlab
