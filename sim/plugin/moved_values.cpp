#include "sim/plugin/moved_values.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/xxhash.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// A read that may move unwritten bytes, and those as a distance from some pointer.
struct MovedRead {
  Instruction* instruction;
  std::int64_t first;
  std::int64_t end;
};

std::pair<const Value*, std::int64_t> split_offset(const Value* pointer, const DataLayout& layout) {
  APInt offset(64, 0);
  const Value* start = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
  return {start, offset.getSExtValue()};
}

std::int64_t length_of(const Value* bytes) {
  const auto* fixed = dyn_cast<ConstantInt>(bytes);
  return fixed != nullptr ? fixed->getSExtValue() : 1;
}

/// The emulator must hear of a load before the load asks for its shadow. A copy's mark follows it.
void move_before_reads(Instruction& mark, ArrayRef<Instruction*> reads) {
  Instruction* earliest = nullptr;
  for (Instruction* before = mark.getPrevNode(); before != nullptr;
       before = before->getPrevNode()) {
    const bool is_read = is_contained(reads, before);
    const Value* stored = getLoadStorePointerOperand(before);
    if (is_contained(mark.operands(), before) ||
        (!is_read && before->mayWriteToMemory() && (stored == nullptr || !is_private(stored))))
      break;
    if (is_read) earliest = before;
  }
  if (earliest != nullptr) mark.moveBefore(earliest);
}

/// Visits what a load reads, a copy to a local variable, or a call that passes structures by value.
void for_each_read(Instruction& read, function_ref<void(const Value*, std::int64_t)> visit) {
  const auto size_of = [&](Type* type) {
    return static_cast<std::int64_t>(read.getDataLayout().getTypeStoreSize(type));
  };
  if (const auto* copy = dyn_cast<MemTransferInst>(&read)) {
    if (isa<AllocaInst>(getUnderlyingObject(copy->getRawDest())))
      visit(copy->getRawSource(), length_of(copy->getLength()));
  } else if (const auto* call = dyn_cast<CallBase>(&read)) {
    for (unsigned i = 0; i < call->arg_size(); ++i) {
      if (call->isByValArgument(i))
        visit(call->getArgOperand(i), size_of(call->getParamByValType(i)));
    }
  } else if (isa<LoadInst>(read) && !read.use_empty() && !read.isAtomic() &&
             !read.hasMetadata(LLVMContext::MD_nosanitize) &&
             shadow_type_of(read.getType()) != nullptr) {
    visit(read.getOperand(0), size_of(read.getType()));
  }
}

bool is_put_value(const Use& use, const Function& callee) {
  const StringRef name = callee.getName();
  return name.contains("shmem_") && (name.ends_with("_p") || name.contains("_pE")) &&
         use.getOperandNo() + 2 == callee.arg_size();
}

}  // namespace

Type* shadow_type_of(Type* type) {
  if (type->isIntOrIntVectorTy()) return type;
  if (type->isFPOrFPVectorTy())
    return type->getWithNewType(IntegerType::get(type->getContext(), type->getScalarSizeInBits()));
  if (!type->isStructTy()) return nullptr;
  SmallVector<Type*> fields;
  for (Type* field : type->subtypes()) {
    fields.push_back(field->isPointerTy() ? Type::getInt64Ty(type->getContext())
                                          : shadow_type_of(field));
  }
  return is_contained(fields, nullptr)
             ? nullptr
             : StructType::get(type->getContext(), fields, cast<StructType>(type)->isPacked());
}

Value* shuffled_lane_of(Value* pointer) {
  auto* element = dyn_cast<GetElementPtrInst>(pointer);
  const Value* start = element != nullptr ? element->getPointerOperand() : pointer;
  bool is_buffer = wave_buffer_of(*start).has_value();
  // Unoptimised code keeps the buffer's address in a variable.
  if (const auto* load = dyn_cast<LoadInst>(start)) {
    const auto holds_buffer = [](const auto& self, const Value* variable) -> bool {
      return any_of(variable->users(), [&](const User* user) {
        return isa<StoreInst>(user) ? wave_buffer_of(*user->getOperand(0)).has_value()
                                    : isa<GetElementPtrInst>(user) && self(self, user);
      });
    };
    const Value* variable = getUnderlyingObject(load->getPointerOperand());
    is_buffer = isa<AllocaInst>(variable) && holds_buffer(holds_buffer, variable);
  }
  if (!is_buffer) return nullptr;
  return element != nullptr ? element->getOperand(1)
                            : ConstantInt::get(Type::getInt32Ty(pointer->getContext()), 0);
}

