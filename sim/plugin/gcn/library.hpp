// The bitcode of sim/instructions. Only a source that needs it has it read.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "sim/plugin/gcn/bits.hpp"

namespace shmemlab::plugin::gcn {

class Library {
 public:
  explicit Library(llvm::Module& device) : device_(device) {}

  /// Declares the function in the device code. Returns null if the library lacks it.
  llvm::Function* find(const llvm::Twine& symbol);
  llvm::Function* find_instruction(const llvm::Twine& name) { return find("shmemlab_isa_" + name); }
  /// Calls one that the library is known to have.
  llvm::Value* call(Bits& bits, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments);

  /// Adds the functions that have been found, and what they use.
  void link();

 private:
  llvm::Module& device_;
  std::unique_ptr<llvm::Module> bitcode_;
};

// Clang has compiled both sides of a call for the CPU, which changes the types of some values, and
// passes large vectors in memory. These functions see through that.

llvm::Type* type_of_parameter(const llvm::Argument& parameter);
llvm::SmallVector<llvm::Value*> arguments_of(Bits& bits, llvm::CallBase& call);
llvm::Value* call_with_bits(Bits& bits, llvm::Function& function,
                            llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace shmemlab::plugin::gcn
