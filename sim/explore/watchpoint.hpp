// Catches accesses to some bytes, which no hook sees if they are plain ones.
//
// The bytes' pages are protected, and other accesses to those pages are single-stepped. A system
// call on such a page fails, so it is only for runs whose result is checked.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace shmemlab::sim::explore::watchpoint {

struct Access {
  const void* address = nullptr;
  std::size_t most_bytes = 0;  ///< SIZE_MAX if the instruction may touch other places too.
  bool writes = false;
};

/// It runs in a signal handler, on top of the access, and returns whether it has seen enough.
using Handler = std::function<bool(const Access&)>;

/// Does nothing if too many are set. `owner` is for remove().
void set(const void* owner, std::span<std::byte> bytes, Handler handler);
/// How many of the owner's watchpoints are still set. All are removed after too many single steps.
std::size_t count(const void* owner);
void remove(const void* owner);
void remove_all();

}  // namespace shmemlab::sim::explore::watchpoint
