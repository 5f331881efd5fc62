#pragma once

#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

/// Makes each pointer to a C library function with known buffers point to a wrapper, whose direct
/// call of it can then be marked.
void wrap_library_pointers(llvm::Module& module);
bool is_library_wrapper(const llvm::Function& function);

}  // namespace shmemlab::plugin
