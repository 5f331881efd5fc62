// The scopes of atomics and fences. Each is kept as a named sync scope, which the optimiser
// preserves and does not interpret.
#pragma once

#include <llvm/IR/Module.h>

#include "sim/abi/abi.hpp"

namespace shmemlab::plugin {

/// Before optimising: moves the scopes that the HIP headers have marked onto their atomics and
/// fences. One that is not a constant gives a switch with an arm for each scope.
void apply_scopes(llvm::Module& module);

sim::abi::Reach reach_of(const llvm::Instruction& instruction);
void set_reach(llvm::Instruction& atomic, sim::abi::Reach reach);

}  // namespace shmemlab::plugin