MovedValues::MovedValues(ArrayRef<Function*> functions, ValueFlow& flow)
    : flow_(flow), library_(Triple(functions.front()->getParent()->getTargetTriple())) {
  for (Function* function : functions) {
    if (function->hasFnAttribute(Attribute::DisableSanitizerInstrumentation) ||
        function->hasFnAttribute(Attribute::Naked) || function->getName().starts_with("shmemlab."))
      continue;
    functions_.insert(function);
    if (function->isDiscardableIfUnused() && all_of(function->uses(), is_direct_call))
      closed_.insert(function);
  }
  for (Function* function : functions) {
    if (!functions_.contains(function)) continue;
    find_sources(*function);
    find_ends_of_calls(*function);
  }
  for (std::size_t next = 0; next != followed_.size();) {
    Value& value = *followed_[next++];
    isa<AllocaInst>(value) ? follow_variable(value) : follow_users(value);
  }
}

Value* MovedValues::tag_of(Value* callee) const {
  const auto* function = dyn_cast<Function>(callee);
  auto* pointer = cast<PointerType>(callee->getType());
  if (function != nullptr && is_of_system(*function)) return ConstantPointerNull::get(pointer);
  if (!closed_.contains(function)) return callee;
  // To take its address would change how it is compiled.
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(callee->getContext()), xxh3_64bits(callee->getName())),
      pointer);
}

bool MovedValues::is_of_system(const Function& callee) const {
  LibFunc known{};
  const StringRef name = callee.getName();
  return callee.isDeclaration() &&
         (callee.isIntrinsic() || is_library_function(callee) || library_.getLibFunc(name, known) ||
          name.starts_with("__") || name.starts_with("_ZSt") || name.starts_with("_ZNS") ||
          name.starts_with("_ZNKS"));
}

// The optimiser has moved, merged and widened loads, but has left their marks in place. To follow
// more loads than those of the marks costs only time.
void MovedValues::find_sources(Function& function) {
  const DataLayout& layout = function.getDataLayout();
  DenseMap<const Value*, SmallVector<MovedRead, 2>> by_start;
  DenseMap<const Value*, SmallVector<Instruction*, 2>> by_object;
  SmallVector<Instruction*> marks;
  for (Instruction& each : instructions(function)) {
    if ((is_mark(each) || is_loop_mark(each)) && flags_of(each) == 0 &&
        !is_private(each.getOperand(Mark::address)))
      marks.push_back(&each);
    for_each_read(each, [&](const Value* pointer, std::int64_t bytes) {
      const auto [start, first] = split_offset(pointer, layout);
      by_start[start].push_back({&each, first, first + bytes});
      by_object[getUnderlyingObject(pointer, 0)].push_back(&each);
    });
  }
  for (Instruction* mark : marks) {
    const Value* address = mark->getOperand(Mark::address);
    SmallVector<Instruction*, 2> reads;
    if (is_loop_mark(*mark)) {
      reads = by_object.lookup(getUnderlyingObject(address, 0));
    } else {
      const auto [start, first] = split_offset(address, layout);
      for (const MovedRead& read : by_start[start]) {
        if (read.first < first + length_of(mark->getOperand(Mark::bytes)) && first < read.end)
          reads.push_back(read.instruction);
      }
      const auto is_far = [&](Instruction* read) { return read->getParent() != mark->getParent(); };
      if (!all_of(reads, is_far)) erase_if(reads, is_far);
      move_before_reads(*mark, reads);
    }
    for (Instruction* read : reads) {
      sources_.insert(read);
      functions_with_any_.insert(&function);
      if (isa<LoadInst>(read)) follow(read);
      if (isa<MemTransferInst>(read) && is_private(read->getOperand(0)))
        follow(getUnderlyingObject(read->getOperand(0)));
      set_flags(*mark, sim::abi::moves_value);
    }
  }
}

// Another module, or a launch, may be on the other side of these.
void MovedValues::find_ends_of_calls(Function& function) {
  const bool is_open =
      is_kernel(function) || (!closed_.contains(&function) && function.getName() != "main");
  for (Argument& parameter : function.args()) {
    if (parameter.hasByValAttr() || is_launch_memory(parameter))
      functions_with_any_.insert(&function);
    if (is_launch_memory(parameter)) follow_variable(parameter);
    if (is_open) follow(&parameter);
  }
  for (Instruction& each : instructions(function)) {
    const auto* call = dyn_cast<CallBase>(&each);
    if (call == nullptr || call->isInlineAsm()) continue;
    const Function* callee = callee_of(*call);
    if (callee == nullptr || callee->isInterposable() ||
        (callee->isDeclaration() && !is_of_system(*callee) && !callee->doesNotAccessMemory()) ||
        (is_get_of_value(each) && !each.hasMetadata(used_metadata)))
      follow(&each);
  }
}

