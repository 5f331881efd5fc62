// Which device code may meet other threads.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

enum class Meets : std::uint8_t {
  nobody,
  everyone,    ///< Its whole wave or group, so it is under no divergent branch.
  those_here,  ///< Or it is unknown.
};

class Meetings {
 public:
  explicit Meetings(llvm::Module& device);

  [[nodiscard]] Meets of(const llvm::Instruction& instruction) const;
  [[nodiscard]] Meets of(const llvm::Function& function) const;
  /// Whether it reads what another thread may be about to write, and uses the value.
  [[nodiscard]] bool polls(const llvm::Instruction& instruction) const;

 private:
  llvm::DenseMap<const llvm::Function*, Meets> meets_;
  llvm::DenseSet<const llvm::Function*> polling_;
};

/// The arms of `if` and `switch` statements that jump over a meeting, as with `return` or `break`.
llvm::SmallVector<llvm::BasicBlock*> early_exits(llvm::Function& function,
                                                 const llvm::DominatorTree& tree,
                                                 const Meetings& meetings);

/// Has each thread keep an abi::Frame, and note when it leaves early.
void record_positions(llvm::Function& function, const Meetings& meetings);

}  // namespace shmemlab::plugin
