#include "sim/plugin/flow.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

template <class Pointer, class Values>
void add_loads(Pointer& pointer, Values& values) {
  for (auto* user : pointer.users()) {
    if (isa<LoadInst>(user)) values.insert(user);
    if (isa<GetElementPtrInst>(user)) add_loads(*user, values);
  }
}

/// Null unless the variable is local, and is only loaded but for this one store.
StoreInst* only_store_to(Value& variable) {
  StoreInst* found = nullptr;
  if (!isa<AllocaInst>(variable)) return nullptr;
  for (User* user : variable.users()) {
    if (isa<LoadInst>(user) || cast<Instruction>(user)->isLifetimeStartOrEnd()) continue;
    auto* store = dyn_cast<StoreInst>(user);
    if (store == nullptr || store->getPointerOperand() != &variable || found != nullptr)
      return nullptr;
    found = store;
  }
  return found;
}

/// What the pointer points into, as far as its function shows.
const Value* object_of(Value* pointer) {
  Value* object = getUnderlyingObject(pointer, 0);
  if (auto* load = dyn_cast<LoadInst>(object)) {
    if (StoreInst* store = only_store_to(*load->getPointerOperand());
        store != nullptr && !isa<LoadInst>(getUnderlyingObject(store->getValueOperand(), 0)))
      object = getUnderlyingObject(store->getValueOperand(), 0);
  }
  const Value* descriptor = shared_descriptor_of(*object);
  return descriptor != nullptr ? descriptor : object;
}

/// A branch that does not merely end the program when a check fails.
bool steers(const Instruction& instruction) {
  return isa<BranchInst, SwitchInst>(instruction) &&
         none_of(successors(&instruction),
                 [](const BasicBlock* arm) { return isa<UnreachableInst>(arm->getTerminator()); });
}

/// The next block, if this one ends with a check by which UBSan may end the program. Else null.
const BasicBlock* after_fatal_check(const BasicBlock& block) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  const bool is_one = branch != nullptr && branch->isConditional() &&
                      branch->hasMetadata(LLVMContext::MD_nosanitize) &&
                      isa<UnreachableInst>(branch->getSuccessor(1)->getTerminator());
  return is_one ? branch->getSuccessor(0) : nullptr;
}

/// Whether a run that comes to `from`, and passes UBSan's checks, also comes to `to`.
bool leads_to(const BasicBlock& from, const BasicBlock& to, const PostDominatorTree& after) {
  SmallPtrSet<const BasicBlock*, 8> seen;
  for (const BasicBlock* block = &from; block != nullptr && seen.insert(block).second;
       block = after_fatal_check(*block)) {
    if (after.dominates(&to, block)) return true;
  }
  return false;
}

/// Whether only selects get the result. Simplifying makes those of branches with short arms.
bool is_only_chosen(const Instruction& result, unsigned longest_arm = 8) {
  return longest_arm != 0 && !result.use_empty() && !isa<PHINode>(result) &&
         isSafeToSpeculativelyExecute(&result) && all_of(result.uses(), [&](const Use& use) {
           const auto& user = cast<Instruction>(*use.getUser());
           return (isa<SelectInst>(user) && use.getOperandNo() != 0) ||
                  is_only_chosen(user, longest_arm - 1);
         });
}

}  // namespace

bool only_moves_bits(const Instruction& instruction) {
  return isa<BitCastInst, ZExtInst, SExtInst, TruncInst, PHINode, ExtractElementInst,
             InsertElementInst, ShuffleVectorInst, ExtractValueInst, InsertValueInst>(
             instruction) ||
         instruction.isBitwiseLogicOp() || instruction.isShift();
}

bool is_direct_call(const Use& use) {
  const auto* call = dyn_cast<CallBase>(use.getUser());
  return call != nullptr && call->isCallee(&use);
}

bool is_ubsan_report(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName().starts_with("__ubsan_");
}

bool flows_to(const Value& value, function_ref<bool(const Use&)> wanted) {
  SmallSetVector<const Value*, 16> values;
  values.insert(&value);
  for (std::size_t next = 0; next < values.size(); ++next) {
    for (const Use& use : values[next]->uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      const auto* store = dyn_cast<StoreInst>(user);
      const Value* local = store != nullptr && use.getOperandNo() == 0
                               ? getUnderlyingObject(store->getPointerOperand())
                               : nullptr;
      if (isa_and_nonnull<AllocaInst>(local)) {
        add_loads(*local, values);
      } else if (wanted(use)) {
        return true;
      } else if (!isa<LoadInst>(user) && !is_compare_and_swap(*user)) {
        values.insert(user);
      }
    }
  }
  return false;
}

bool is_compare_and_swap(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr ? call->getCalledOperand()->getName().contains("atomicCAS")
                         : isa<AtomicCmpXchgInst>(instruction);
}

bool is_guess(const LoadInst& load) {
  return flows_to(load, [](const Use& use) {
    return use.getOperandNo() == 1 && is_compare_and_swap(*cast<Instruction>(use.getUser()));
  });
}

