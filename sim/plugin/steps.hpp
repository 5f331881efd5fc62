// A kernel that needs the emulator only for its barriers gets a copy that runs a thread from one
// barrier to the next, and returns; see abi::GpuThread::saved. Its threads then need no stacks.
#pragma once

#include "sim/plugin/needs.hpp"

namespace shmemlab::plugin {

/// See abi::barrier_in_kernel. Returns whether the kernel's own code has barriers.
bool mark_barriers(llvm::Function& kernel);
/// Does nothing if the kernel's threads need stacks. Its locals must have fixed sizes.
void add_steps(llvm::Function& kernel, CallNeeds& calls);

}  // namespace shmemlab::plugin
