#include "sim/plugin/regions.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>

#include <map>

namespace shmemlab::plugin {
namespace {

using namespace llvm;

void lower_switches_and_gotos(Function& function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return LoopAnalysis(); });
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return TargetLibraryAnalysis(); });
  analyses.registerPass([] { return LazyValueAnalysis(); });
  analyses.invalidate(function, LowerSwitchPass().run(function, analyses));
  for (BasicBlock& block : function) ConstantFoldTerminator(&block);
  EliminateUnreachableBlocks(function);
  analyses.clear();
  ReversePostOrderTraversal<const Function*> order(&function);
  if (containsIrreducibleCFG<const BasicBlock*>(order, analyses.getResult<LoopAnalysis>(function)))
    FixIrreduciblePass().run(function, analyses);
}

bool holds(const Loop* outer, const Loop* inner) {
  return outer == nullptr || outer->contains(inner);
}

}  // namespace

// LLVM's own simplification of loops could make two of one with a `continue`.
void normalize_control_flow(Function& function) {
  lower_switches_and_gotos(function);
  DominatorTree tree(function);
  LoopInfo loops(tree);
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->getLoopPreheader() == nullptr)
      InsertPreheaderForLoop(loop, &tree, &loops, nullptr, false);
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    if (latches.size() > 1) SplitBlockPredecessors(loop->getHeader(), latches, "", &tree, &loops);
  }
  SmallVector<std::pair<Instruction*, unsigned>> edges;
  for (BasicBlock& block : function) {
    Instruction* branch = block.getTerminator();
    for (unsigned i = 0; i < branch->getNumSuccessors(); ++i) {
      if (isCriticalEdge(branch, i) ||
          !holds(loops.getLoopFor(&block), loops.getLoopFor(branch->getSuccessor(i))))
        edges.emplace_back(branch, i);
    }
  }
  for (const auto& [branch, number] : edges) {
    BasicBlock* from = branch->getParent();
    BasicBlock* to = branch->getSuccessor(number);
    BasicBlock* between =
        BasicBlock::Create(function.getContext(), "", &function, from->getNextNode());
    BranchInst::Create(to, between);
    branch->setSuccessor(number, between);
    to->replacePhiUsesWith(from, between);
  }
  tree.recalculate(function);
  const LoopInfo split(tree);
  for (Loop* loop : split) formLCSSARecursively(*loop, tree, &split, nullptr);
}

Regions::Regions(Function& function, const LaneEffects& effects, const LaneAnalysis& lanes)
    : effects_(effects), lanes_(lanes), tree_(function), loops_(tree_) {
  assign_loops(function);
  order_blocks(function);
  for (std::size_t at = 0; at < order_.size(); ++at) {
    Region& region = regions_.emplace_back(Region{order_[at], nullptr, loop_of_[order_[at]]});
    for (bool has_phis = order_[at]->getSinglePredecessor() != nullptr;;) {
      for (Instruction& instruction : *order_[at]) {
        if (!instruction.isTerminator() && (has_phis || !isa<PHINode>(instruction)))
          region.steps.push_back({&instruction, {}, nullptr, effects.footprint_of(instruction)});
      }
      std::optional<Step> step = step_after(at);
      if (!step) break;
      at = position_[step->join];
      has_phis = step->blocks.empty();
      if (!has_phis) region.steps.push_back(std::move(*step));
    }
    region.last = order_[at];
  }
}

// Lanes that leave a loop take their values along in that iteration, and those that are about to
// end the job do not wait for the others.
void Regions::assign_loops(Function& function) {
  DenseSet<const BasicBlock*> dead_ends;
  for (const BasicBlock* block : post_order(&function)) {
    const auto ends_job = [&](const BasicBlock* next) { return dead_ends.contains(next); };
    const auto is_alone = [&](const Instruction& instruction) {
      return effects_.execution_of(instruction) <= Execution::library;
    };
    if (!isa<ReturnInst>(block->getTerminator()) && all_of(successors(block), ends_job) &&
        all_of(*block, is_alone))
      dead_ends.insert(block);
  }
  for (const BasicBlock* block : ReversePostOrderTraversal(&function)) {
    const Loop* loop = loops_.getLoopFor(block);
    const BasicBlock* from = block->getSinglePredecessor();
    if (from != nullptr && !holds(loops_.getLoopFor(from), loop)) {
      loop = loops_.getLoopFor(from);
    } else if (dead_ends.contains(block) && !block->isEntryBlock()) {
      loop = loop_of_[*pred_begin(block)];
      for (const BasicBlock* other : predecessors(block)) {
        while (!holds(loop, loop_of_[other])) loop = loop->getParentLoop();
      }
    }
    loop_of_[block] = loop;
  }
}

