#include "sim/plugin/scopes.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/ADT/TypeSwitch.h>
#include <llvm/IR/IRBuilder.h>

#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::Reach;

SyncScope::ID scope_of(LLVMContext& context, Reach reach) {
  if (reach == Reach::system) return SyncScope::System;
  return context.getOrInsertSyncScopeID("shmemlab." + std::to_string(static_cast<int>(reach)));
}

/// The first atomic or fence on each path from `start`, unless another call of `marker` comes
/// first. An order that is not a constant gives several, on the arms of a switch.
SmallVector<Instruction*> atomics_from(Instruction& start, const Function* marker, bool fences) {
  SmallVector<Instruction*> found;
  SmallVector<Instruction*> starts{&start};
  SmallPtrSet<const BasicBlock*, 8> seen;
  while (!starts.empty()) {
    for (Instruction* next = starts.pop_back_val(); next != nullptr; next = next->getNextNode()) {
      if (next->isAtomic() && isa<FenceInst>(next) == fences) found.push_back(next);
      const auto* call = dyn_cast<CallBase>(next);
      if (next->isAtomic() || (call != nullptr && call->getCalledOperand() == marker)) break;
      // A relaxed fence is no instruction at all, so only a switch's own arms are looked at.
      if (!next->isTerminator() || (fences && !isa<SwitchInst>(next))) continue;
      for (BasicBlock* arm : successors(next)) {
        if (!arm->isEHPad() && seen.insert(arm).second) starts.push_back(&arm->front());
      }
    }
  }
  return found;
}

/// Clang writes the switch over an atomic's scope itself, and names its arms.
void apply_arms_scopes(Function& function) {
  for (BasicBlock& block : function) {
    const Reach reach = StringSwitch<Reach>(block.getName().rtrim("0123456789"))
                            .Cases("hip_singlethread", "single_scope", Reach::thread)
                            .Cases("hip_wavefront", "wavefront_scope", Reach::wave)
                            .Cases("hip_workgroup", "workgroup_scope", Reach::group)
                            .Cases("hip_agent", "device_scope", Reach::device)
                            .Default(Reach::system);
    const BasicBlock* before = block.getUniquePredecessor();
    if (reach == Reach::system || before == nullptr || !isa<SwitchInst>(before->getTerminator()))
      continue;
    for (Instruction* atomic : atomics_from(block.front(), nullptr, false))
      set_reach(*atomic, reach);
  }
}

void switch_over_scope(Instruction& fence, Value* scope) {
  BasicBlock* before = fence.getParent();
  BasicBlock* widest = before->splitBasicBlock(&fence);
  BasicBlock* after = widest->splitBasicBlock(fence.getNextNode());
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  builder.SetCurrentDebugLocation(fence.getDebugLoc());
  SwitchInst* choice = builder.CreateSwitch(scope, widest);
  for (const Reach reach : {Reach::thread, Reach::wave, Reach::group, Reach::device}) {
    BasicBlock* arm = BasicBlock::Create(fence.getContext(), "", fence.getFunction(), after);
    choice->addCase(builder.getInt32(static_cast<unsigned>(reach)), arm);
    builder.SetInsertPoint(arm);
    set_reach(*builder.Insert(fence.clone()), reach);
    builder.CreateBr(after);
  }
}

void apply_mark(CallBase& mark, bool of_fences) {
  Value* scope = mark.getArgOperand(0);
  const auto* constant = dyn_cast<ConstantInt>(scope);
  if (constant == nullptr && (!of_fences || !is_device_code(*mark.getFunction()))) return;
  for (Instruction* atomic :
       atomics_from(*mark.getNextNode(), mark.getCalledFunction(), of_fences)) {
    if (constant != nullptr)
      set_reach(*atomic, static_cast<Reach>(constant->getZExtValue()));
    else
      switch_over_scope(*atomic, scope);
  }
}

void erase_calls(Function* function) {
  while (function != nullptr && !function->use_empty()) {
    auto* call = cast<Instruction>(function->user_back());
    if (!call->use_empty()) call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
    call->eraseFromParent();
  }
}

}  // namespace

void apply_scopes(Module& module) {
  for (const bool of_fences : {false, true}) {
    Function* marker =
        module.getFunction(of_fences ? "shmemlab_fence_scope" : "shmemlab_atomic_scope");
    if (marker != nullptr && !kernels_only()) {
      for (User* mark : marker->users()) apply_mark(*cast<CallBase>(mark), of_fences);
    }
    erase_calls(marker);
  }
  erase_calls(module.getFunction("shmemlab_late_zero"));
  if (kernels_only()) return;
  for (Function& function : module) {
    if (is_device_code(function)) apply_arms_scopes(function);
  }
}

Reach reach_of(const Instruction& instruction) {
  const SyncScope::ID scope = getAtomicSyncScopeID(&instruction).value_or(SyncScope::System);
  for (const Reach reach : {Reach::system, Reach::device, Reach::group, Reach::wave}) {
    if (scope == scope_of(instruction.getContext(), reach)) return reach;
  }
  return Reach::thread;
}

void set_reach(Instruction& atomic, Reach reach) {
  TypeSwitch<Instruction*>(&atomic)
      .Case<LoadInst, StoreInst, FenceInst, AtomicRMWInst, AtomicCmpXchgInst>(
          [&](auto* each) { each->setSyncScopeID(scope_of(atomic.getContext(), reach)); });
}

}  // namespace shmemlab::plugin
