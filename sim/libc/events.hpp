// The events of the C library; see sim/engine/events.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/call.hpp"

namespace shmemlab::sim::events {

/// A function of the C or C++ library has loaded or stored these bytes for its caller.
struct LibraryAccessed {
  const Call& call;
  const void* memory;
  std::size_t bytes;
  std::uint32_t flags;      ///< abi::writes_bytes, abi::uses_value and abi::in_library_header.
  std::size_t changed = 0;  ///< The call has since written this many, at their end.
};

/// Follows the accesses of a function such as `memcmp`, which may not have needed all the bytes.
struct LibraryCompared {
  LibraryAccessed left;
  const void* right;
  bool asks_order;  ///< Otherwise the caller only asks whether they are equal.
};

}  // namespace shmemlab::sim::events
