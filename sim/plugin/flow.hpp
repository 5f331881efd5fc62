// What a program does with the values that it reads. It also works on unoptimised code.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <memory>

namespace shmemlab::plugin {

/// Whether `wanted` holds for a use of the value, or of one that its function computes from it.
bool flows_to(const llvm::Value& value, llvm::function_ref<bool(const llvm::Use&)> wanted);

bool is_compare_and_swap(const llvm::Instruction& instruction);
/// The value is only a first guess for a compare-and-swap, which makes up for a stale one.
bool is_guess(const llvm::LoadInst& load);

/// Tells a volatile load that waits for a flag from one that reads data. In doubt, a load counts as
/// waiting.
class PollFinder {
 public:
  bool may_poll(llvm::LoadInst& load);

 private:
  struct Loops {
    explicit Loops(llvm::Function& function) : tree(function), all(tree) {}
    llvm::DominatorTree tree;
    llvm::LoopInfo all;
  };

  const Loops& loops_of(llvm::Function& function);
  bool is_in_open_loop(llvm::Instruction& instruction);
  bool may_be_repeated(llvm::Function& function);

  llvm::DenseMap<llvm::Function*, std::unique_ptr<Loops>> loops_;
  llvm::DenseMap<llvm::Function*, bool> repeated_;
};

}  // namespace shmemlab::plugin
