// Shows the scheduler whether a loop that may poll is making progress. A loop with a counter only
// reports that it iterates. Any other looks for a cycle in the values that decide its end, by
// Brent's method: it compares them with a copy that it takes whenever its count of iterations
// reaches a power of two.

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/DJB.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/library_hooks.hpp"
#include "sim/plugin/loop_exits.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/polling.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::LoopInput;
using sim::abi::LoopTurn;

bool any_instruction(const Loop& loop, function_ref<bool(Instruction&)> test) {
  return any_of(loop.blocks(), [&](BasicBlock* block) { return any_of(*block, test); });
}

/// Whether an instruction, or one in a function that it calls, passes a test. A call that cannot be
/// followed is tested itself.
class ThroughCalls {
 public:
  explicit ThroughCalls(bool (*test)(Instruction&)) : test_(test) {}

  bool operator()(Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || callee->isDeclaration()) return test_(instruction);
    // A recursive call adds nothing to the result.
    if (const auto [known, is_new] = known_.try_emplace(callee, false); !is_new)
      return known->second;
    const bool passes = any_of(instructions(*callee), std::ref(*this));
    return known_[callee] = passes;
  }

 private:
  bool (*test_)(Instruction&);
  DenseMap<const Function*, bool> known_;
};

bool may_poll(Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return is_shared_read(instruction) && !instruction.use_empty();
  if (call->isInlineAsm() || isa<IntrinsicInst>(call) || is_mark(*call) || is_library_hook(*call))
    return false;
  if (!is_device_code(*call->getFunction())) return !call->doesNotAccessMemory();
  return is_contained({Execution::library, Execution::once, Execution::wave_call},
                      LaneEffects().execution_of(*call)) &&
         !call->getCalledOperand()->getName().ends_with("_barrier");
}

bool may_write_shared_memory(Instruction& instruction) {
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return !is_private(store->getPointerOperand());
  return instruction.mayWriteToMemory() && !is_inert(instruction);
}

/// A function that gives the same result again may still be counting its calls.
bool may_hide_state(Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || isa<IntrinsicInst>(call) || is_inert(*call) || is_ubsan_report(*call))
    return false;
  const Function* callee = call->getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return true;
  const StringRef name = callee->getName();
  return !name.contains("shmem_") && !name.starts_with("MPI_Test") && name != "MPI_Iprobe" &&
         name != "sched_yield";
}

/// Whether one of the loop's exits is taken after a number of turns that is known on entry.
bool has_counter(const Loop& loop, const LoopExits& exits, ScalarEvolution& evolution) {
  const SCEV* turns = evolution.getSymbolicMaxBackedgeTakenCount(&loop);
  if (const auto* constant = dyn_cast<SCEVConstant>(turns))
    return !is_out_of_reach(constant->getValue());
  return !isa<SCEVCouldNotCompute>(turns) || any_of(exits.state, [&](Instruction* value) {
    if (!evolution.isSCEVable(value->getType())) return false;
    const auto* counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(value));
    return counter != nullptr && counter->getLoop() == &loop;
  });
}

/// Where a loop's hooks go. Inserting them splits blocks, so the places are instructions.
struct WatchedLoop {
  Instruction* start = nullptr;
  DebugLoc location;
  bool counts = false;
  bool only_asks_library = false;  ///< See LoopTurn::repeats.
  SmallVector<Instruction*> exits;
  SmallVector<Instruction*> state;
  LoopInput input = LoopInput::unknown;
  LoadInst* flag = nullptr;
};

class LoopWatcher {
 public:
  LoopWatcher(Function& function, FunctionAnalysisManager& analyses)
      : function_(function), analyses_(analyses) {}

