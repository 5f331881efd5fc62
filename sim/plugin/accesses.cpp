// Marks the program's plain loads and stores, and its calls of functions such as memcpy.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/library_calls.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using namespace sim::abi;

constexpr StringLiteral mark_name = "shmemlab.access";

bool is_only_accessed(const Value& pointer) {
  return all_of(pointer.uses(), [](const Use& use) {
    const auto* user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst>(user)) return is_only_accessed(*user);
    if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
    return isa<LoadInst, MemIntrinsic>(user) || user->isLifetimeStartOrEnd() || is_mark(*user);
  });
}

class SharingAnalysis {
 public:
  /// False for constants, private variables, and the emulator's own data.
  bool may_be_shared(const Value* pointer) {
    const Value* object = getUnderlyingObject(pointer);
    const auto [known, is_new] = known_.try_emplace(object);
    if (is_new)
      known->second = pointer->getType()->getPointerAddressSpace() == 0 && is_shared(object);
    return known->second;
  }

 private:
  static bool is_shared(const Value* object) {
    if (const auto* variable = dyn_cast<GlobalVariable>(object))
      return !variable->isConstant() && !variable->getName().starts_with("__llvm") &&
             !variable->getName().starts_with("__prof");
    if (const auto* load = dyn_cast<LoadInst>(object))
      return !load->hasMetadata(LLVMContext::MD_nosanitize);
    return !is_private(object) && !is_place_memory(*object);
  }

  DenseMap<const Value*, bool> known_;
};

class Marker {
 public:
  Marker(Function& function, PollFinder& polls)
      : builder_(function.getContext()),
        layout_(function.getDataLayout()),
        polls_(polls),
        swaps_(any_of(instructions(function), is_compare_and_swap)) {}

  void mark(Instruction& instruction) {
    if (instruction.hasMetadata(LLVMContext::MD_nosanitize) || instruction.isAtomic()) return;
    builder_.SetInsertPoint(&instruction);
    if (auto* load = dyn_cast<LoadInst>(&instruction)) return mark_load(*load);
    if (auto* call = dyn_cast<CallBase>(&instruction)) return mark_call(*call);
    auto* store = dyn_cast<StoreInst>(&instruction);
    if (store == nullptr || store->isVolatile() ||
        !sharing_.may_be_shared(store->getPointerOperand()))
      return;
    store->setMetadata(marked_metadata, MDNode::get(store->getContext(), {}));
    add(store->getPointerOperand(), size_of(store->getValueOperand()->getType()),
        builder_.CreateSelect(is_silent(*store), builder_.getInt32(writes_bytes | stores_silently),
                              builder_.getInt32(writes_bytes)));
  }

 private:
  Value* size_of(Type* type) { return builder_.getInt64(layout_.getTypeStoreSize(type)); }

  void add(Value* pointer, Value* bytes, unsigned flags) {
    if (sharing_.may_be_shared(pointer)) add(pointer, bytes, builder_.getInt32(flags));
  }

  void add(Value* pointer, Value* bytes, Value* flags) {
    LLVMContext& context = builder_.getContext();
    FunctionCallee mark = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
        mark_name, builder_.getVoidTy(), builder_.getPtrTy(), builder_.getInt64Ty(),
        builder_.getInt32Ty());
    CallInst* call = builder_.CreateCall(
        mark, {pointer, builder_.CreateZExtOrTrunc(bytes, builder_.getInt64Ty()), flags});
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    call->addFnAttr(Attribute::NoMerge);
    call->addFnAttr(Attribute::get(context, "call-inline-cost", "0"));
    // The hook reads a string to find its length, so such a mark must count as a read of memory.
    const auto* fixed = dyn_cast<ConstantInt>(flags);
    if (fixed == nullptr || (fixed->getZExtValue() & ends_at_zero) == 0)
      call->setOnlyAccessesInaccessibleMemory();
  }

  void mark_load(LoadInst& load) {
    if (!sharing_.may_be_shared(load.getPointerOperand())) return;
    const bool guesses = swaps_ && is_guess(load);
    if (load.isVolatile()) {
      if (!guesses && polls_.may_poll(load)) return;
      load.setMetadata(marked_metadata, MDNode::get(load.getContext(), {}));
    }
    if (!guesses) add(load.getPointerOperand(), size_of(load.getType()), 0U);
  }

  // A mark comes after its call, so that a wild length crashes as it would without the mark.
  void mark_call(CallBase& call) {
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      if (call.isByValArgument(i))
        add(call.getArgOperand(i), size_of(call.getParamByValType(i)), 0U);
    }
    if (call.isMustTailCall() || isa<CallBrInst>(call)) return;
    auto* invoke = dyn_cast<InvokeInst>(&call);
    if (invoke != nullptr && invoke->getNormalDest()->getSinglePredecessor() == nullptr) return;
    builder_.SetInsertPoint(invoke != nullptr ? &*invoke->getNormalDest()->getFirstInsertionPt()
                                              : call.getNextNode());
    builder_.SetCurrentDebugLocation(call.getDebugLoc());
    if (auto* fill = dyn_cast<MemIntrinsic>(&call)) {
      if (auto* copy = dyn_cast<MemTransferInst>(fill))
        add(copy->getRawSource(), fill->getLength(), 0U);
      return add(fill->getRawDest(), fill->getLength(), writes_bytes);
    }
    mark_library_call(call, builder_, [&](Value* pointer, Value* bytes, unsigned flags) {
      add(pointer, bytes, flags);
    });
  }

  IRBuilder<> builder_;
  const DataLayout& layout_;
  PollFinder& polls_;
  SharingAnalysis sharing_;
  bool swaps_;
};

}  // namespace

bool hooks_accesses() { return std::getenv(hook_accesses_variable) != nullptr; }

bool is_mark(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == mark_name;
}

bool is_private(const Value* pointer) {
  const Value* object = getUnderlyingObject(pointer);
  return isa<AllocaInst>(object) && is_only_accessed(*object);
}

void mark_accesses(Module& module) {
  if (!hooks_accesses()) return;
  PollFinder polls;
  for (Function& function : module) {
    if (function.isDeclaration() || function.getName().starts_with("shmemlab.") ||
        function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      continue;
    Marker marker(function, polls);
    for (Instruction* instruction : instructions_now(function)) marker.mark(*instruction);
  }
}

bool prune_marks(Function& function) {
  if (!hooks_accesses()) return false;
  SharingAnalysis sharers;
  bool pruned = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!is_mark(instruction) || sharers.may_be_shared(instruction.getOperand(0))) continue;
    instruction.eraseFromParent();
    pruned = true;
  }
  return pruned;
}

}  // namespace shmemlab::plugin
