#pragma once

#include "tools/trace/commands.hpp"

namespace shmemlab::trace::inspect {

/// `shmemlab trace export`. Returns the exit status, or throws UsageError.
int export_trace(const Options& options);

}  // namespace shmemlab::trace::inspect
