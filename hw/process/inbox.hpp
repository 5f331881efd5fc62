// A ring of messages in shared memory, which any process of the node writes and its owner reads.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "src/support/bits.hpp"

namespace shmemlab::hw {

/// Zeroed memory is an empty one. No call waits, so a process that dies in one holds up nobody.
class Inbox {
 public:
  static constexpr std::size_t capacity = 2 * mib;

  struct Envelope {
    std::uint64_t channel = 0;
    std::int32_t sender = 0;
    std::uint32_t bytes = 0;
  };

  /// Fails if there is no room, or if another process is writing.
  [[nodiscard]] bool try_add(const Envelope& envelope, const std::byte* message);

  // For the owner, one thread at a time.
  [[nodiscard]] std::optional<Envelope> first() const;
  void take_first(std::span<std::byte> message);

 private:
  void write(std::uint64_t position, const void* source, std::size_t bytes);
  void read(std::uint64_t position, void* dest, std::size_t bytes) const;

  alignas(64) std::atomic<bool> writing_;
  std::atomic<std::uint64_t> written_;  ///< Bytes since the start, as is `read_`.
  alignas(64) std::atomic<std::uint64_t> read_;
  alignas(64) std::array<std::byte, capacity> ring_;
};

}  // namespace shmemlab::hw
