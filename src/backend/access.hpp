#pragma once

#include <cstddef>
#include <string_view>

namespace shmemlab {

/// A pointer argument, and the memory that the call touches through it.
struct Access {
  std::string_view name;
  const void* address = nullptr;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  bool writes = false;
  bool is_atomic = false;

  /// For device code, whose names are all literals.
  [[nodiscard]] constexpr const char* c_name() const { return name.data(); }
};

}  // namespace shmemlab
