// What people and build scripts ask a driver, instead of having it compile.
#pragma once

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// Whether the flag is a query: --help, --version, or a query of Open MPI's and MPICH's wrappers.
bool is_query(std::string_view flag);

/// Prints the answer to `invocation.query`. Throws UsageError.
void answer_query(const Invocation& invocation);

}  // namespace shmemlab::tools
