#pragma once

namespace shmemlab::sim::libc {

/// The C library calls its own `exit` directly, as in `errx`. This makes that end only the PE.
void catch_inner_exits();

}  // namespace shmemlab::sim::libc
