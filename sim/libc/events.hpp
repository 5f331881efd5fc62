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
  std::uint32_t flags;  ///< abi::writes_bytes and abi::in_library_header.
};

}  // namespace shmemlab::sim::events