// Of the blocks whose predecessors have all had their turn, the first in the source goes next.
void Regions::order_blocks(Function& function) {
  DenseMap<const BasicBlock*, std::size_t> layout;
  DenseMap<const BasicBlock*, std::size_t> awaited;
  for (const BasicBlock& block : function) {
    layout.try_emplace(&block, layout.size());
    for (const BasicBlock* next : successors(&block))
      awaited[next] += tree_.dominates(next, &block) ? 0 : 1;
  }
  std::map<std::size_t, BasicBlock*> ready{{0, &function.getEntryBlock()}};
  for (const Loop* open = nullptr; !ready.empty();) {
    const auto next =
        find_if(ready, [&](const auto& entry) { return holds(open, loop_of_[entry.second]); });
    if (next == ready.end()) {
      open = open->getParentLoop();
      continue;
    }
    BasicBlock* block = next->second;
    ready.erase(next);
    open = loop_of_[block];
    position_[block] = order_.size();
    order_.push_back(block);
    for (BasicBlock* after : successors(block)) {
      if (!tree_.dominates(after, block) && --awaited[after] == 0) ready[layout[after]] = after;
    }
  }
}

/// The shortest way from the end of a block to one that all its lanes come to, and no others.
std::optional<Step> Regions::step_after(std::size_t start) const {
  const Loop* loop = loop_of_.lookup(order_[start]);
  Step step{order_[start]->getTerminator()};
  std::size_t furthest = start;
  for (std::size_t at = start; at + 1 < order_.size(); ++at) {
    if (isa<ReturnInst>(order_[at]->getTerminator())) return std::nullopt;
    for (const BasicBlock* target : successors(order_[at])) {
      if (position_.lookup(target) <= start) return std::nullopt;
      furthest = std::max(furthest, position_.lookup(target));
    }
    BasicBlock* next = order_[at + 1];
    const auto is_inside = [&](const BasicBlock* from) { return position_.lookup(from) >= start; };
    const Loop* its_loop = loop_of_.lookup(next);
    if (furthest <= at || !all_of(predecessors(next), is_inside) || !holds(loop, its_loop))
      return std::nullopt;
    if (furthest == at + 1 && its_loop == loop) {
      step.blocks = ArrayRef(order_).slice(start + 1, at - start);
      step.join = next;
      return is_quicker_for_wave(step) ? std::nullopt : std::optional(std::move(step));
    }
    if (!effects_.extend(step.footprint, *next,
                         loops_.getLoopFor(next) != loop && holds(loop, loops_.getLoopFor(next))))
      return std::nullopt;
  }
  return std::nullopt;
}

// Where lanes agree on the way, the wave can take it once, and the code there can be vectorised.
bool Regions::is_quicker_for_wave(const Step& step) const {
  if (step.blocks.empty() || step.join->getParent()->hasOptNone()) return false;
  const auto condition_of = [](const Instruction* terminator) {
    const auto* branch = dyn_cast<BranchInst>(terminator);
    return branch != nullptr && branch->isConditional() ? branch->getCondition() : nullptr;
  };
  if (const Value* condition = condition_of(step.instruction)) {
    return lanes_.is_uniform(*condition) ||
           (lanes_.stride_of(*condition) == 0 && !step.footprint.empty());
  }
  SmallVector<BasicBlock*> exiting;
  if (const Loop* loop = loops_.getLoopFor(step.blocks.front())) loop->getExitingBlocks(exiting);
  return all_of(exiting, [&](const BasicBlock* block) {
    const Value* condition = condition_of(block->getTerminator());
    return condition != nullptr && lanes_.stride_of(*condition) == 0;
  });
}

}  // namespace shmemlab::plugin
