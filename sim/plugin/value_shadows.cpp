// Gives each of the MovedValues a shadow, and calls the emulator where one enters or leaves its
// function; see sim/abi/unwritten.hpp.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Local.h>

#include "sim/abi/unwritten.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/moved_values.hpp"
#include "sim/plugin/shadow_calls.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

class Shadower {
 public:
  Shadower(Function& function, const MovedValues& values)
      : function_(function), values_(values), builder_(function.getContext()) {}

  void run() {
    // A variable must stay in the entry block when that is split.
    for (Instruction& each : make_early_inc_range(drop_begin(function_.getEntryBlock()))) {
      if (const auto* variable = dyn_cast<AllocaInst>(&each);
          variable != nullptr && variable->isStaticAlloca())
        each.moveBefore(&function_.front().front());
    }
    std::vector<Instruction*> originals;
    for (BasicBlock* block : ReversePostOrderTraversal(&function_))
      append_range(originals, make_pointer_range(*block));
    builder_.SetInsertPoint(&*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder_.SetCurrentDebugLocation(start_of(function_));
    is_kernel(function_) ? take_arguments_of_launch() : take_arguments();
    for (Instruction* instruction : originals) visit(*instruction);
    for (PHINode* phi : phis_) {
      for (const Use& use : phi->incoming_values())
        cast<PHINode>(shadows_[phi])->addIncoming(moved(use), phi->getIncomingBlock(use));
    }
    calls_.emit();
    for (const WeakTrackingVH& shadow : make_second_range(shadows_)) {
      if (shadow != nullptr) RecursivelyDeleteTriviallyDeadInstructions(shadow);
    }
  }

 private:
  static Value* clean(const Value* value) {
    Type* type = value->getType();
    return Constant::getNullValue(type->isPointerTy() ? Type::getInt64Ty(type->getContext())
                                                      : shadow_type_of(type));
  }
  Value* shadow_of(const Value* value) const {
    Value* shadow = shadows_.lookup(value);
    return shadow != nullptr ? shadow : clean(value);
  }
  Value* moved(const Use& use) const { return values_.is_moved(use) ? shadow_of(use) : clean(use); }

  /// The same place in the shadow of a private variable, or of the launch's arguments. Null if the
  /// pointer is to neither.
  Value* shadow_pointer(Value* pointer) {
    if (is_launch_memory(*pointer)) return shadow_of(pointer);
    if (isa<AllocaInst>(pointer))
      return values_.is_followed(pointer) ? shadow_of(pointer) : nullptr;
    auto* step = dyn_cast<GetElementPtrInst>(pointer);
    Value* start = step != nullptr ? shadow_pointer(step->getPointerOperand()) : nullptr;
    return start != nullptr ? copy_with(*step, {start}) : nullptr;
  }

  Instruction* copy_with(const Instruction& original, ArrayRef<Value*> first_operands) {
    Instruction* copy = builder_.Insert(original.clone());
    copy->dropUnknownNonDebugMetadata();
    for (const auto [index, operand] : enumerate(first_operands))
      copy->setOperand(static_cast<unsigned>(index), operand);
    return copy;
  }

  void give(Value* shadow, Value* callee, std::uint32_t slot) {
    calls_.add(sim::abi::follow_give_symbol, shadow,
               {callee != nullptr ? values_.tag_of(callee) : nothing(), builder_.getInt32(slot)});
  }
  void take(Value& value, Value* callee, std::uint32_t slot) {
    shadows_[&value] = calls_.add(sim::abi::follow_take_symbol, clean(&value),
                                  {values_.tag_of(callee), builder_.getInt32(slot)});
  }
  void follow_copy(std::string_view symbol, Value* memory, Value* bytes, Value* callee,
                   std::uint32_t slot) {
    calls_.add(symbol, memory,
               {callee != nullptr ? values_.tag_of(callee) : nothing(), builder_.getInt32(slot)},
               bytes);
  }
  Value* size_of(Type* type) {
    return builder_.getInt64(function_.getDataLayout().getTypeStoreSize(type));
  }
  Value* nothing() { return ConstantPointerNull::get(builder_.getPtrTy()); }

  void take_arguments() {
    for (Argument& parameter : function_.args()) {
      if (values_.is_followed(&parameter)) take(parameter, &function_, parameter.getArgNo());
    }
  }

  /// A parameter's first mark is that of the copy that the call has made.
  void take_structure(Instruction& mark) {
    auto* parameter = dyn_cast<Argument>(mark.getOperand(Mark::address));
    if (parameter == nullptr || !parameter->hasByValAttr() || !taken_.insert(parameter).second)
      return;
    follow_copy(sim::abi::follow_take_copy_symbol, parameter,
                size_of(parameter->getParamByValType()), &function_, parameter->getArgNo());
  }

  // Their shadows are equal in all lanes, and so cost a wave next to nothing.
  void take_arguments_of_launch() {
    CallInst* all = builder_.CreateCall(function_.getParent()->getOrInsertFunction(
        sim::abi::follow_arguments_symbol, builder_.getPtrTy()));
    all->setDoesNotAccessMemory();
    all->setDoesNotThrow();
    all->addFnAttr(Attribute::WillReturn);
    shadows_[all] = all;
    launch_shadows_ = all;
    for (Argument& parameter : function_.args()) {
      if (!is_launch_memory(parameter) && !values_.is_followed(&parameter)) continue;
      Value* shadow =
          builder_.CreateConstGEP1_64(builder_.getInt8Ty(), all, offset_in_launch(parameter));
      if (!is_launch_memory(parameter)) {
        shadow = load_unchecked(builder_, shadow_type_of(parameter.getType()), shadow);
        cast<LoadInst>(shadow)->setAlignment(Align(1));
      }
      shadows_[&parameter] = shadow;
    }
  }

  /// Whether the shadow is computed from those of the launch's arguments alone.
  bool is_of_launch(const Value* shadow, unsigned depth = 8) const {
    if (isa<Constant>(shadow) || shadow == launch_shadows_) return true;
    return depth != 0 &&
           isa<LoadInst, GetElementPtrInst, CastInst, BinaryOperator, ICmpInst>(shadow) &&
           all_of(cast<User>(shadow)->operands(),
                  [&](const Value* part) { return is_of_launch(part, depth - 1); });
  }

  void check_use(Value* shadow) {
    if (isa<Constant>(shadow)) return;
    if (!shadow->getType()->isIntegerTy() || !is_of_launch(shadow)) {
      calls_.add(sim::abi::follow_use_symbol, shadow,
                 {builder_.getInt32(shadow->getType()->isVectorTy() ? 1 : 0)});
      return;
    }
    CallInst* use =
        call_hook(builder_, sim::abi::follow_argument_use_symbol,
                  builder_.CreateZExt(builder_.CreateIsNotNull(shadow), builder_.getInt32Ty()));
    use->setOnlyAccessesInaccessibleMemory();
    use->addFnAttr(Attribute::WillReturn);
    use->setTailCallKind(CallInst::TCK_NoTail);
  }

  void give_structures(CallBase& call) {
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      if (!call.isByValArgument(i)) continue;
      follow_copy(sim::abi::follow_give_copy_symbol, call.getArgOperand(i),
                  size_of(call.getParamByValType(i)), call.getCalledOperand(), i);
    }
  }