  void run() {
    LoopInfo& loops = analyses_.getResult<LoopAnalysis>(function_);
    SmallVector<std::pair<Loop*, WatchedLoop>> watched;
    for (Loop* loop : loops.getLoopsInPreorder()) {
      if (std::optional<WatchedLoop> plan = plan_for(*loop)) watched.emplace_back(loop, *plan);
    }
    if (watched.empty()) return;
    DominatorTree& tree = analyses_.getResult<DominatorTreeAnalysis>(function_);
    for (auto& [loop, plan] : watched) {
      if (plan.counts) continue;
      formDedicatedExitBlocks(loop, &tree, &loops, nullptr, false);
      SmallVector<BasicBlock*> exits;
      loop->getUniqueExitBlocks(exits);
      for (BasicBlock* exit : exits) {
        if (!exit->isEHPad()) plan.exits.push_back(&*exit->getFirstInsertionPt());
      }
    }
    for (const auto& [loop, plan] : watched) hook(plan);
    DominatorTree changed(function_);
    PromoteMemToReg(variables_, changed);
    analyses_.invalidate(function_, PreservedAnalyses::none());
  }

 private:
  std::optional<WatchedLoop> plan_for(const Loop& loop) {
    if (is_spin(loop)) return std::nullopt;
    const bool polls = any_instruction(loop, std::ref(polls_));
    ScalarEvolution& evolution = analyses_.getResult<ScalarEvolutionAnalysis>(function_);
    const bool is_device = is_device_code(function_);
    if (!polls && (is_device || evolution.hasLoopInvariantBackedgeTakenCount(&loop)))
      return std::nullopt;
    const LoopExits exits(loop, analyses_.getResult<PostDominatorTreeAnalysis>(function_));
    WatchedLoop plan{.start = &*loop.getHeader()->getFirstInsertionPt(),
                     .location = loop.getStartLoc(),
                     .counts = has_counter(loop, exits, evolution),
                     .state = to_vector(exits.state)};
    const bool may_wait =
        !exits.flags.empty() || exits.has_calls_as_inputs || loop.hasNoExitBlocks();
    if (!polls && (plan.counts || !may_wait)) return std::nullopt;
    if (is_device || any_instruction(loop, is_shared_read)) {
      plan.input = LoopInput::polled;
    } else if (!exits.has_other_inputs && !may_change_flags(loop, exits)) {
      plan.input = LoopInput::foreign;
    }
    plan.only_asks_library =
        plan.input != LoopInput::polled && !any_instruction(loop, may_hide_state);
    if (!exits.flags.empty()) plan.flag = exits.flags.front();
    return plan;
  }

  /// The loop's own stores to fixed places do not count, since LoopExits has followed those.
  bool may_change_flags(const Loop& loop, const LoopExits& exits) {
    return any_instruction(loop, [&](Instruction& instruction) {
      const auto* store = dyn_cast<StoreInst>(&instruction);
      if (store != nullptr && exits.is_invariant(store->getPointerOperand())) return false;
      return writes_(instruction);
    });
  }

  /// A local that starts as zero.
  AllocaInst* new_variable(Type* type) {
    IRBuilder<> builder(&*function_.getEntryBlock().getFirstInsertionPt());
    AllocaInst* variable = variables_.emplace_back(builder.CreateAlloca(type));
    builder.CreateStore(Constant::getNullValue(type), variable);
    return variable;
  }

  static Value* value_of(IRBuilder<>& builder, AllocaInst* variable) {
    return builder.CreateLoad(variable->getAllocatedType(), variable);
  }

  /// A variable that has the latest of an instruction's results.
  AllocaInst* latest_of(Instruction& instruction) {
    AllocaInst* variable = new_variable(instruction.getType());
    if (const auto after = instruction.getInsertionPointAfterDef())
      IRBuilder<>(&**after).CreateStore(&instruction, variable);
    return variable;
  }

  Value* hash_of_state(IRBuilder<>& builder, const WatchedLoop& loop) {
    Value* hash = builder.getInt64(0);
    for (Instruction* part : loop.state) {
      Value* value = builder.CreateFreeze(value_of(builder, latest_of(*part)));
      const auto bits = function_.getDataLayout().getTypeSizeInBits(value->getType());
      value = builder.CreateBitOrPointerCast(value, builder.getIntNTy(bits));
      hash = builder.CreateAdd(builder.CreateMul(hash, builder.getInt64(0x9e3779b1)),
                               builder.CreateZExtOrTrunc(value, builder.getInt64Ty()));
    }
    return hash;
  }

