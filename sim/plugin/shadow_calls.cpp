#include "sim/plugin/shadow_calls.hpp"

#include "sim/abi/abi.hpp"
#include "sim/abi/unwritten.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {

using namespace llvm;
using sim::abi::Following;

bool is_use_of_argument(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr &&
         call->getCalledOperand()->getName() == StringRef(sim::abi::follow_argument_use_symbol);
}

bool ShadowCalls::Call::is_load() const {
  return symbol == sim::abi::follow_load_symbol || symbol == sim::abi::follow_give_copy_symbol;
}

bool ShadowCalls::Call::takes() const {
  return bytes == nullptr && (is_load() || symbol == sim::abi::follow_take_symbol ||
                              symbol == sim::abi::follow_lane_symbol);
}

Instruction* ShadowCalls::add(std::string_view symbol, Value* shadow, SmallVector<Value*, 2> rest,
                              Value* bytes) {
  Instruction* stand_in = builder_.Insert(new FreezeInst(shadow));
  calls_[stand_in] = {symbol, stand_in, std::move(rest), bytes, builder_.getCurrentDebugLocation()};
  return stand_in;
}

// Whether the waiting calls must be made before this instruction.
bool ShadowCalls::ends_batch(const Instruction& next, ArrayRef<const Call*> batch) const {
  const bool loads = batch.front()->is_load();
  if (const auto found = calls_.find(&next);
      found != calls_.end() && found->second.is_load() != loads)
    return true;
  if (next.isTerminator() ||
      any_of(batch, [&](const Call* call) { return is_contained(next.operands(), call->shadow); }))
    return true;
  if (is_mark(next) && (flags_of(next) & sim::abi::writes_bytes) == 0) return !loads;
  // Nothing may come between a store and its mark.
  if (is_mark(next) || next.hasMetadata(old_value_metadata)) {
    const Instruction* store = &next;
    while (!store->isTerminator() && !isa<StoreInst>(store)) store = store->getNextNode();
    return !followed_writes_.contains(store) ||
           any_of(batch, [](const Call* call) { return call->is_load() || call->takes(); });
  }
  if (next.hasMetadata(LLVMContext::MD_nosanitize) || place_of(next) || is_use_of_argument(next))
    return false;
  return loads ? next.mayWriteToMemory()
               : next.mayReadOrWriteMemory() && !followed_writes_.contains(&next);
}

// A test of the flag divides a wave's loop over its lanes, so neighbouring calls share one.
void ShadowCalls::emit() {
  std::vector<std::pair<Instruction*, SmallVector<const Call*>>> batches;
  for (BasicBlock& block : function_) {
    SmallVector<const Call*> batch;
    for (Instruction& next : block) {
      if (!batch.empty() && ends_batch(next, batch))
        batches.emplace_back(&next, std::exchange(batch, {}));
      if (const auto found = calls_.find(&next); found != calls_.end())
        batch.push_back(&found->second);
    }
  }
  for (const auto& [before, batch] : batches) emit_batch(*before, batch);
  for (const Call& call : make_second_range(calls_))
    cast<Instruction>(call.shadow)->eraseFromParent();
}

void ShadowCalls::emit_batch(Instruction& before, ArrayRef<const Call*> batch) {
  builder_.SetInsertPoint(&before);
  Value* flags = function_.getParent()->getOrInsertGlobal(
      sim::abi::following_symbol, ArrayType::get(builder_.getInt8Ty(), sizeof(Following)));
  LoadInst* flag = load_unchecked(
      builder_, builder_.getInt8Ty(),
      builder_.CreateConstInBoundsGEP1_64(
          builder_.getInt8Ty(), flags,
          batch.front()->is_load() ? offsetof(Following, loads) : offsetof(Following, values)));
  flag->setVolatile(true);
  enter_unlikely_branch(builder_, builder_.CreateIsNotNull(flag));
  for (const Call* call : batch) {
    Value* shadow = cast<Instruction>(call->shadow)->getOperand(0);
    Type* type = shadow->getType();
    builder_.SetCurrentDebugLocation(call->place);
    SmallVector<Value*, 4> arguments{shadow, call->bytes};
    if (call->bytes == nullptr) {
      arguments = {temporary(type),
                   builder_.getInt64(function_.getDataLayout().getTypeStoreSize(type))};
      store_shadow(shadow, arguments.front());
    }
    append_range(arguments, call->rest);
    call_hook(builder_, call->symbol, arguments)->setTailCallKind(CallInst::TCK_NoTail);
    if (!call->takes()) continue;
    PHINode* taken = PHINode::Create(type, 2, "", before.getParent()->begin());
    taken->addIncoming(shadow, flag->getParent());
    taken->addIncoming(builder_.CreateLoad(type, arguments.front()), builder_.GetInsertBlock());
    call->shadow->replaceAllUsesWith(taken);
  }
}

// A store of a single bit, or of a structure, leaves other bits as they were.
void ShadowCalls::store_shadow(Value* shadow, Value* place) {
  Type* type = shadow->getType();
  if (type->isStructTy() || type->getScalarSizeInBits() % 8 != 0) {
    const auto bits = function_.getDataLayout().getTypeStoreSizeInBits(type).getFixedValue();
    builder_.CreateStore(builder_.getIntN(static_cast<unsigned>(bits), 0), place);
  }
  builder_.CreateStore(shadow, place);
}

AllocaInst* ShadowCalls::temporary(Type* type) {
  AllocaInst*& variable = temporaries_[type];
  if (variable == nullptr) variable = new AllocaInst(type, 0, "", function_.front().begin());
  return variable;
}

}  // namespace shmemlab::plugin
