#pragma once

#include "tools/common/script_job.hpp"

namespace shmemlab::tools {

/// Decides how the words after the launcher's options become a job, and sets the environment up for
/// a Python interpreter among them. Throws UsageError if they cannot start one.
JobCommand locate_job(const Words& words);

}  // namespace shmemlab::tools
