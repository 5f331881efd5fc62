// Which pairs of accesses to one byte need an order.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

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

/// What the conflict rules need to know of an access. The later fields matter only for some modes.
struct AccessKind {
  Mode mode = Mode::plain;
  Role role = Role::program;
  bool writes = false;
  Scalar type = Scalar::uint8;
  AtomicOp op = AtomicOp::fetch;
  bool in_shared_domain = false;
  Scope scope = Scope::system;
  bool is_lone = false;  ///< It reads, and its value decides no wait.
  bool is_coarse_grained = false;
  bool is_idle_update = false;  ///< It only reads, but by a read-modify-write, such as adding zero.

  /// Whether it waits for a flag, and may not see every writer.
  [[nodiscard]] bool polls_narrowly() const {
    return !writes && !is_lone && scope != Scope::system;
  }
  [[nodiscard]] bool is_library_atomic() const { return mode == Mode::amo || mode == Mode::signal; }
  /// Whether it conflicts with every access, so that earlier ones need not stay recorded.
  [[nodiscard]] bool overwrites() const { return writes && mode <= Mode::volatile_access; }

  friend bool operator==(const AccessKind& a, const AccessKind& b) {
    return std::memcmp(&a, &b, sizeof a) == 0;
  }
};
static_assert(std::has_unique_object_representations_v<AccessKind>);

enum class Conflict : std::uint8_t {
  none,
  flag,  ///< The specification forbids it, but programs commonly signal this way.
  plain,
  types,
  domains,
  operators,
  atomic_kinds,  ///< The library's atomic and the program's own.
  scopes,        ///< One of two atomic writes is outside the other's scope.
  poll_scope,    ///< A poll's scope leaves out the writer.
  coarse_poll,   ///< The same, because the memory is coarse-grained.
  /// Only a flag, or nothing, orders two devices' accesses to coarse-grained memory.
  coarse_data,
  store_scope,  ///< A store's scope leaves out its reader, in another block or wave.
};

/// `apart` is the narrowest scope that holds both actors.
Conflict conflict_between(const AccessKind& a, const AccessKind& b, Scope apart);

}  // namespace shmemlab::sim::check
