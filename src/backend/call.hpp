#pragma once

#include <cstddef>
#include <cstdint>

#include "src/support/host_device.hpp"

namespace shmemlab {

/// Which API a call came through. The core follows OpenSHMEM, and asks this only where a correct
/// rocSHMEM program could see the difference.
enum class Dialect : std::uint8_t { openshmem, rocshmem };

/// One call of the program into the library.
struct Call {
  const char* name = nullptr;
  const void* site = nullptr;  ///< The return address.
  Dialect dialect = Dialect::openshmem;
  bool on_device = false;  ///< A kernel makes it, or a stream on the host's behalf.

  [[nodiscard]] constexpr bool rocshmem() const { return dialect == Dialect::rocshmem; }
};

/// Set in a job whose PEs are interpreters. It gives a site that stands for the script's frames
/// too.
inline const void* (*add_script_to_site)(const void* return_address) = nullptr;

inline const void* call_site(const void* return_address) {
  return add_script_to_site != nullptr ? add_script_to_site(return_address) : return_address;
}

enum class TeamHandle : std::uint64_t { invalid = 0, world = 1, shared = 2 };
/// `predefined` is the default context of the caller's side: the host's or the device's.
enum class ContextHandle : std::uint64_t { invalid = 0, predefined = 1 };

/// A handle is a slot plus one, below a serial number.
template <class Handle>
SHMEMLAB_HOST_DEVICE constexpr std::size_t slot_of(Handle handle) {
  return static_cast<std::uint32_t>(handle) - 1U;
}

}  // namespace shmemlab

/// The Call of the exported function in which this is written.
#define SHMEMLAB_THIS_CALL(...) \
  ::shmemlab::Call { __func__, SHMEMLAB_THIS_SITE(), __VA_ARGS__ }
#define SHMEMLAB_THIS_SITE() ::shmemlab::call_site(__builtin_return_address(0))