  void visit(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      if (!values_.is_followed(phi)) return;
      shadows_[phi] = builder_.CreatePHI(shadow_type_of(phi->getType()), 2);
      return phis_.push_back(phi);
    }
    auto* call = dyn_cast<CallBase>(&instruction);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    const bool only_computes = callee != nullptr && callee->isDeclaration() &&
                               (callee->isIntrinsic() || call->doesNotAccessMemory());
    const bool is_call = call != nullptr && !only_computes;
    if (is_call && values_.is_source(instruction)) give_structures(*call);
    for (const Use& use : instruction.operands()) {
      if (values_.is_used(use)) {
        check_use(shadow_of(use));
      } else if (is_call && values_.is_moved(use)) {
        // The library has only one such parameter.
        const bool is_library = isa<ConstantPointerNull>(values_.tag_of(call->getCalledOperand()));
        give(shadow_of(use), call->getCalledOperand(), is_library ? 0 : use.getOperandNo());
      } else if (isa<ReturnInst>(instruction) && values_.is_moved(use)) {
        give(shadow_of(use), &function_, sim::abi::result_slot);
      }
    }
    if (auto* invoke = dyn_cast<InvokeInst>(&instruction); values_.is_followed(invoke)) {
      builder_.SetInsertPoint(invoke->getNormalDest()->getFirstInsertionPt());
    } else if (instruction.isTerminator()) {
      return;
    } else {
      builder_.SetInsertPoint(instruction.getNextNode());
    }
    builder_.SetCurrentDebugLocation(instruction.getDebugLoc() ? instruction.getDebugLoc()
                                                               : start_of(function_));
    if (auto* store = dyn_cast<StoreInst>(&instruction)) return visit_store(*store);
    if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) return visit_fill(*fill);
    if (is_mark(instruction)) return take_structure(instruction);
    if (!values_.is_followed(&instruction)) return;
    if (is_call) return take(*call, call->getCalledOperand(), sim::abi::result_slot);
    Value* shadow = shadow_of_result(instruction);
    shadows_[&instruction] = shadow;
  }

  void visit_store(StoreInst& store) {
    Value* pointer = store.getPointerOperand();
    const Use& value = store.getOperandUse(0);
    if (Value* place = shadow_pointer(pointer)) {
      const bool is_followed = values_.is_moved(value);
      builder_.CreateAlignedStore(
          is_followed ? shadow_of(value) : Constant::getNullValue(value->getType()), place,
          store.getAlign());
    } else if (shuffled_lane_of(pointer) != nullptr) {
      if (values_.shuffles_any(function_)) give(moved(value), nullptr, sim::abi::shuffle_slot);
    } else if (values_.is_moved(value) && !store.isAtomic() && !is_private(pointer)) {
      calls_.note_followed(store);
      pass(mark_of_copy(store));
      calls_.add(sim::abi::follow_store_symbol, shadow_of(value), {pointer});
    }
  }

  void visit_fill(MemIntrinsic& fill) {
    auto* copy = dyn_cast<MemTransferInst>(&fill);
    Value* from = copy != nullptr ? shadow_pointer(copy->getRawSource()) : nullptr;
    Value* to = shadow_pointer(fill.getRawDest());
    if (from != nullptr && to != nullptr) return void(copy_with(fill, {to, from}));
    if (from == nullptr && to == nullptr && !values_.is_source(fill)) return;
    Value* bytes = builder_.CreateZExtOrTrunc(fill.getLength(), builder_.getInt64Ty());
    if (to != nullptr) {
      builder_.CreateMemSet(to, builder_.getInt8(0), bytes, MaybeAlign());
      if (values_.is_source(fill))
        calls_.add(sim::abi::follow_load_symbol, to, {copy->getRawSource()}, bytes);
      return;
    }
    if (is_private(fill.getRawDest())) return;
    calls_.note_followed(fill);
    pass(mark_of_copy(fill));
    if (from != nullptr)
      return void(calls_.add(sim::abi::follow_store_symbol, from, {fill.getRawDest()}, bytes));
    follow_copy(sim::abi::follow_give_copy_symbol, copy->getRawSource(), bytes, nullptr,
                sim::abi::copy_slot);
    follow_copy(sim::abi::follow_take_copy_symbol, fill.getRawDest(), bytes, nullptr,
                sim::abi::copy_slot);
  }

  /// The mark of a copy makes all its bytes count as written, so their shadows must follow it.
  void pass(Instruction* mark) {
    if (mark == nullptr) return;
    const DebugLoc place = builder_.getCurrentDebugLocation();
    builder_.SetInsertPoint(mark->getNextNode());
    builder_.SetCurrentDebugLocation(place);
  }

  Value* shadow_of_variable(AllocaInst& variable) {
    Instruction* shadow = variable.clone();
    shadow->insertBefore(&variable);
    builder_.CreateMemSet(shadow, builder_.getInt8(0),
                          *variable.getAllocationSize(variable.getDataLayout()), MaybeAlign());
    return shadow;
  }

  Value* shadow_of_load(LoadInst& load) {
    Value* pointer = load.getPointerOperand();
    if (Value* place = shadow_pointer(pointer)) {
      LoadInst* shadow =
          builder_.CreateAlignedLoad(shadow_type_of(load.getType()), place, load.getAlign());
      if (is_launch_memory(*getUnderlyingObject(pointer))) shadow->setNoSanitizeMetadata();
      return shadow;
    }
    if (Value* lane = shuffled_lane_of(pointer)) {
      return calls_.add(sim::abi::follow_lane_symbol, clean(&load),
                        {builder_.CreateZExtOrTrunc(lane, builder_.getInt32Ty())});
    }
    return calls_.add(sim::abi::follow_load_symbol, clean(&load), {pointer});
  }

  Value* shadow_of_result(Instruction& result) {
    if (auto* variable = dyn_cast<AllocaInst>(&result)) return shadow_of_variable(*variable);
    if (auto* load = dyn_cast<LoadInst>(&result)) return shadow_of_load(*load);
    Type* type = shadow_type_of(result.getType());
    const auto shadow = [&](unsigned index) { return moved(result.getOperandUse(index)); };
    const auto value = [&](unsigned index) { return result.getOperand(index); };
    switch (result.getOpcode()) {
      case Instruction::BitCast:
      case Instruction::Trunc:
      case Instruction::ZExt:
      case Instruction::SExt:
        return builder_.CreateCast(cast<CastInst>(result).getOpcode(), shadow(0), type);
      case Instruction::Shl:
      case Instruction::LShr:
      case Instruction::AShr:
        return builder_.CreateBinOp(cast<BinaryOperator>(result).getOpcode(), shadow(0), value(1));
      case Instruction::And:
      case Instruction::Or: {
        // A written bit may decide the result alone.
        const auto leaves_open = [&](unsigned index) {
          const bool is_and = result.getOpcode() == Instruction::And;
          return builder_.CreateOr(is_and ? value(index) : builder_.CreateNot(value(index)),
                                   shadow(index));
        };
        return builder_.CreateOr(builder_.CreateAnd(shadow(0), leaves_open(1)),
                                 builder_.CreateAnd(shadow(1), leaves_open(0)));
      }
      case Instruction::Xor: return builder_.CreateOr(shadow(0), shadow(1));
      case Instruction::Select: return builder_.CreateSelect(value(0), shadow(1), shadow(2));
      case Instruction::ExtractElement: return builder_.CreateExtractElement(shadow(0), value(1));
      case Instruction::InsertElement:
        return builder_.CreateInsertElement(shadow(0), shadow(1), value(2));
      case Instruction::ShuffleVector: {
        SmallVector<int> mask(cast<ShuffleVectorInst>(result).getShuffleMask());
        for (int& index : mask) index = std::max(index, 0);
        return builder_.CreateShuffleVector(shadow(0), shadow(1), mask);
      }
      case Instruction::ExtractValue:
        return builder_.CreateExtractValue(shadow(0), cast<ExtractValueInst>(result).getIndices());
      case Instruction::InsertValue:
        return builder_.CreateInsertValue(shadow(0), shadow(1),
                                          cast<InsertValueInst>(result).getIndices());
      default: return shadow_of_computation(result, type);
    }
  }

  // The program may never need this result, and so it is only as unwritten as its operands.
  Value* shadow_of_computation(Instruction& result, Type* type) {
    Value* shadow = Constant::getNullValue(type);
    for (const Use& use : result.operands()) {
      if (!values_.is_moved(use) || use->getType()->isStructTy() || type->isStructTy()) continue;
      Value* is_unwritten = builder_.CreateIsNotNull(shadow_of(use));
      if (is_unwritten->getType() == type->getWithNewBitWidth(1))
        shadow = builder_.CreateOr(builder_.CreateSExt(is_unwritten, type), shadow);
    }
    return shadow;
  }

  Function& function_;
  const MovedValues& values_;
  IRBuilder<> builder_;
  ShadowCalls calls_{function_, builder_};
  DenseMap<const Value*, WeakTrackingVH> shadows_;
  const Value* launch_shadows_ = nullptr;
  SmallVector<PHINode*> phis_;
  DenseSet<const Argument*> taken_;
};

}  // namespace

void follow_unwritten_values(ArrayRef<Function*> functions) {
  if (!hooks_accesses() || functions.empty()) return;
  ValueFlow flow;
  const MovedValues values(functions, flow);
  for (Function* function : functions) {
    if (values.has_any(*function)) Shadower(*function, values).run();
  }
}

}  // namespace shmemlab::plugin