/// Follows one read's value through its function: through computations, variables, and the code
/// that branches on it decide about.
class ValueFlow::WaitSearch {
 public:
  WaitSearch(ValueFlow& flow, Instruction& read)
      : flow_(flow), read_(read), shape_(flow.shape_of(*read.getFunction())) {
    values_.insert(&read);
    if (auto* load = dyn_cast<LoadInst>(&read))
      variables_.insert(object_of(load->getPointerOperand()));
  }

  bool run() {
    for (std::size_t next = 0; next < values_.size() && !found_; ++next) {
      for (User* user : values_[next]->users()) follow(*cast<Instruction>(user));
    }
    return found_ || (leaves_ && decides_for_callers());
  }

 private:
  void follow(Instruction& user) {
    if (steers(user)) return follow_branch(*user.getParent());
    if (auto* store = dyn_cast<StoreInst>(&user))
      return follow_variable(store->getPointerOperand());
    leaves_ = leaves_ || isa<ReturnInst>(user);
    if (!isa<CallBase>(user) || !is_mark(user)) values_.insert(&user);
  }

  void follow_variable(Value* pointer) {
    const Value* object = object_of(pointer);
    if (!variables_.insert(object).second) return;
    leaves_ = leaves_ || !isa<AllocaInst>(object);
    for (Instruction& each : instructions(*read_.getFunction())) {
      const auto is_it = [&](Value* operand) {
        return operand->getType()->isPointerTy() && object_of(operand) == object;
      };
      if (isa<LoadInst, CallBase>(each) && any_of(each.operands(), is_it)) values_.insert(&each);
      if (auto* copy = dyn_cast<MemTransferInst>(&each);
          copy != nullptr && is_it(copy->getRawSource()))
        follow_variable(copy->getRawDest());
    }
  }

  void follow_branch(BasicBlock& block) {
    if (!branches_.insert(&block).second) return;
    const DomTreeNode* node = shape_.after.getNode(&block);
    BasicBlock* join =
        node != nullptr && node->getIDom() != nullptr ? node->getIDom()->getBlock() : nullptr;
    df_iterator_default_set<BasicBlock*> seen;
    if (join != nullptr) {
      seen.insert(join);
      for (PHINode& phi : join->phis()) values_.insert(&phi);
    }
    for (BasicBlock* arm : depth_first_ext(&block, seen)) {
      found_ = found_ || ends_loop_of_read(*arm);
      if (arm != &block) follow_arm(*arm);
    }
  }

