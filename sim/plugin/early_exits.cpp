// Marks the jumps by which a thread leaves before a barrier, so that the emulator knows which
// threads have made one. `if (a) return; barrier();` and `if (!a) barrier();` have the same
// control-flow graph, and only the second is misuse. Clang's block names and layout show where the
// source has a jump.

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using Functions = DenseSet<const Function*>;

bool is_a(const BasicBlock* block, std::initializer_list<const char*> kinds) {
  return block != nullptr &&
         any_of(kinds, [&](const char* kind) { return block->getName().starts_with(kind); });
}

bool may_synchronize(const Instruction& instruction, const Functions& synchronizing) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->isInlineAsm()) return false;
  const Function* callee = callee_of(*call);
  if (callee == nullptr || !callee->isDeclaration())
    return callee == nullptr || synchronizing.contains(callee);
  const StringRef name = callee->getName();
  return is_device_code(*callee) || is_joint_function(*callee) ||
         name.starts_with("_ZN8shmemlab") ||
         (name.starts_with("shmemlab_gpu_") && name.ends_with("barrier"));
}

Functions synchronizing_functions(const Module& device) {
  Functions found;
  const auto does = [&](const Instruction& each) { return may_synchronize(each, found); };
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Function& function : device) {
      if (!found.contains(&function) && any_of(instructions(function), does))
        grew = found.insert(&function).second;
    }
  }
  return found;
}

/// Whether the block ends in a `return`, a `goto`, or a `break` from a loop.
bool ends_in_jump(const BasicBlock& block, const DominatorTree& tree) {
  const BasicBlock* target = block.getSingleSuccessor();
  const BasicBlock* next = block.getNextNode();
  if (target == nullptr || is_a(&block, {"cleanup", "for.cond.cleanup"}) ||
      is_a(target, {"for.inc", "for.cond", "while.cond", "do.cond", "cond.end"}) ||
      tree.dominates(target, &block))
    return false;
  // If a function ends with a statement's last block, clang has `return` jump there. Such a jump
  // looks like the end of an arm, but an arm is seldom empty.
  const bool returns = isa<ReturnInst>(target->front());
  if (returns && is_a(&block, {"if.then", "if.else"}) && block.sizeWithoutDebug() == 1) return true;
  if (is_a(target, {"sw.epilog"})) return false;
  if (target == next) return is_a(target, {"for.end", "while.end", "do.end"});
  const auto ends_else = [&](const BasicBlock* from) { return tree.dominates(next, from); };
  return !is_a(next, {"if.else"}) || !is_a(target, {"if.end"}) ||
         (returns && (pred_size(target) != 2 || none_of(predecessors(target), ends_else)));
}

/// Whether threads that do not make the jump may synchronise before they get to its target. Those
/// are the ones that take another way at a branch above it.
bool skips_a_sync(const BasicBlock& jump, const DominatorTree& tree,
                  const Functions& synchronizing) {
  df_iterator_default_set<const BasicBlock*> seen;
  seen.insert(&jump);
  // Every way out of a scope shares the block that runs its destructors.
  if (!is_a(jump.getSingleSuccessor(), {"cleanup"})) seen.insert(jump.getSingleSuccessor());
  const auto synchronizes = [&](const BasicBlock* block) {
    return any_of(*block, [&](const Instruction& i) { return may_synchronize(i, synchronizing); });
  };
  const BasicBlock* below = &jump;
  for (const DomTreeNode* above = tree.getNode(&jump)->getIDom(); above != nullptr;
       below = above->getBlock(), above = above->getIDom()) {
    if (!is_contained(successors(above->getBlock()), below)) continue;
    for (const BasicBlock* other : successors(above->getBlock())) {
      if (other == below) continue;
      for (const BasicBlock* block : depth_first_ext(other, seen)) {
        if (synchronizes(block)) return true;
      }
    }
  }
  return false;
}

}  // namespace

void mark_early_exits(Module& device) {
  const Functions synchronizing = synchronizing_functions(device);
  for (Function& function : device) {
    if (!synchronizing.contains(&function)) continue;
    const DominatorTree tree(function);
    for (BasicBlock& block : function) {
      if (tree.isReachableFromEntry(&block) && ends_in_jump(block, tree) &&
          skips_a_sync(block, tree, synchronizing))
        call_before(*block.getTerminator(), leave_name);
    }
  }
}

}  // namespace shmemlab::plugin
