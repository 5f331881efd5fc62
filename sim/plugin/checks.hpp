// The passes that show a program's accesses to the race detector; see abi::CheckHooks.
//
// Each plain access gets a mark, which is a call of a placeholder function, before optimising. So
// the detector sees what the source does at every level: no load is dropped, merged or invented.
// Atomics and volatile accesses, which the optimiser keeps anyway, are hooked after it, in every
// build.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

// Before optimising.

/// Does nothing without `-fsanitize=shmem`.
void mark_accesses(llvm::Module& module);

/// Drops the marks on variables that inlining has shown to be private. Returns whether it did.
bool prune_marks(llvm::Function& function);

// While device code becomes a wave's.

/// Notes what the results of its atomics are used for, which later would be hard to see.
void note_atomics_uses(llvm::Function& function);
/// Inserts a placeholder for abi::CheckHooks::converge.
void mark_convergence(llvm::IRBuilder<>& builder, llvm::Value* lanes, bool asked);

// After optimising.

void hook_marks(llvm::Module& module);
void hook_atomics(llvm::Module& module);

// Helpers of these passes and of the polling hooks.

bool hooks_accesses();
bool is_mark(const llvm::Instruction& instruction);
/// Whether it points to a local variable whose address does not escape.
bool is_private(const llvm::Value* pointer);
/// On a plain store that has a mark, and on a volatile load that has one since it is no poll.
inline constexpr llvm::StringLiteral marked_metadata = "shmemlab.marked";
/// On the load that is_silent() inserts.
inline constexpr llvm::StringLiteral old_value_metadata = "shmemlab.old_value";

/// Whether the store is a kernel's, and writes what is there already. It inserts before the store.
llvm::Value* is_silent(llvm::StoreInst& store);
/// abi::in_library_header, or zero.
unsigned header_flag(const llvm::Instruction& instruction);
/// Calls the hook at this offset in abi::CheckHooks, if it is set, with the line of `origin`.
void call_check_hook(llvm::Instruction& before, const llvm::Instruction& origin, std::size_t offset,
                     llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace shmemlab::plugin
