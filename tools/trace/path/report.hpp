#pragma once

#include "tools/trace/commands.hpp"

namespace shmemlab::trace::inspect {

/// `shmemlab trace path`. Returns the exit status, or throws UsageError.
int critical_path(const Options& options);

}  // namespace shmemlab::trace::inspect
