// Simplifies device code while it is still one thread's.
//
// LLVM's own pipeline would do more, but it assumes that no other thread looks between two plain
// accesses, and it copies the code after a branch into the arms. Both would change what lanes in
// lock-step see of each other. It gets the code once that is a wave's.

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LowerExpectIntrinsic.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/llvm_versions.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/waves.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

// In instructions. A call of a wave's function costs a copy of each argument for each lane, and the
// callee cannot tell what is equal in all lanes, so the limits are high.
constexpr unsigned most_inlined = 300;
constexpr unsigned most_inlined_into = 10'000;
constexpr unsigned most_unrolled = 700;

class Simplifier {
 public:
  Simplifier(Function& function, FunctionAnalysisManager& analyses, bool optimizes)
      : function_(function), analyses_(analyses), optimizes_(optimizes && !function.hasOptNone()) {}

  void run(ArrayRef<Function*> recursive_with) {
    inline_calls(recursive_with);
    removeUnreachableBlocks(function_);
    analyses_.invalidate(function_, PreservedAnalyses::none());
    if (!optimizes_ && function_.getSubprogram() != nullptr) {
      copy_changed_parameters(function_);
      promote_temporaries();
      return raise_places(function_);
    }
    run_pass(LowerExpectIntrinsicPass());
    clean_up();
    if (copy_changed_parameters(function_)) clean_up();
    if (optimizes_ && unroll_loops()) clean_up();
  }

 private:
  template <class Pass>
  void run_pass(Pass pass) {
    analyses_.invalidate(function_, pass.run(function_, analyses_));
  }

