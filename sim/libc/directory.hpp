// Each PE's working directory.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// Null stands for the job's own.
void enter_directory(const Process* process);

}  // namespace shmemlab::sim::libc
