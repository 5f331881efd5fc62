#include "sim/check/rules.hpp"

#include <algorithm>

namespace shmemlab::sim::check {
namespace {

Conflict between_library_atomics(const AccessKind& a, const AccessKind& b) {
  const bool has_signal = a.mode == Mode::signal || b.mode == Mode::signal;
  if (has_signal ? size_of(a.type) != size_of(b.type) : a.type != b.type) return Conflict::types;
  if (a.in_shared_domain != b.in_shared_domain) return Conflict::domains;
  return has_signal && a.writes && b.writes && a.op != b.op ? Conflict::operators : Conflict::none;
}

Conflict between_read_and_write(const AccessKind& read, const AccessKind& write) {
  const bool is_store = write.mode == Mode::plain && write.role == Role::program;
  switch (read.mode) {
    case Mode::wait:
      if (!write.is_library_atomic()) return read.is_lone ? Conflict::plain : Conflict::flag;
      return size_of(read.type) == size_of(write.type) ? Conflict::none : Conflict::types;
    case Mode::volatile_access: return Conflict::flag;
    case Mode::native:
    case Mode::amo: return is_store || read.is_lone ? Conflict::plain : Conflict::flag;
    default: return Conflict::plain;
  }
}

Conflict between_writes(const AccessKind& a, const AccessKind& b) {
  if (a.mode != Mode::native) {
    return b.mode == Mode::native ? between_writes(b, a) : Conflict::plain;
  }
  if (b.is_library_atomic()) return Conflict::atomic_kinds;
  // A spin lock is often given back by a volatile store.
  return b.mode == Mode::volatile_access ? Conflict::flag : Conflict::plain;
}

Conflict between_native_atomics(const AccessKind& a, const AccessKind& b, Scope apart) {
  if (std::min(a.scope, b.scope) >= apart) return Conflict::none;
  // An update that changes nothing still stores what it has read, over a write that it misses.
  if (!a.writes || !b.writes)
    return a.is_idle_update || b.is_idle_update ? Conflict::scopes : Conflict::none;
  return a.is_coarse_grained && b.is_coarse_grained ? Conflict::coarse_data : Conflict::scopes;
}

}  // namespace

Conflict conflict_between(const AccessKind& a, const AccessKind& b, Scope apart) {
  if ((!a.writes && !b.writes) || (a.mode == Mode::lock && b.mode == Mode::lock))
    return Conflict::none;
  if (a.is_library_atomic() && b.is_library_atomic()) return between_library_atomics(a, b);
  if (const AccessKind& read = a.writes ? b : a; read.polls_narrowly() && read.scope < apart)
    return read.is_coarse_grained ? Conflict::coarse_poll : Conflict::poll_scope;
  // Agent scope is what HIP's atomics have, and a store at it does reach fine-grained memory.
  if (const AccessKind& write = a.writes ? a : b;
      a.writes != b.writes && (a.writes ? b : a).mode != Mode::plain && write.scope < apart &&
      write.scope < Scope::device)
    return Conflict::store_scope;
  if (a.mode == Mode::native && b.mode == Mode::native) return between_native_atomics(a, b, apart);
  if (a.writes && b.writes) return between_writes(a, b);
  return a.writes ? between_read_and_write(b, a) : between_read_and_write(a, b);
}

}  // namespace shmemlab::sim::check
