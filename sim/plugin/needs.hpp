// What the calls that remain in optimised device code need at run time: nothing, only the running
// thread's index, or the emulator.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Instructions.h>

namespace shmemlab::plugin {

enum class Needs : std::uint8_t { nothing, index, emulator };

class CallNeeds {
 public:
  Needs of(const llvm::Instruction& instruction);

 private:
  Needs of_defined(const llvm::Function& function);

  llvm::DenseMap<const llvm::Function*, Needs> known_;
};

}  // namespace shmemlab::plugin