  [[nodiscard]] bool ends_loop_of_read(const BasicBlock& block) const {
    for (const Loop* loop = shape_.loops.getLoopFor(read_.getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      if (loop->contains(&block) && loop->isLoopExiting(&block) && steers(*block.getTerminator()))
        return true;
    }
    return false;
  }

  void follow_arm(BasicBlock& arm) {
    const Loop* loop = shape_.loops.getLoopFor(&arm);
    for (Instruction& instruction : arm) {
      if (isa<StoreInst, PHINode, ReturnInst>(instruction)) follow(instruction);
      // A first look at a flag decides whether a loop must wait for it.
      found_ = found_ || (loop != nullptr && !loop->contains(&read_) && is_like_read(instruction) &&
                          flow_.decides_wait(instruction));
    }
  }

  [[nodiscard]] bool is_like_read(const Instruction& other) const {
    if (const auto* call = dyn_cast<CallBase>(&read_))
      return isa<CallBase>(other) &&
             cast<CallBase>(other).getCalledOperand() == call->getCalledOperand();
    return other.getOpcode() == read_.getOpcode() && (other.isAtomic() || other.isVolatile());
  }

  // The value may leave in a result, or in a variable that a caller's loop looks at.
  bool decides_for_callers() {
    Function& function = *read_.getFunction();
    if (is_kernel(function) || function.getName() == "main") return false;
    const bool has_result = !function.getReturnType()->isVoidTy();
    if (function.use_empty())
      return has_result || shape_.loops.getLoopFor(read_.getParent()) == nullptr;
    return any_of(function.uses(), [&](const Use& use) {
      if (!is_direct_call(use)) return has_result;
      auto& call = cast<CallBase>(*use.getUser());
      const auto [known, is_new] = flow_.decides_.try_emplace(&call, false);
      if (!is_new) return known->second;
      WaitSearch search(flow_, call);
      for (const Value* variable : variables_) {
        if (const auto* parameter = dyn_cast<Argument>(variable);
            parameter != nullptr && variable != own_variable())
          search.follow_variable(call.getArgOperand(parameter->getArgNo()));
        if (isa<GlobalVariable>(variable) && variable != own_variable())
          search.follow_variable(const_cast<Value*>(variable));
      }
      const bool decides = search.run();
      flow_.decides_.erase(&call);
      return decides;
    });
  }

  [[nodiscard]] const Value* own_variable() const {
    auto* load = dyn_cast<LoadInst>(&read_);
    return load != nullptr ? object_of(load->getPointerOperand()) : nullptr;
  }

  ValueFlow& flow_;
  Instruction& read_;
  const Shape& shape_;
  SmallSetVector<Value*, 16> values_;
  /// Those that the value may be in. It starts with the one that was read, which is thus left out.
  SmallPtrSet<const Value*, 8> variables_;
  SmallPtrSet<const BasicBlock*, 8> branches_;
  bool leaves_ = false;  ///< The function's caller may see the value.
  bool found_ = false;
};

const ValueFlow::Shape& ValueFlow::shape_of(Function& function) {
  std::unique_ptr<Shape>& shape = shapes_[&function];
  if (!shape) shape = std::make_unique<Shape>(function);
  return *shape;
}

bool ValueFlow::decides_wait(Instruction& read) {
  if (const auto [known, is_new] = decides_.try_emplace(&read, false); !is_new)
    return known->second;
  const bool decides = WaitSearch(*this, read).run();
  return decides_[&read] = decides;
}

bool ValueFlow::is_used(Value& value, BasicBlock& from) {
  if (const auto [known, is_new] = used_.try_emplace({&value, &from}, false); !is_new)
    return known->second;
  const bool used = any_of(value.uses(), [&](Use& use) { return is_use(use, from); });
  return used_[{&value, &from}] = used;
}

bool ValueFlow::is_needed(Instruction& instruction) {
  if (instruction.hasMetadata(LLVMContext::MD_nosanitize) || is_mark(instruction))
    return isa<WithOverflowInst>(instruction);
  if (instruction.isTerminator() || instruction.mayReadOrWriteMemory()) return true;
  if (const auto [known, is_new] = needed_.try_emplace(&instruction, false); !is_new)
    return known->second;
  const Shape& shape = shape_of(*instruction.getFunction());
  const bool needed = any_of(instruction.uses(), [&](const Use& use) {
    auto& user = cast<Instruction>(*use.getUser());
    if (isa<FreezeInst>(user) || (isa<SelectInst>(user) && use.getOperandNo() != 0) ||
        (user.isBitwiseLogicOp() && user.getType()->isIntOrIntVectorTy(1)))
      return false;
    const auto* phi = dyn_cast<PHINode>(&user);
    const BasicBlock* block = phi != nullptr ? phi->getIncomingBlock(use) : user.getParent();
    if (!leads_to(*instruction.getParent(), *block, shape.after)) return false;
    // A sum that goes round its loop counts, whatever becomes of it.
    return (phi != nullptr && shape.tree.dominates(phi->getParent(), block)) ||
           ((phi == nullptr || block->getSingleSuccessor() != nullptr) && is_needed(user));
  });
  return needed_[&instruction] = needed;
}

bool ValueFlow::comes_before(Instruction& first, const Use& use) {
  return !isa<InvokeInst>(first) && shape_of(*first.getFunction()).tree.dominates(&first, use);
}

bool ValueFlow::is_use(Use& use, BasicBlock& from) {
  auto& user = cast<Instruction>(*use.getUser());
  Function& function = *from.getParent();
  if (user.getParent() != &from && !leads_to(from, *user.getParent(), shape_of(function).after))
    return false;
  // UBSan marks the program's own signed arithmetic as a part of its check.
  if (isa<WithOverflowInst>(user)) return true;
  if (user.hasMetadata(LLVMContext::MD_nosanitize) || is_mark(user) ||
      (isa<ICmpInst>(user) && any_of(user.operands(), [](const Value* operand) {
         const auto* load = dyn_cast<LoadInst>(operand);
         return load != nullptr && load->hasMetadata(old_value_metadata);
       })))
    return false;
  if (auto* store = dyn_cast<StoreInst>(&user)) {
    if (use.getOperandNo() != 0) return true;
    return only_store_to(*store->getPointerOperand()) != nullptr &&
           any_of(store->getPointerOperand()->users(),
                  [&](User* load) { return isa<LoadInst>(load) && is_used(*load, from); });
  }
  if (isa<SelectInst>(user)) return use.getOperandNo() == 0;
  if (only_moves_bits(user) || isa<PtrToIntInst, IntToPtrInst, FreezeInst>(user))
    return is_used(user, from);
  if (is_device_code(function) && is_only_chosen(user)) return false;
  if (isa<ReturnInst>(user)) {
    return !function.use_empty() && all_of(function.uses(), [&](Use& each) {
      return is_direct_call(each) &&
             is_used(*each.getUser(), *cast<CallBase>(each.getUser())->getParent());
    });
  }
  auto* call = dyn_cast<CallBase>(&user);
  if (call == nullptr) return true;
  Function* callee = call->getCalledFunction();
  if (callee == nullptr || use.getOperandNo() >= callee->arg_size())
    return callee != nullptr || call->isCallee(&use);
  if (!callee->isDeclaration())
    return is_used(*callee->getArg(use.getOperandNo()), callee->getEntryBlock());
  // Another file's function, like a put, may only move the value.
  return callee->isIntrinsic() || callee->doesNotAccessMemory();
}

}  // namespace shmemlab::plugin
