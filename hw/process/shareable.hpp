// Memory that the other processes of a node can map.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <stdexcept>

namespace shmemlab::hw {

/// A peer's memory cannot be mapped. The message says why.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Shareable {
 public:
  /// What a peer needs in order to map it.
  using Ticket = std::array<std::byte, 64>;
  using Mapping = std::shared_ptr<std::byte>;

  virtual ~Shareable() = default;

  [[nodiscard]] virtual std::byte* base() const = 0;
  [[nodiscard]] virtual Ticket ticket() const = 0;
  /// Maps a peer's memory of this kind and size. Throws Unreachable.
  [[nodiscard]] virtual Mapping open(const Ticket& ticket) const = 0;
};

}  // namespace shmemlab::hw
