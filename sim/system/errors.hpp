#pragma once

#include <cerrno>

namespace shmemlab::sim::libc {

/// Fails as a system call does.
inline int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace shmemlab::sim::libc
