#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/core/transport.hpp"

namespace shmemlab {

// clang-format off
enum class Operation : std::uint8_t {
  put, get, atomic, fence, quiet, wait, test, lock, collective, context,
};
inline constexpr std::array<std::string_view, 10> operation_names{
  "put", "get", "atomic", "fence", "quiet", "wait", "test", "lock", "collective", "context",
};
// clang-format on

/// One validated call, as observers see it. The backend adds the PE, the thread and the time.
struct Event {
  Operation operation = Operation::put;
  ContextHandle context = ContextHandle::invalid;
  Remote target;  ///< Without a segment if the call has no one place.
  std::size_t bytes = 0;
};

}  // namespace shmemlab
