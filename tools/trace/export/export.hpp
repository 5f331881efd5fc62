#pragma once

#include "tools/trace/commands.hpp"

namespace shmemlab::trace::look {

/// `shmemlab trace export`. Returns the exit status, or throws UsageError.
int export_trace(const Options& options);

}  // namespace shmemlab::trace::look
