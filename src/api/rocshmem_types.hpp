// From rocSHMEM's types to the core's, for hosts and kernels alike.
#pragma once

#include <rocshmem/rocshmem_common.hpp>

#include "src/api/typed.hpp"
#include "src/rules/tile.hpp"

// What a name's suffix means.
#define SHMEMLAB_SCOPE Scope::thread
#define SHMEMLAB_SCOPE_wave Scope::wave
#define SHMEMLAB_SCOPE_wg Scope::group
#define SHMEMLAB_CALL_wave call, Scope::wave
#define SHMEMLAB_CALL_wg call, Scope::group

namespace shmemlab::roc {

using rocshmem::erased_tile;
using rocshmem::rocshmem_ctx_t;
using rocshmem::rocshmem_team_t;

static_assert(erased_tile::max_rank == Tile::max_axes);

SHMEMLAB_HOST_DEVICE inline TeamHandle handle(const std::uint64_t* team) {
  return TeamHandle{address_of(team)};
}
SHMEMLAB_HOST_DEVICE inline ContextHandle handle(rocshmem_ctx_t context) {
  return ContextHandle{address_of(context.ctx_opaque)};
}
SHMEMLAB_HOST_DEVICE inline ContextHandle handle(ContextHandle context) { return context; }
SHMEMLAB_HOST_DEVICE inline Members handle(const Members& members) { return members; }

SHMEMLAB_HOST_DEVICE inline rocshmem_ctx_t public_context(ContextHandle context, TeamHandle team) {
  if (context == ContextHandle::invalid) return {};
  return {public_handle<void*>(context), public_handle<void*>(team)};
}

template <class AnyContext, class AnyMembers>
SHMEMLAB_HOST_DEVICE Party party(Scope scope, AnyContext context, AnyMembers members) {
  return {scope, handle(context), handle(members)};
}

/// The members of a collective. Its context must be valid, but plays no other part.
template <class AnyCall>
SHMEMLAB_HOST_DEVICE Members on(const AnyCall& call, rocshmem_ctx_t context,
                                const Members& members) {
  require_context(call, handle(context));
  return members;
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE void query_thread(const AnyCall& call, int* provided) {
  output(call, provided, "provided") = rocshmem::ROCSHMEM_THREAD_MULTIPLE;
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE Tile checked_tile(const AnyCall& call, const erased_tile& erased) {
  Tile tile{erased.dest, erased.source, erased.element_bytes, erased.alignment};
  const auto in_bytes = [&](std::ptrdiff_t elements, std::ptrdiff_t times) {
    return static_cast<std::uintptr_t>(elements) * static_cast<std::uintptr_t>(times) *
           erased.element_bytes;
  };
  std::uintptr_t dest = address_of(erased.dest);
  std::uintptr_t source = address_of(erased.source);
  for (; tile.rank < erased.rank; ++tile.rank) {
    const erased_tile::Axis& axis = erased.axes[tile.rank];
    if (axis.start < 0 || axis.boundary < axis.start) {
      fatal_misuse(call, Rule::bad_argument, "axis {} of the tile runs from {} to {}", tile.rank,
                   axis.start, axis.boundary);
    }
    dest += in_bytes(axis.dest_stride, axis.start);
    source += in_bytes(axis.source_stride, axis.start);
    tile.axes[tile.rank] = {static_cast<std::size_t>(axis.boundary - axis.start),
                            static_cast<std::ptrdiff_t>(in_bytes(axis.dest_stride, 1)),
                            static_cast<std::ptrdiff_t>(in_bytes(axis.source_stride, 1))};
  }
  tile.dest = reinterpret_cast<void*>(dest);
  tile.source = reinterpret_cast<const void*>(source);
  return tile;
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE Scalar element_type(const AnyCall& call, const erased_tile& erased) {
  const std::size_t bytes = erased.element_bytes;
  const auto widened = [bytes](Scalar narrowest) {
    return static_cast<Scalar>(static_cast<std::size_t>(narrowest) + (bytes == 8 ? 3 : bytes / 2));
  };
  switch (bytes <= sizeof(std::uint64_t) ? erased.kind : erased_tile::other) {
    case erased_tile::signed_integer: return widened(Scalar::int8);
    case erased_tile::unsigned_integer: return widened(Scalar::uint8);
    case erased_tile::floating: return bytes == sizeof(float) ? Scalar::float32 : Scalar::float64;
    case erased_tile::half: return Scalar::float16;
    case erased_tile::bfloat16: return Scalar::bfloat16;
    case erased_tile::other: break;
  }
  fatal_misuse(call, Rule::bad_argument, "the tile's elements are not numbers of up to 8 bytes");
}

}  // namespace shmemlab::roc