  void hook(const WatchedLoop& loop) {
    IRBuilder<> builder(loop.start);
    builder.SetCurrentDebugLocation(loop.location);
    Value* turned =
        function_.getParent()->getOrInsertGlobal(sim::abi::loop_turned_symbol, builder.getInt8Ty());
    const auto turn = [&](LoopTurn kind) { return builder.getInt8(static_cast<uint8_t>(kind)); };
    StoreInst* report = builder.CreateStore(turn(LoopTurn::some), turned);
    report->setNoSanitizeMetadata();
    if (loop.counts) return;

    Type* word = builder.getInt64Ty();
    AllocaInst* turns = new_variable(word);
    AllocaInst* repeats = new_variable(word);
    AllocaInst* copy = new_variable(word);
    Value* hash = hash_of_state(builder, loop);
    Value* repeated = builder.CreateICmpEQ(hash, value_of(builder, copy));
    Value* count =
        builder.CreateAdd(value_of(builder, repeats), builder.CreateZExt(repeated, word));
    builder.CreateStore(count, repeats);
    Value* before = value_of(builder, turns);
    Value* now = builder.CreateAdd(before, builder.getInt64(1));
    builder.CreateStore(now, turns);
    Value* is_power = builder.CreateIsNull(builder.CreateAnd(now, before));
    builder.CreateStore(builder.CreateSelect(is_power, hash, value_of(builder, copy)), copy);
    if (loop.only_asks_library) {
      // The first two turns compare with what an earlier run of the loop has left.
      Value* is_idle =
          builder.CreateAnd(repeated, builder.CreateICmpUGT(before, builder.getInt64(1)));
      report->setOperand(
          0, builder.CreateSelect(is_idle, turn(LoopTurn::repeats), turn(LoopTurn::some)));
      report->moveBefore(&*builder.GetInsertPoint());
    }

    Value* name = builder.getInt32(djbHash(function_.getName(), variables_.size()) | 1U);
    Value* is_due = builder.CreateIsNull(builder.CreateAnd(count, sim::abi::repeats_a_call - 1));
    enter_unlikely_branch(builder, builder.CreateAnd(repeated, is_due));
    builder.SetCurrentDebugLocation(loop.location);
    const auto [flag, bytes] = flag_of(builder, loop);
    call_hook(
        builder, sim::abi::loop_repeats_symbol,
        {name, builder.getInt32(static_cast<unsigned>(loop.input)), flag, builder.getInt32(bytes)});

    for (Instruction* exit : loop.exits) {
      builder.SetInsertPoint(exit);
      if (loop.only_asks_library)
        builder.CreateStore(turn(LoopTurn::some), turned)->setNoSanitizeMetadata();
      Value* has_called = builder.CreateICmpUGE(value_of(builder, repeats),
                                                builder.getInt64(sim::abi::repeats_a_call));
      for (AllocaInst* counter : {turns, repeats})
        builder.CreateStore(builder.getInt64(0), counter);
      enter_unlikely_branch(builder, has_called);
      call_hook(builder, sim::abi::loop_ended_symbol, {name});
    }
  }

  /// The address that the loop's plain flag was last read at, and its size.
  std::pair<Value*, unsigned> flag_of(IRBuilder<>& builder, const WatchedLoop& loop) {
    PointerType* pointer = builder.getPtrTy();
    if (loop.flag == nullptr || loop.flag->getPointerOperandType() != pointer)
      return {ConstantPointerNull::get(pointer), 0};
    AllocaInst* address = new_variable(pointer);
    IRBuilder<>(loop.flag).CreateStore(loop.flag->getPointerOperand(), address);
    return {value_of(builder, address),
            function_.getDataLayout().getTypeStoreSize(loop.flag->getType())};
  }

  Function& function_;
  FunctionAnalysisManager& analyses_;
  ThroughCalls polls_{may_poll};
  ThroughCalls writes_{may_write_shared_memory};
  SmallVector<AllocaInst*> variables_;
};

}  // namespace

bool is_out_of_reach(const Value* limit) {
  constexpr unsigned most_bits = 42;
  const auto* constant = dyn_cast<ConstantInt>(limit);
  return constant != nullptr && constant->getValue().getSignificantBits() > most_bits;
}

void hook_loop_turns(Function& function, FunctionAnalysisManager& analyses) {
  LoopWatcher(function, analyses).run();
}

}  // namespace shmemlab::plugin
