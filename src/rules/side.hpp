// The rules of this folder are written once, for the host and for kernels. All that differs between
// the two is in a `Side`: where the PE's state is, how much is checked, the transport, and where a
// trace's records go. src/core/host_side.hpp has the host's, and documents each member.
// hw/device/side.hpp has the kernels'.
//
// A GPU kernel needs as many registers as the hungriest function that it may call, and pays for
// every object whose address escapes. So the common paths here are inlined, and the rare ones are
// out of line and take their arguments by value.
#pragma once

#include "src/backend/access.hpp"
#include "src/backend/checks.hpp"
#include "src/backend/event.hpp"
#include "src/rules/calls.hpp"

#define SHMEMLAB_COMMON_PATH [[gnu::always_inline]] SHMEMLAB_HOST_DEVICE inline
#define SHMEMLAB_RARE_PATH [[gnu::noinline]] SHMEMLAB_HOST_DEVICE

namespace shmemlab {

template <class AnyCall>
class Side;

/// What a query needs of a team. The invalid team has no members.
struct TeamNumbers {
  Triplet members{0, 1, 0};  ///< In world numbers.
  int rank = no_pe;
};

namespace rules {
// Device code has no strlen.
using namespace std::string_view_literals;
}  // namespace rules

}  // namespace shmemlab
