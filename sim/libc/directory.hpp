// Each PE's working directory.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// Makes the PE's working directory the process's. Null stands for the job's own.
void enter_directory(const Process* process);

}  // namespace shmemlab::sim::libc
