// The memory of work-groups' `__shared__` variables. It lies far from all else, and each variable
// has room around it, so that an overrun harms nothing, as on a card.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/abi/abi.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::gpu {

/// One work-group's copy of one variable. It starts as zeros.
class SharedMemory {
 public:
  static constexpr std::size_t slot_bytes = 256 * kib;

  /// Throws UsageError.
  SharedMemory(const abi::SharedVariable& its_variable, std::size_t its_bytes);
  SharedMemory(SharedMemory&& other) noexcept
      : variable(other.variable),
        memory(std::exchange(other.memory, nullptr)),
        bytes(other.bytes) {}
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory();

  /// Whether the address is in some group's variable, or in the room around one.
  static bool surrounds(const void* address) { return address_of(address) - first < span; }
  /// A small number that no other live variable has. The address must be in a variable.
  static std::size_t slot_of(const void* address) {
    return (address_of(address) - first_slot) / slot_bytes;
  }

  const abi::SharedVariable* variable;
  std::byte* memory;
  std::size_t bytes;

 private:
  static std::size_t take_slot();

  static inline constinit std::uintptr_t first = 0;
  static inline constinit std::uintptr_t first_slot = 0;
  static inline constinit std::size_t span = 0;
};

}  // namespace shmemlab::sim::gpu
