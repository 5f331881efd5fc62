// An operation as the model of a machine sees it, and the times that it gets.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/timing/time.hpp"

namespace shmemlab::sim::timing {

/// A message up to this size slips in between the packets of long ones.
inline constexpr std::size_t short_message_bytes = 256;

struct Request {
  enum class Kind : std::uint8_t { put, get, atomic };

  /// All that only some costs depend on.
  struct Details {
    std::uintptr_t place = 0;  ///< Its address at the target, if that is known.
    std::uintptr_t local = 0;  ///< Likewise, that of a transfer's other side.
    std::size_t blocks = 1;
    std::uint32_t group = 0;   ///< The calling work-group's number in its grid.
    bool is_on_flags = false;  ///< It is a collective's, on a team's flags or inbox.
    bool only_reads = false;   ///< It is an atomic that writes nothing.
    bool has_gaps = false;  ///< Between the lanes that make the call, there are some that do not.
  };

  Kind kind = Kind::put;
  int caller = 0;  ///< The launcher's rank, as is the target.
  int target = 0;
  std::size_t bytes = 0;
  bool on_device = false;
  bool is_blocking = false;
  /// Between nodes, it goes as a message even if there are windows. Fabric::begin() may set it.
  bool is_message = false;
  std::uint32_t threads = 0;  ///< Those of a kernel that make the call. A stream's own has none.
  Details details{};

  [[nodiscard]] bool is_word() const { return bytes <= sizeof(std::uint64_t); }
};

struct Passage {
  FineTime released{};  ///< A non-blocking call returns.
  FineTime left{};      ///< A put's source is free.
  FineTime delivered{};
  FineTime completed{};
};

}  // namespace shmemlab::sim::timing
