// Shows the race detector the program's atomics, fences and volatile accesses.

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/scopes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::CheckHooks;
using sim::abi::Reach;
using sim::abi::Sharing;

Value* bits_of(IRBuilder<>& builder, Sharing sharing) {
  return builder.getInt32(std::bit_cast<std::uint32_t>(sharing));
}

Sharing ordered(const Instruction& instruction, AtomicOrdering order) {
  return {.atomic = instruction.isAtomic(),
          .decides = instruction.hasMetadata(used_metadata),
          .acquires = isAcquireOrStronger(order),
          .releases = isReleaseOrStronger(order),
          .reach = reach_of(instruction),
          .lone = instruction.hasMetadata(lone_metadata)};
}

Sharing as_load(Sharing sharing) {
  sharing.reads = true;
  sharing.writes = sharing.releases = false;
  return sharing;
}

constexpr StringLiteral use_metadata = "shmemlab.use";
enum class ResultUse : std::uint8_t { none, some, decides };

ResultUse use_of(const Instruction& update) {
  if (const MDNode* noted = update.getMetadata(use_metadata))
    return static_cast<ResultUse>(
        mdconst::extract<ConstantInt>(noted->getOperand(0))->getZExtValue());
  const auto decides = [](const Use& use) {
    return isa<CmpInst, BranchInst, SwitchInst, ReturnInst>(use.getUser());
  };
  if (flows_to(update, decides)) return ResultUse::decides;
  return flows_to(update, [](const Use&) { return true; }) ? ResultUse::some : ResultUse::none;
}

Sharing as_update(const Instruction& instruction, AtomicOrdering order) {
  Sharing sharing = ordered(instruction, order);
  const ResultUse use = use_of(instruction);
  sharing.writes = sharing.updates = true;
  sharing.decides = use == ResultUse::decides;
  sharing.reads = use != ResultUse::none;
  const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  sharing.replaces =
      !sharing.reads && update != nullptr && update->getOperation() == AtomicRMWInst::Xchg;
  return sharing;
}

/// Kernels poll by adding zero.
Value* bits_of(IRBuilder<>& builder, AtomicRMWInst& update) {
  const Sharing sharing = as_update(update, update.getOrdering());
  const AtomicRMWInst::BinOp op = update.getOperation();
  if (sharing.releases || (op != AtomicRMWInst::Add && op != AtomicRMWInst::Or))
    return bits_of(builder, sharing);
  return builder.CreateSelect(builder.CreateIsNull(update.getValOperand()),
                              bits_of(builder, as_load(sharing)), bits_of(builder, sharing));
}

/// Kernels also poll by swapping a value for itself.
Value* bits_of(IRBuilder<>& builder, AtomicCmpXchgInst& swap) {
  const Sharing success = as_update(swap, swap.getSuccessOrdering());
  Sharing failure = as_load(ordered(swap, swap.getFailureOrdering()));
  failure.updates = true;
  Value* otherwise = bits_of(builder, failure);
  Value* swapped = bits_of(builder, success);
  if (!success.releases) {
    swapped = builder.CreateSelect(
        builder.CreateICmpEQ(swap.getCompareOperand(), swap.getNewValOperand()),
        bits_of(builder, as_load(success)), swapped);
  }
  return builder.CreateSelect(builder.CreateExtractValue(&swap, 1), swapped, otherwise);
}

Value* bits_of(IRBuilder<>& builder, StoreInst& store) {
  Sharing sharing = ordered(store, store.getOrdering());
  sharing.writes = true;
  Value* bits = bits_of(builder, sharing);
  if (store.isAtomic()) return bits;
  sharing.silent = true;
  return builder.CreateSelect(is_silent(store), bits_of(builder, sharing), bits);
}

using Places = DenseMap<const DILocation*, Constant*>;

/// See abi::CheckHooks::shared.
Constant* identity_of(Instruction& access, Places& places) {
  IRBuilder<> builder(&access);
  if (!is_device_code(*access.getFunction())) return ConstantPointerNull::get(builder.getPtrTy());
  Constant*& place = places[access.getDebugLoc()];
  if (place == nullptr || !access.getDebugLoc()) {
    place = new GlobalVariable(*access.getModule(), builder.getInt8Ty(), true,
                               GlobalValue::PrivateLinkage, builder.getInt8(0), "shmemlab.place");
  }
  return place;
}

// No other thread runs between an access and its hook.
void hook_shared(Instruction& access, const Accessors& accessors, Places& places) {
  Instruction& next = *access.getNextNode();
  IRBuilder<> builder(&next);
  if (const auto* fence = dyn_cast<FenceInst>(&access)) {
    if (reach_of(access) < Reach::group) return;
    return call_check_hook(next, access, offsetof(CheckHooks, fence),
                           bits_of(builder, ordered(access, fence->getOrdering())));
  }
  Value* address = access.getOperand(isa<StoreInst>(access) ? 1 : 0);
  if (is_private(address) || address->getType()->getPointerAddressSpace() != 0) return;
  Type* type = access.getAccessType();
  Value* bits = nullptr;
  if (const auto* load = dyn_cast<LoadInst>(&access)) {
    bits = bits_of(builder, as_load(ordered(access, load->getOrdering())));
  } else if (auto* store = dyn_cast<StoreInst>(&access)) {
    bits = bits_of(builder, *store);
  } else if (auto* update = dyn_cast<AtomicRMWInst>(&access)) {
    bits = bits_of(builder, *update);
  } else {
    bits = bits_of(builder, cast<AtomicCmpXchgInst>(access));
  }
  const auto bytes = static_cast<std::uint32_t>(access.getDataLayout().getTypeStoreSize(type));
  call_check_hook(next, access, offsetof(CheckHooks, shared),
                  {address, builder.getInt32(bytes), bits,
                   builder.getInt32(hooks_accesses() ? place_flags(access, accessors) : 0),
                   base_of(address), identity_of(access, places)});
}

bool is_shared_access(const Instruction& instruction) {
  return instruction.isAtomic() ||
         (isa<LoadInst, StoreInst>(instruction) && instruction.isVolatile() &&
          !instruction.hasMetadata(marked_metadata) &&
          !instruction.hasMetadata(LLVMContext::MD_nosanitize));
}

}  // namespace

void note_atomics_uses(Function& function) {
  IRBuilder<> builder(function.getContext());
  for (Instruction* update : instructions_now(function)) {
    if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(update)) continue;
    Constant* use = builder.getInt8(static_cast<std::uint8_t>(use_of(*update)));
    update->setMetadata(use_metadata,
                        MDNode::get(function.getContext(), ConstantAsMetadata::get(use)));
  }
}

void hook_atomics(Module& module, const Accessors& accessors) {
  Places places;
  for (Function& function : module) {
    const auto all = instructions_now(function);
    for (Instruction* instruction : reverse(all)) {
      if (!is_shared_access(*instruction)) continue;
      hook_shared(*instruction, accessors, places);
      if (instruction->isAtomic() && getAtomicSyncScopeID(instruction) != SyncScope::SingleThread)
        set_reach(*instruction, Reach::system);
      // One system thread runs all PEs, so a wave's many atomics need not lock the bus.
      if (!is_device_code(function)) continue;
      if (auto* update = dyn_cast<AtomicRMWInst>(instruction))
        lowerAtomicRMWInst(update);
      else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(instruction))
        lowerAtomicCmpXchgInst(swap);
    }
  }
}

}  // namespace shmemlab::plugin
