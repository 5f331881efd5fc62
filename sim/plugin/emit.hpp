// The pieces of code that several passes insert.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace shmemlab::plugin {

/// A copy of the function's instructions, for a pass that adds, moves or erases some as it goes.
llvm::SmallVector<llvm::Instruction*> instructions_now(llvm::Function& function);

/// The function's first line. Empty without debug information.
llvm::DebugLoc start_of(const llvm::Function& function);

/// Inserts `if (condition) {}` before the builder's instruction, as a branch that is seldom taken,
/// and moves the builder into it.
void enter_unlikely_branch(llvm::IRBuilder<>& builder, llvm::Value* condition);

/// Calls a `void` function of the emulator. The call keeps its line: it is never merged.
llvm::CallInst* call_hook(llvm::IRBuilder<>& builder, llvm::Value* hook,
                          llvm::ArrayRef<llvm::Value*> arguments);
llvm::CallInst* call_hook(llvm::IRBuilder<>& builder, llvm::StringRef name,
                          llvm::ArrayRef<llvm::Value*> arguments);
/// As call_hook(), with no arguments and the line of `before`. It never becomes a jump either.
void call_before(llvm::Instruction& before, llvm::StringRef name);

/// Keeps LLVM from unrolling the loop that this branch closes, and gives it one more `property`.
void keep_rolled(llvm::Instruction& latch, llvm::MDNode* property = nullptr);

}  // namespace shmemlab::plugin
