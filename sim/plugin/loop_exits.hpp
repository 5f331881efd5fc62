// What decides whether a loop goes on.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Instructions.h>

namespace shmemlab::plugin {

/// Follows the conditions of a loop's exits back to their comparisons. It also follows them through
/// variables that the loop sets, as in `if (++turns == limit) done = true;`.
class LoopExits {
 public:
  LoopExits(const llvm::Loop& loop, const llvm::PostDominatorTree& post_dominators);

  /// Values in the loop on which its end depends. If they repeat, the loop is getting nowhere.
  llvm::SmallSetVector<llvm::Instruction*, 4> state;
  /// The conditions' loads of plain variables, whose addresses stay the same.
  llvm::SmallVector<llvm::LoadInst*> flags;
  /// Whether a condition depends on a call, or on memory that is no such variable.
  bool has_other_inputs = false;
  bool has_calls_as_inputs = false;

  /// Whether the value is the same in every turn, even if unoptimised code loads it again.
  [[nodiscard]] bool is_invariant(const llvm::Value* value) const;

 private:
  void follow(llvm::Value* value);
  void follow_comparison(llvm::CmpInst& comparison);
  void follow_load(llvm::LoadInst& load);
  /// Follows the branches that decide whether the block runs.
  void follow_control_of(const llvm::BasicBlock& block);
  void follow_branch(llvm::BasicBlock& block);
  [[nodiscard]] llvm::SmallVector<llvm::StoreInst*> stores_to(const llvm::Value* pointer) const;

  const llvm::Loop& loop_;
  const llvm::PostDominatorTree& post_dominators_;
  llvm::SmallVector<llvm::StoreInst*> stores_;
  llvm::SmallPtrSet<const llvm::Value*, 32> seen_;
};

}  // namespace shmemlab::plugin
