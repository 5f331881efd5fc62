// Which global variables may differ between PEs or threads, and so need a descriptor.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

/// Maps each variable to its index in the module's table of descriptors.
using ChosenGlobals = llvm::MapVector<llvm::GlobalVariable*, unsigned>;
ChosenGlobals choose_globals(llvm::Module& module);

bool is_own_definition(const llvm::GlobalVariable& variable);
/// The counters of coverage and the records of sanitizers, which describe the whole job.
bool is_instrumentation(const llvm::GlobalVariable& variable);

/// Calls `action(offset, variable)` for each address of a variable within a constant that itself
/// lies at `offset`.
void for_each_address(llvm::Constant* value, std::uint64_t offset, const llvm::DataLayout& layout,
                      llvm::function_ref<void(std::uint64_t, llvm::GlobalVariable*)> action);

}  // namespace shmemlab::plugin
