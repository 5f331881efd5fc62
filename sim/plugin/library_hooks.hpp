// Follows each call of one of abi::library_functions with its hook.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace shmemlab::plugin {

/// Before optimising. `after` inserts after the call, whose callee is only declared.
void hook_library_call(llvm::CallBase& call, llvm::IRBuilder<>& after);
/// After inlining, tells each hook whether its line is in a library's header.
void place_library_hooks(llvm::Module& module);

bool is_library_hook(const llvm::Instruction& instruction);
bool has_library_hook(llvm::StringRef symbol);

}  // namespace shmemlab::plugin
