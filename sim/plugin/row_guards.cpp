#include "sim/plugin/row_guards.hpp"
#include <optional>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>

#include "sim/plugin/emit.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// Each guard costs a test for every row, and may split the row.
constexpr std::size_t max_guards = 8;
constexpr unsigned max_guard_depth = 12;

class Guards {
 public:
  Guards(Function& kernel, PHINode& x) : entry_(kernel.getEntryBlock()), x_(x) {}

  /// The operand that rises with x, if the other is a constant of the row.
  std::optional<unsigned> rising_side(ICmpInst& test) {
    for (const unsigned side : {0U, 1U}) {
      if (test.isRelational() && rises(test.getOperand(side)) && hoist(test.getOperand(1 - side)))
        return side;
    }
    return std::nullopt;
  }

  /// Computes a value that rises with x for another x. That thread may never compute the value
  /// itself, so the copy must not give poison.
  Value* at(IRBuilder<>& builder, Value* value, Value* x) {
    if (value == &x_) return x;
    if (is_outside(value)) {
      Value*& frozen = frozen_[value];
      if (frozen == nullptr) frozen = IRBuilder<>(entry_.getTerminator()).CreateFreeze(value);
      return frozen;
    }
    Instruction* copy = cast<Instruction>(value)->clone();
    for (Use& operand : copy->operands()) operand.set(at(builder, operand, x));
    copy->dropPoisonGeneratingAnnotations();
    return builder.Insert(copy);
  }

 private:
  bool is_outside(const Value* value) const {
    const auto* instruction = dyn_cast<Instruction>(value);
    return instruction == nullptr || instruction->getParent() == &entry_;
  }

  /// Moves the value to the entry block, if it is the same for the whole row. Returns whether it
  /// is.
  bool hoist(Value* value, unsigned depth = 0) {
    if (is_outside(value)) return true;
    auto* instruction = cast<Instruction>(value);
    if (depth == max_guard_depth || instruction->mayReadFromMemory() ||
        !isSafeToSpeculativelyExecute(instruction) ||
        !all_of(instruction->operands(), [&](Value* operand) { return hoist(operand, depth + 1); }))
      return false;
    instruction->moveBefore(entry_.getTerminator());
    instruction->dropUBImplyingAttrsAndMetadata();
    instruction->updateLocationAfterHoist();
    return true;
  }

  /// Whether the value rises by one from each thread to the next, unless it wraps round.
  bool rises(Value* value, unsigned depth = 0) {
    auto* step = dyn_cast<Instruction>(value);
    if (value == &x_ || step == nullptr || depth == max_guard_depth) return value == &x_;
    const auto adds_to = [&](unsigned side) {
      return rises(step->getOperand(side), depth + 1) && hoist(step->getOperand(1 - side));
    };
    if (isa<ZExtInst, SExtInst>(step)) return rises(step->getOperand(0), depth + 1);
    if (step->getOpcode() == Instruction::Add) return adds_to(0) || adds_to(1);
    return step->getOpcode() == Instruction::Sub && adds_to(0);
  }

  BasicBlock& entry_;
  PHINode& x_;
  DenseMap<Value*, Value*> frozen_;
};

}  // namespace

Value* settle_guards(Function& kernel, PHINode& x, Value* last) {
  Guards guards(kernel, x);
  SmallVector<std::pair<ICmpInst*, unsigned>> tests;
  for (Instruction* instruction : instructions_now(kernel)) {
    auto* test = dyn_cast<ICmpInst>(instruction);
    if (test == nullptr || tests.size() == max_guards) continue;
    if (const std::optional<unsigned> side = guards.rising_side(*test))
      tests.emplace_back(test, *side);
  }
  if (tests.empty()) return last;

  BasicBlock& entry = kernel.getEntryBlock();
  Value* first = x.getIncomingValueForBlock(&entry);
  BasicBlock* halving = BasicBlock::Create(kernel.getContext(), "", &kernel, x.getParent());
  entry.getTerminator()->setSuccessor(0, halving);
  x.replaceIncomingBlockWith(&entry, halving);
  IRBuilder<> builder(halving);
  PHINode* tried = builder.CreatePHI(x.getType(), 2);
  Value* length = builder.CreateSub(tried, first);
  Value* settled = builder.getTrue();
  for (const auto& [test, side] : tests) {
    Value* low = guards.at(builder, test->getOperand(side), first);
    Value* high = guards.at(builder, test->getOperand(side), tried);
    Value* bound = guards.at(builder, test->getOperand(1 - side), first);
    const auto predicate = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
    Value* result = builder.CreateICmp(predicate, low, bound);
    settled = builder.CreateAnd(
        {settled, builder.CreateICmpEQ(result, builder.CreateICmp(predicate, high, bound)),
         test->isSigned() ? builder.CreateICmpSLE(low, high) : builder.CreateICmpULE(low, high),
         builder.CreateICmpEQ(builder.CreateSub(high, low),
                              builder.CreateZExt(length, low->getType()))});
    test->replaceAllUsesWith(result);
    test->eraseFromParent();
  }
  tried->addIncoming(last, &entry);
  tried->addIncoming(builder.CreateAdd(first, builder.CreateLShr(length, 1)), halving);
  builder.CreateCondBr(settled, x.getParent(), halving);
  return tried;
}

}  // namespace shmemlab::plugin
