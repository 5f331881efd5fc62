#include "sim/plugin/loop_exits.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include "sim/plugin/checks.hpp"
#include "sim/plugin/polling.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// Unoptimised code loads a pointer anew for each use.
bool is_same_object(const Value* first, const Value* second) {
  first = getUnderlyingObject(first);
  second = getUnderlyingObject(second);
  const auto* first_load = dyn_cast<LoadInst>(first);
  const auto* second_load = dyn_cast<LoadInst>(second);
  if (first_load == nullptr || second_load == nullptr) return first == second;
  return is_same_object(first_load->getPointerOperand(), second_load->getPointerOperand());
}

bool fits_word(const Type* type) {
  return type->isPointerTy() || type->isIntegerTy() || type->isFloatingPointTy();
}

}  // namespace

LoopExits::LoopExits(const Loop& loop, const PostDominatorTree& post_dominators)
    : loop_(loop), post_dominators_(post_dominators) {
  for (BasicBlock* block : loop.blocks()) {
    for (Instruction& instruction : *block) {
      if (auto* store = dyn_cast<StoreInst>(&instruction)) stores_.push_back(store);
    }
  }
  for (BasicBlock* block : loop.blocks()) {
    // An exception is no way in which a loop is meant to end.
    if (loop.isLoopExiting(block) && !isa<InvokeInst>(block->getTerminator())) {
      follow_branch(*block);
      follow_control_of(*block);
    }
  }
}

SmallVector<StoreInst*> LoopExits::stores_to(const Value* pointer) const {
  return to_vector(make_filter_range(stores_, [&](const StoreInst* store) {
    return is_same_object(store->getPointerOperand(), pointer);
  }));
}

bool LoopExits::is_invariant(const Value* value) const {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop_.contains(instruction)) return true;
  if (const auto* load = dyn_cast<LoadInst>(instruction)) {
    return load->isSimple() && is_invariant(load->getPointerOperand()) &&
           stores_to(load->getPointerOperand()).empty();
  }
  return isa<GetElementPtrInst, CastInst>(instruction) &&
         all_of(instruction->operands(), [&](const Value* part) { return is_invariant(part); });
}

void LoopExits::follow_branch(BasicBlock& block) {
  Instruction* last = block.getTerminator();
  if (auto* branch = dyn_cast<BranchInst>(last); branch != nullptr && branch->isConditional()) {
    follow(branch->getCondition());
  } else if (auto* choice = dyn_cast<SwitchInst>(last)) {
    auto* condition = dyn_cast<Instruction>(choice->getCondition());
    if (condition != nullptr && loop_.contains(condition)) state.insert(condition);
    follow(condition);
  }
}

void LoopExits::follow_control_of(const BasicBlock& block) {
  if (&block == loop_.getHeader() || !seen_.insert(&block).second) return;
  for (BasicBlock* other : loop_.blocks()) {
    const auto leads_to_block = [&](const BasicBlock* next) {
      return next != loop_.getHeader() && post_dominators_.dominates(&block, next);
    };
    if (post_dominators_.properlyDominates(&block, other) ||
        none_of(successors(other), leads_to_block))
      continue;
    follow_branch(*other);
    follow_control_of(*other);
  }
}

void LoopExits::follow_comparison(CmpInst& comparison) {
  if (any_of(comparison.operands(), is_out_of_reach)) return;
  for (Value* operand : comparison.operands()) {
    auto* instruction = dyn_cast<Instruction>(operand);
    if (instruction == nullptr || !loop_.contains(instruction)) continue;
    if (fits_word(instruction->getType())) state.insert(instruction);
    follow(instruction);
  }
}

// The search stops at a shared read: the scheduler sees for itself whether its value changes.
void LoopExits::follow_load(LoadInst& load) {
  if (is_shared_read(load) && stores_to(load.getPointerOperand()).empty()) return;
  Value* pointer = load.getPointerOperand();
  if (!is_private(pointer) && is_invariant(pointer)) {
    flags.push_back(&load);
  } else if (!is_private(pointer)) {
    has_other_inputs = true;
    if (auto* moving = dyn_cast<Instruction>(pointer); moving != nullptr && load.isSimple())
      state.insert(moving);
  }
  for (StoreInst* store : stores_to(pointer)) {
    follow(store->getValueOperand());
    follow_control_of(*store->getParent());
  }
}

void LoopExits::follow(Value* value) {
  auto* instruction = dyn_cast_or_null<Instruction>(value);
  if (instruction == nullptr || !loop_.contains(instruction) || !seen_.insert(instruction).second)
    return;
  if (auto* comparison = dyn_cast<CmpInst>(instruction)) return follow_comparison(*comparison);
  if (auto* load = dyn_cast<LoadInst>(instruction)) return follow_load(*load);
  if (isa<CallBase>(instruction) && instruction->mayReadOrWriteMemory()) {
    has_calls_as_inputs = has_other_inputs = true;
    return;
  }
  if (is_shared_read(*instruction)) return;
  for (Value* operand : instruction->operands()) follow(operand);
  auto* merge = dyn_cast<PHINode>(instruction);
  if (merge == nullptr || merge->getParent() == loop_.getHeader()) return;
  for (BasicBlock* from : merge->blocks()) {
    follow_branch(*from);
    follow_control_of(*from);
  }
}

}  // namespace shmemlab::plugin
