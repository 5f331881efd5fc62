// What a program does with the values that it reads. It also works on unoptimised code.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>

#include <memory>

namespace shmemlab::plugin {

/// Whether `wanted` holds for a use of the value, or of one that its function computes from it.
bool flows_to(const llvm::Value& value, llvm::function_ref<bool(const llvm::Use&)> wanted);

bool is_direct_call(const llvm::Use& use);
/// The call that UBSan makes when one of its checks fails.
bool is_ubsan_report(const llvm::Instruction& instruction);
bool is_compare_and_swap(const llvm::Instruction& instruction);
/// The value is only a first guess for a compare-and-swap, which makes up for a stale one.
bool is_guess(const llvm::LoadInst& load);

/// Whether its result only has its operands' bits, or some of them. Masks and shifts pack values,
/// and set bit-fields.
bool only_moves_bits(const llvm::Instruction& instruction);

/// It keeps what it finds of each function, so their branches must not change meanwhile.
class ValueFlow {
 public:
  /// Whether a loop may go round until the read gives another value. In doubt, it may.
  bool decides_wait(llvm::Instruction& read);
  /// Whether the value is sure to be computed with or branched on, and not only moved.
  bool is_used(llvm::Value& value, llvm::BasicBlock& from);
  /// Whether the program is sure to need what the instruction does. The optimiser may have moved
  /// any other out of the branch that needs it.
  bool is_needed(llvm::Instruction& instruction);
  /// Whether every path to the use passes `first`.
  bool comes_before(llvm::Instruction& first, const llvm::Use& use);

 private:
  struct Shape {
    explicit Shape(llvm::Function& function) : tree(function), after(function), loops(tree) {}
    llvm::DominatorTree tree;
    llvm::PostDominatorTree after;
    llvm::LoopInfo loops;
  };
  class WaitSearch;

  const Shape& shape_of(llvm::Function& function);
  bool is_use(llvm::Use& use, llvm::BasicBlock& from);

  llvm::DenseMap<llvm::Function*, std::unique_ptr<Shape>> shapes_;
  llvm::DenseMap<const llvm::Value*, bool> decides_;
  llvm::DenseMap<const llvm::Value*, bool> needed_;
  llvm::DenseMap<std::pair<const llvm::Value*, const llvm::BasicBlock*>, bool> used_;
};

}  // namespace shmemlab::plugin
