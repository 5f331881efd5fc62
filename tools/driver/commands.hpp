// The three ways to build a program.
#pragma once

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

/// The sim and mpi backends, whose kernels run on the CPU: clang and the plugin. Returns the
/// exit status, unless clang replaces this process.
int build_for_cpu(const Invocation& invocation);

/// The hip backend, with ROCm's clang.
Words amd_command(const Invocation& invocation);

/// The hip backend, with nvcc and gcc. That takes several commands, so it runs them, and returns
/// the exit status.
int build_for_nvidia(const Invocation& invocation);

}  // namespace shmemlab::tools
