// Which pairs of accesses to one byte need an order.
#pragma once

#include <cstdint>

#include "sim/check/events.hpp"

namespace shmemlab::sim::check {

enum class Mode : std::uint8_t {
  plain,
  volatile_access,  ///< A volatile store, or a volatile load that polls.
  wait,             ///< A wait or a test.
  native,           ///< The program's own atomic.
  amo,
  signal,
  lock,
};

/// What the conflict rules need to know of an access. The last four fields matter only for some
/// modes.
struct AccessKind {
  Mode mode = Mode::plain;
  Role role = Role::program;
  bool writes = false;
  Scalar type = Scalar::uint8;
  AtomicOp op = AtomicOp::fetch;
  bool in_shared_domain = false;
  Scope scope = Scope::system;

  [[nodiscard]] bool is_library_atomic() const { return mode == Mode::amo || mode == Mode::signal; }
  /// Whether it conflicts with every access, so that earlier ones need not stay recorded.
  [[nodiscard]] bool overwrites() const { return writes && mode <= Mode::volatile_access; }

  friend bool operator==(const AccessKind&, const AccessKind&) = default;
};

enum class Conflict : std::uint8_t {
  none,
  flag,  ///< The specification forbids it, but programs commonly signal this way.
  plain,
  types,
  domains,
  operators,
  atomic_kinds,  ///< The library's atomic and the program's own.
  scopes,        ///< A conflict only if one of the two actors is outside the other's scope.
};

Conflict conflict_between(const AccessKind& a, const AccessKind& b);

}  // namespace shmemlab::sim::check
