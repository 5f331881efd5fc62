#pragma once

namespace shmemlab::sim::libc {

/// Where the running PE's `strtok` goes on from.
char** strtok_place();

}  // namespace shmemlab::sim::libc
