// What the functions of the C library do to their caller's memory.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

namespace shmemlab::plugin {

/// Marks an access at the builder's position. `flags` are abi::AccessFlags.
using AddMark = llvm::function_ref<void(llvm::Value* pointer, llvm::Value* bytes, unsigned flags)>;

/// Marks the buffers of a call, if it is of such a function. `after` inserts after the call.
void mark_library_call(llvm::CallBase& call, llvm::IRBuilder<>& after, AddMark add);
bool has_known_buffers(llvm::StringRef symbol);

}  // namespace shmemlab::plugin
