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
#include "sim/plugin/library_pointers.hpp"
#include "sim/plugin/passes.hpp"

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

/// Whether nothing but `writer` writes the variable. It adds the variable's loads.
bool is_only_loaded(Value& pointer, const Instruction& writer, SmallVectorImpl<LoadInst*>& loads) {
  return all_of(pointer.users(), [&](User* user) {
    if (auto* load = dyn_cast<LoadInst>(user)) return loads.push_back(load), true;
    if (isa<GetElementPtrInst>(user)) return is_only_loaded(*user, writer, loads);
    return user == &writer || cast<Instruction>(user)->isLifetimeStartOrEnd();
  });
}

class SharingAnalysis {
 public:
  /// False for constants, private variables, and the emulator's own data. But an index into a
  /// private array of the host's needs one, since it may be out of bounds.
  bool needs_mark(const Value* pointer) {
    const Value* object = getUnderlyingObject(pointer);
    if (const auto* local = dyn_cast<AllocaInst>(object);
        local != nullptr && local->isStaticAlloca() && !is_device_code(*local->getFunction()) &&
        pointer->stripInBoundsConstantOffsets() != local)
      return true;
    return !is_unshared(pointer);
  }

  bool is_unshared(const Value* pointer) {
    const Value* object = getUnderlyingObject(pointer);
    const auto [known, is_new] = known_.try_emplace(object);
    if (is_new)
      known->second = pointer->getType()->getPointerAddressSpace() != 0 || !is_shared(object);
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
  Marker(Function& function, ValueFlow& flow)
      : builder_(function.getContext()),
        layout_(function.getDataLayout()),
        flow_(flow),
        swaps_(any_of(instructions(function), is_compare_and_swap)) {}

  void mark(Instruction& instruction) {
    if (instruction.hasMetadata(LLVMContext::MD_nosanitize) || instruction.isAtomic()) return;
    builder_.SetInsertPoint(&instruction);
    if (auto* load = dyn_cast<LoadInst>(&instruction)) return mark_load(*load);
    if (auto* call = dyn_cast<CallBase>(&instruction)) return mark_call(*call);
    auto* store = dyn_cast<StoreInst>(&instruction);
    if (store == nullptr || store->isVolatile() || !sharing_.needs_mark(store->getPointerOperand()))
      return;
    store->setMetadata(marked_metadata, MDNode::get(store->getContext(), {}));
    add(store->getPointerOperand(), size_of(store->getValueOperand()->getType()),
        builder_.CreateSelect(is_silent(*store), builder_.getInt32(writes_bytes | stores_silently),
                              builder_.getInt32(writes_bytes)));
  }

  /// A call has copied these structures, or does so in the open once it is inlined.
  void mark_parameters(Function& function) {
    builder_.SetInsertPoint(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder_.SetCurrentDebugLocation(start_of(function));
    for (Argument& parameter : function.args()) {
      if (parameter.hasByValAttr() && !parameter.use_empty())
        add_after_copy(&parameter, size_of(parameter.getParamByValType()));
    }
  }

 private:
  Value* size_of(Type* type) { return builder_.getInt64(layout_.getTypeStoreSize(type)); }

  void add(Value* pointer, Value* bytes, unsigned flags) {
    if (sharing_.needs_mark(pointer)) add(pointer, bytes, builder_.getInt32(flags));
  }

  CallInst* add(Value* pointer, Value* bytes, Value* flags) {
    LLVMContext& context = builder_.getContext();
    FunctionCallee mark = builder_.GetInsertBlock()->getModule()->getOrInsertFunction(
        mark_name, builder_.getVoidTy(), builder_.getPtrTy(), builder_.getInt64Ty(),
        builder_.getInt32Ty(), builder_.getPtrTy());
    CallInst* call = builder_.CreateCall(
        mark, {pointer, builder_.CreateZExtOrTrunc(bytes, builder_.getInt64Ty()), flags,
               ConstantPointerNull::get(builder_.getPtrTy())});
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    call->addFnAttr(Attribute::NoMerge);
    call->addFnAttr(Attribute::get(context, "call-inline-cost", "0"));
    call->setOnlyAccessesInaccessibleMemory();
    return call;
  }

  void add_after_copy(Value* dest, Value* bytes) {
    if (!sharing_.needs_mark(dest)) return;
    add(dest, bytes, builder_.getInt32(writes_bytes))
        ->addFnAttr(Attribute::get(builder_.getContext(), after_copy_attribute));
  }

  void mark_load(LoadInst& load) {
    if (!sharing_.needs_mark(load.getPointerOperand())) return;
    const bool guesses = swaps_ && is_guess(load);
    if (load.isVolatile()) {
      if (!guesses && flow_.decides_wait(load)) return;
      load.setMetadata(marked_metadata, MDNode::get(load.getContext(), {}));
    }
    if (guesses) return;
    // Device code is asked later, when its small functions have been inlined.
    const bool uses =
        !is_device_code(*load.getFunction()) && flow_.is_used(load, *load.getParent());
    add(load.getPointerOperand(), size_of(load.getType()), uses ? unsigned{uses_value} : 0U);
  }

  // A mark comes after its call, so that a wild length crashes as it would without the mark.
  void mark_call(CallBase& call) {
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      if (call.isByValArgument(i))
        add(call.getArgOperand(i), size_of(call.getParamByValType(i)), 0U);
    }
    mark_copy_of_hip(call);
    if (call.isMustTailCall() || isa<CallBrInst>(call)) return;
    // The callee may be a library's function, whose accesses are named by its return address.
    if (auto* plain = dyn_cast<CallInst>(&call); plain != nullptr && call.isIndirectCall())
      plain->setTailCallKind(CallInst::TCK_NoTail);
    auto* invoke = dyn_cast<InvokeInst>(&call);
    if (invoke != nullptr && invoke->getNormalDest()->getSinglePredecessor() == nullptr) return;
    builder_.SetInsertPoint(invoke != nullptr ? &*invoke->getNormalDest()->getFirstInsertionPt()
                                              : call.getNextNode());
    builder_.SetCurrentDebugLocation(call.getDebugLoc());
    if (auto* fill = dyn_cast<MemIntrinsic>(&call)) {
      if (auto* copy = dyn_cast<MemTransferInst>(fill)) mark_used_fields(*copy);
      if (auto* copy = dyn_cast<MemTransferInst>(fill))
        add(copy->getRawSource(), fill->getLength(),
            sharing_.needs_mark(fill->getRawDest()) ? unsigned{copies_value} : 0U);
      return add_after_copy(fill->getRawDest(), fill->getLength());
    }
    mark_library_call(call, builder_, [&](Value* pointer, Value* bytes, unsigned flags) {
      add(pointer, bytes, flags);
    });
  }

  // A structure that is copied to a private variable is used through that. Device code is asked
  // later, as for a load.
  void mark_used_fields(MemTransferInst& copy) {
    auto* local = dyn_cast<AllocaInst>(copy.getDest());
    const auto* length = dyn_cast<ConstantInt>(copy.getLength());
    SmallVector<LoadInst*> loads;
    if (local == nullptr || length == nullptr || is_device_code(*copy.getFunction()) ||
        !is_only_loaded(*local, copy, loads))
      return;
    for (LoadInst* load : loads) {
      const std::optional<std::int64_t> offset =
          load->getPointerOperand()->getPointerOffsetFrom(local, layout_);
      if (!offset ||
          static_cast<std::uint64_t>(*offset) + layout_.getTypeStoreSize(load->getType()) >
              length->getZExtValue() ||
          !flow_.is_used(*load, *copy.getParent()))
        continue;
      add(builder_.CreateConstGEP1_64(builder_.getInt8Ty(), copy.getRawSource(),
                                      static_cast<std::uint64_t>(*offset)),
          size_of(load->getType()), uses_value);
    }
  }

  // HIP cannot know the bounds of the host's variables, and a program may ignore its errors.
  void mark_copy_of_hip(CallBase& call) {
    StringRef name = call.getCalledOperand()->getName();
    name.consume_back("_spt");
    if (!name.consume_back("Async")) name.consume_back("WithStream");
    if (!name.consume_front("hipMem")) return;
    const auto mark = [&](unsigned pointer, Value* bytes) {
      if (call.getArgOperand(pointer)->getType()->isPointerTy())
        add(call.getArgOperand(pointer), bytes, only_bounds);
    };
    const auto number = [&](unsigned index) {
      return builder_.CreateZExtOrBitCast(call.getArgOperand(index), builder_.getInt64Ty());
    };
    // The pitch follows the pointer, and the height follows the width.
    const auto mark_rows = [&](unsigned pointer, unsigned width) {
      Value* later_rows = builder_.CreateSub(number(width + 1), builder_.getInt64(1));
      Value* is_empty = builder_.CreateOr(builder_.CreateIsNull(number(width)),
                                          builder_.CreateIsNull(number(width + 1)));
      mark(pointer, builder_.CreateSelect(
                        is_empty, builder_.getInt64(0),
                        builder_.CreateAdd(builder_.CreateMul(later_rows, number(pointer + 1)),
                                           number(width))));
    };
    const auto has = [&](unsigned last) {
      return last < call.arg_size() && call.getArgOperand(last)->getType()->isIntegerTy(64);
    };
    if (is_contained({"cpy", "cpyHtoD", "cpyDtoH", "cpyDtoD"}, name) && has(2)) {
      mark(0, number(2));
      mark(1, number(2));
    } else if (is_contained({"set", "setD8", "cpyFromSymbol", "cpyToSymbol"}, name) && has(2)) {
      mark(name == "cpyToSymbol" ? 1 : 0, number(2));
    } else if ((name == "setD16" || name == "setD32") && has(2)) {
      mark(0, builder_.CreateShl(number(2), name == "setD16" ? 1 : 2));
    } else if (name == "cpyPeer" && has(4)) {
      mark(0, number(4));
      mark(2, number(4));
    } else if (name == "cpy2D" && has(5)) {
      mark_rows(0, 4);
      mark_rows(2, 4);
    } else if (name == "set2D" && has(4)) {
      mark_rows(0, 3);
    }
  }

  IRBuilder<> builder_;
  const DataLayout& layout_;
  ValueFlow& flow_;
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
  wrap_library_pointers(module);
  ValueFlow flow;
  for (Function& function : module) {
    if (function.isDeclaration() || function.getName().starts_with("shmemlab.") ||
        function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      continue;
    Marker marker(function, flow);
    for (Instruction* instruction : instructions_now(function)) marker.mark(*instruction);
    marker.mark_parameters(function);
    if (!is_device_code(function)) pair_copies(function);
  }
}

bool prune_marks(Function& function) {
  if (!hooks_accesses()) return false;
  SharingAnalysis sharers;
  bool pruned = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!is_mark(instruction)) continue;
    const Value* address = instruction.getOperand(Mark::address);
    if (!sharers.is_unshared(address)) continue;
    unpair_copy(instruction);
    if (sharers.needs_mark(address)) continue;
    instruction.eraseFromParent();
    pruned = true;
  }
  return pruned;
}

}  // namespace shmemlab::plugin