void MovedValues::follow(Value* value) {
  if (const auto* call = dyn_cast<CallBase>(value)) {
    const auto* invoke = dyn_cast<InvokeInst>(call);
    if (call->isMustTailCall() || isa<CallBrInst>(call) ||
        (invoke != nullptr && (invoke->getNormalDest()->getSinglePredecessor() == nullptr ||
                               isa<PHINode>(invoke->getNormalDest()->front()))))
      return;
  }
  const auto* variable = dyn_cast<AllocaInst>(value);
  const auto* parameter = dyn_cast<Argument>(value);
  const Function* function =
      parameter != nullptr ? parameter->getParent() : cast<Instruction>(value)->getFunction();
  if (value->use_empty() || !functions_.contains(function) ||
      (variable != nullptr ? !variable->isStaticAlloca()
                           : shadow_type_of(value->getType()) == nullptr))
    return;
  followed_.insert(value);
  functions_with_any_.insert(function);
}

bool MovedValues::computes_with(const Use& use) const {
  const auto& user = cast<Instruction>(*use.getUser());
  if (isa<SelectInst>(user)) return use.getOperandNo() == 0;
  if (only_moves_bits(user) || isa<StoreInst, ReturnInst>(user)) return false;
  const auto* call = dyn_cast<CallBase>(&user);
  if (call == nullptr) return true;
  const Function* callee = callee_of(*call);
  if (use.getOperandNo() >= call->getFunctionType()->getNumParams()) return true;
  if (callee == nullptr || !callee->isDeclaration()) return false;
  if (!is_of_system(*callee)) return callee->doesNotAccessMemory();
  const StringRef name = callee->getName();
  return !is_put_value(use, *callee) && !name.contains("_set") && !name.contains("_swap") &&
         !name.starts_with("llvm.masked");
}

void MovedValues::follow_users(Value& value) {
  SmallVector<Use*> uses;
  SmallVector<Use*> moves;
  for (Use& use : value.uses()) {
    auto& user = cast<Instruction>(*use.getUser());
    // UBSan marks the program's own signed arithmetic as a part of its check.
    if ((user.hasMetadata(LLVMContext::MD_nosanitize) && !isa<WithOverflowInst>(user)) ||
        isa<FreezeInst>(user) || user.isDroppable() ||
        (isa<CallBase>(user) &&
         cast<CallBase>(user).getCalledOperand()->getName().starts_with("shmemlab.")))
      continue;
    (computes_with(use) && flow_.is_needed(user) ? uses : moves).push_back(&use);
  }
  // One report is enough for all that follows it.
  constexpr std::size_t most_compared = 8;
  const auto is_reported = [&](const Use* use) {
    return any_of(ArrayRef(uses).take_back(std::min(most_compared, uses.size())),
                  [&](const Use* other) {
                    return flow_.comes_before(*cast<Instruction>(other->getUser()), *use);
                  });
  };
  for (const Use* use : uses) {
    if (!is_reported(use)) used_.insert(use);
  }
  for (Use* use : moves) {
    if (!is_reported(use)) follow_move(*use);
  }
}

void MovedValues::follow_move(Use& use) {
  auto& user = cast<Instruction>(*use.getUser());
  auto* call = dyn_cast<CallBase>(&user);
  if (call != nullptr && !computes_with(use)) {
    auto* callee = const_cast<Function*>(callee_of(*call));
    if (call->isInlineAsm() ||
        (callee != nullptr && is_of_system(*callee) && !is_put_value(use, *callee)))
      return;
    if (callee != nullptr && use.getOperandNo() < callee->arg_size() && !callee->isDeclaration())
      follow(callee->getArg(use.getOperandNo()));
  } else if (auto* store = dyn_cast<StoreInst>(&user)) {
    follow_store(*store);
  } else if (isa<ReturnInst>(user)) {
    for (const Use& each : user.getFunction()->uses()) {
      if (is_direct_call(each)) follow(each.getUser());
    }
  } else {
    follow(&user);
  }
  moved_.insert(&use);
}

void MovedValues::follow_store(StoreInst& store) {
  Value* pointer = store.getPointerOperand();
  if (is_private(pointer)) return follow(getUnderlyingObject(pointer));
  if (shuffled_lane_of(pointer) == nullptr || !shuffling_.insert(store.getFunction()).second)
    return;
  for (Instruction& each : instructions(*store.getFunction())) {
    if (isa<LoadInst>(each) && shuffled_lane_of(each.getOperand(0)) != nullptr) follow(&each);
  }
}

void MovedValues::follow_variable(Value& pointer) {
  for (User* user : pointer.users()) {
    if (isa<GetElementPtrInst>(user)) follow_variable(*user);
    if (isa<LoadInst>(user)) follow(user);
    if (auto* copy = dyn_cast<MemTransferInst>(user);
        copy != nullptr && is_private(copy->getRawDest()))
      follow(getUnderlyingObject(copy->getRawDest()));
  }
}

}  // namespace shmemlab::plugin