  void inline_calls(ArrayRef<Function*> recursive_with) {
    unsigned size = function_.getInstructionCount();
    for (Instruction* instruction : instructions_now(function_)) {
      auto* call = dyn_cast<CallInst>(instruction);
      Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee == nullptr || callee->isDeclaration() || !is_device_code(*callee) ||
          callee->isInterposable() || is_contained(recursive_with, callee) || call->isNoInline())
        continue;
      const unsigned more = callee->getInstructionCount();
      const bool is_only_call = callee->hasOneUse() && callee->isDiscardableIfUnused();
      const bool pays = optimizes_ && !callee->hasOptNone() &&
                        (is_only_call || (more <= most_inlined && size <= most_inlined_into));
      if (!pays && !callee->hasFnAttribute(Attribute::AlwaysInline)) continue;
      InlineFunctionInfo info;
      if (InlineFunction(*call, info, false, nullptr, false).isSuccess()) size += more;
    }
  }

  /// The variables that a debugger knows stay in memory.
  void promote_temporaries() {
    prune_marks(function_);
    SmallVector<AllocaInst*> temporaries;
    for (Instruction& instruction : function_.getEntryBlock()) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (variable != nullptr && isAllocaPromotable(variable) && findDVRDeclares(variable).empty())
        temporaries.push_back(variable);
    }
    PromoteMemToReg(temporaries, analyses_.getResult<DominatorTreeAnalysis>(function_));
    analyses_.invalidate(function_, PreservedAnalyses::none());
  }

  void clean_up() {
    do {
      run_pass(SROAPass(SROAOptions::PreserveCFG));
    } while (prune_marks(function_));
    raise_places(function_);

    // These passes leave volatile accesses as they are.
    SmallVector<WeakVH> shielded;
    for (Instruction& instruction : instructions(function_)) {
      if (!isa<LoadInst, StoreInst>(instruction) || instruction.isVolatile()) continue;
      Footprint shared;
      shared.add(getLoadStorePointerOperand(&instruction), false);
      if (shared.empty() || instruction.hasMetadata(LLVMContext::MD_invariant_load)) continue;
      set_volatile(instruction, true);
      shielded.emplace_back(&instruction);
    }
    const auto keeping_joins = SimplifyCFGOptions().setSimplifyCondBranch(false);
    run_pass(EarlyCSEPass());
    run_pass(SimplifyCFGPass(keeping_joins));
    while (merge_conditions()) run_pass(SimplifyCFGPass(keeping_joins));
    for (Value* access : shielded) {
      if (access != nullptr) set_volatile(*cast<Instruction>(access), false);
    }
    for (Instruction* instruction : instructions_now(function_)) {
      if (isInstructionTriviallyDead(instruction)) instruction->eraseFromParent();
    }
  }

  static void set_volatile(Instruction& access, bool is_volatile) {
    if (auto* load = dyn_cast<LoadInst>(&access)) return load->setVolatile(is_volatile);
    cast<StoreInst>(access).setVolatile(is_volatile);
  }

  /// Makes one branch of those of `a && b`, where `b` only computes.
  bool merge_conditions() {
    constexpr unsigned most_instructions = 8;
    bool merged = false;
    SmallPtrSet<const BasicBlock*, 8> headers;
    for (const Loop* loop : analyses_.getResult<LoopAnalysis>(function_).getLoopsInPreorder())
      headers.insert(loop->getHeader());
    for (BasicBlock& block : function_) {
      auto* branch = dyn_cast<BranchInst>(block.getTerminator());
      if (branch != nullptr && block.getSinglePredecessor() != nullptr && !headers.contains(&block))
        merged |= fold_into_earlier_branch(*branch, most_instructions);
    }
    if (merged) analyses_.invalidate(function_, PreservedAnalyses::none());
    return merged;
  }

  /// A short loop that only loads and computes becomes straight code. That can be vectorised across
  /// lanes, and its local arrays become values.
  bool unroll_loops() {
    LoopInfo& loops = analyses_.getResult<LoopAnalysis>(function_);
    if (loops.empty()) return false;
    auto& tree = analyses_.getResult<DominatorTreeAnalysis>(function_);
    auto& evolution = analyses_.getResult<ScalarEvolutionAnalysis>(function_);
    bool unrolled = false;
    const auto outer_first = loops.getLoopsInPreorder();
    for (Loop* loop : reverse(outer_first)) {
      if (!loop->isInnermost() || !loop->isLoopSimplifyForm() ||
          (hasUnrollTransformation(loop) & TM_Disable) != 0)
        continue;
      const unsigned trips = evolution.getSmallConstantTripCount(loop);
      std::size_t size = 0;
      Footprint footprint;
      const bool only_loads = all_of(loop->blocks(), [&](const BasicBlock* block) {
        size += block->size();
        return LaneEffects().extend(footprint, *block, true);
      });
      if (trips == 0 || !only_loads || size * trips > most_unrolled) continue;
      formLCSSARecursively(*loop->getOutermostLoop(), tree, &loops, &evolution);
      UnrollLoopOptions options{};
      options.Count = trips;
      options.Force = true;
      UnrollLoop(loop, options, &loops, &evolution, &tree,
                 &analyses_.getResult<AssumptionAnalysis>(function_),
                 &analyses_.getResult<TargetIRAnalysis>(function_), nullptr, true);
      unrolled = true;
    }
    analyses_.invalidate(function_, PreservedAnalyses::none());
    return unrolled;
  }

  Function& function_;
  FunctionAnalysisManager& analyses_;
  bool optimizes_;
};

}  // namespace

SmallVector<Function*> simplify_device_code(Module& module, FunctionAnalysisManager& analyses,
                                            bool optimizes) {
  SmallVector<SmallVector<Function*, 1>> cycles;
  {
    // The graph starts from the functions that others could call, so it leaves out unused ones.
    CallGraph calls(module);
    for (auto part = scc_begin(&calls); !part.isAtEnd(); ++part) {
      auto& cycle = cycles.emplace_back();
      for (const CallGraphNode* node : *part) {
        Function* function = node->getFunction();
        if (function != nullptr && !function->isDeclaration() && is_device_code(*function))
          cycle.push_back(function);
      }
    }
  }
  SmallVector<Function*> callees_first;
  for (const auto& cycle : cycles) {
    for (Function* function : cycle) {
      Simplifier(*function, analyses, optimizes).run(cycle);
      callees_first.push_back(function);
    }
  }
  return callees_first;
}

}  // namespace shmemlab::plugin
