// Turns device code that clang compiled for the CPU into a module for the AMDGPU back end. The
// result never runs. It only has to need no more registers than a build for the card would.
#pragma once

#include <llvm/Target/TargetMachine.h>

#include "sim/plugin/registers.hpp"

namespace shmemlab::plugin {

/// Returns an entry point for each kernel that has a function, and makes all else internal.
std::vector<llvm::Function*> retarget_to_amdgpu(llvm::Module& module,
                                                const llvm::TargetMachine& machine,
                                                llvm::ArrayRef<BoundedKernel> kernels);
/// After optimising: replaces each remaining call with the least that it could cost. A real one
/// would have the back end assume the worst of the library.
void replace_calls(llvm::Function& entry);

}  // namespace shmemlab::plugin
