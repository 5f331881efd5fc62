// What the passes that hook polling share.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PassManager.h>

namespace shmemlab::plugin {

/// A volatile or atomic read of memory that another thread may have.
bool is_shared_read(llvm::Instruction& instruction);
/// Fences, pauses, compiler barriers and asking for a PE's number: what a spin loop does besides
/// reading.
bool is_inert(const llvm::Instruction& instruction);
/// Whether the loop provably does nothing but wait for another thread.
bool is_spin(const llvm::Loop& loop);
/// Whether it is a constant that no counter gets to in hours, and so stands for "no limit".
bool is_out_of_reach(const llvm::Value* limit);

/// Lets the scheduler tell a loop that waits from one that is only long; see abi::LoopInput.
void hook_loop_turns(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);

}  // namespace shmemlab::plugin
