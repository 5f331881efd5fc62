#include "sim/plugin/steps.hpp"
#include <algorithm>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::GpuThread;

/// A stack costs only the pages that are touched, so a thread with more is better off with one.
constexpr std::uint64_t max_saved_bytes = 4096;

bool is_call_of(const Instruction& instruction, StringRef symbol) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == symbol;
}

bool needs_no_stack(Function& kernel, CallNeeds& calls) {
  if (kernel.hasOptNone() || kernel.doesNotReturn() ||
      kernel.hasFnAttribute(Attribute::SanitizeAddress))
    return false;
  const DominatorTree tree(kernel);
  const LoopInfo loops(tree);
  return all_of(instructions(kernel), [&](const Instruction& instruction) {
    // Atomics that only add up a result are no polling.
    if (is_call_of(instruction, sim::abi::poll_symbol)) {
      const auto* site = dyn_cast<ConstantInt>(instruction.getOperand(2));
      return loops.getLoopFor(instruction.getParent()) == nullptr ||
             (site != nullptr && site->equalsInt(static_cast<int>(sim::abi::PollSite::counted)));
    }
    if (instruction.isAtomic() || instruction.isVolatile()) return instruction.use_empty();
    return is_call_of(instruction, sim::abi::barrier_symbol) ||
           calls.of(instruction) != Needs::emulator;
  });
}

/// Has the function return after each barrier, and go on from there when it is next called.
/// Returns the address of what the thread saves.
Value* cut_at_barriers(Function& function) {
  LLVMContext& context = function.getContext();
  BasicBlock* body = &function.getEntryBlock();
  BasicBlock* entry = BasicBlock::Create(context, "", &function, body);
  BasicBlock* start = BasicBlock::Create(context, "", &function, body);
  BranchInst::Create(body, start);
  IRBuilder<> builder(entry);
  Value* saved =
      builder.CreateLoad(builder.getPtrTy(), gpu_thread_field(builder, offsetof(GpuThread, saved)));
  SwitchInst* resume = builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), saved), start);
  copy_parameters(function, *start);

  for (Instruction* instruction : instructions_now(function)) {
    if (isa<AllocaInst>(instruction)) {
      instruction->moveBefore(resume);
    } else if (instruction->isLifetimeStartOrEnd() || isa<NoAliasScopeDeclInst>(instruction)) {
      instruction->eraseFromParent();
    } else if (is_call_of(*instruction, sim::abi::barrier_symbol)) {
      BasicBlock* before = instruction->getParent();
      BasicBlock* after = before->splitBasicBlock(instruction->getNextNode());
      ConstantInt* step = builder.getInt32(resume->getNumCases() + 1);
      resume->addCase(step, after);
      before->getTerminator()->eraseFromParent();
      builder.SetInsertPoint(before);
      builder.SetCurrentDebugLocation(instruction->getDebugLoc());
      builder.CreateStore(step, saved);
      builder.CreateRetVoid();
      if (instruction->use_empty()) continue;
      builder.SetInsertPoint(after, after->begin());
      instruction->replaceAllUsesWith(builder.CreateAlignedLoad(
          instruction->getType(), gpu_thread_field(builder, offsetof(GpuThread, last_count)),
          Align(8)));
    }
  }
  return saved;
}

/// Moves the locals, and the values that outlive a barrier, to `saved`. Returns the bytes that a
/// thread needs there.
std::uint64_t save_state(Function& function, Value* saved) {
  const DominatorTree tree(function);
  SmallVector<Instruction*> outliving;
  for (Instruction& value : instructions(function)) {
    if (any_of(value.uses(), [&](const Use& use) { return !tree.dominates(&value, use); }))
      outliving.push_back(&value);
  }
  for (Instruction* value : outliving) DemoteRegToStack(*value);

  BasicBlock& entry = function.getEntryBlock();
  IRBuilder<> builder(entry.getTerminator());
  std::uint64_t bytes = sizeof(std::uint32_t);
  Align alignment(sizeof(std::uint32_t));
  for (Instruction& instruction : make_early_inc_range(entry)) {
    auto* local = dyn_cast<AllocaInst>(&instruction);
    if (local == nullptr) continue;
    const auto size = local->getAllocationSize(function.getDataLayout());
    if (!size || local->getAlign() > sim::abi::saved_alignment) return UINT64_MAX;
    alignment = std::max(alignment, local->getAlign());
    bytes = alignTo(bytes, local->getAlign());
    local->replaceAllUsesWith(
        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), saved, bytes));
    bytes += size->getFixedValue();
    local->eraseFromParent();
  }
  return alignTo(bytes, alignment);
}

}  // namespace

bool mark_barriers(Function& kernel) {
  bool found = false;
  for (Instruction& instruction : instructions(kernel)) {
    if (!is_call_of(instruction, sim::abi::barrier_symbol)) continue;
    found = true;
    const auto* same_place = dyn_cast<ConstantInt>(instruction.getOperand(1));
    if (same_place != nullptr && !same_place->isZero())
      instruction.setOperand(1,
                             ConstantInt::get(same_place->getType(), sim::abi::barrier_in_kernel));
  }
  return found;
}

void add_steps(Function& kernel, CallNeeds& calls) {
  if (!needs_no_stack(kernel, calls)) return;
  ValueToValueMapTy copies;
  Function& steps = *CloneFunction(&kernel, copies);
  steps.setName(kernel.getName() + ".steps");
  steps.setLinkage(GlobalValue::InternalLinkage);
  steps.setComdat(nullptr);
  steps.removeFnAttr(Attribute::Memory);
  const std::uint64_t bytes = save_state(steps, cut_at_barriers(steps));
  if (bytes > max_saved_bytes) return steps.eraseFromParent();
  offer_steps(kernel, steps, static_cast<std::uint32_t>(bytes));
}

}  // namespace shmemlab::plugin
