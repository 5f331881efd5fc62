// Adds to the marks of accesses what the code around them shows once it has been simplified.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

constexpr StringLiteral accessors_name = "shmemlab.accessors";

/// Whether a load of the marked bytes, near the mark, gives a value that is used. A copy of a
/// structure has become several loads by now.
bool has_used_load(CallBase& mark, ValueFlow& flow) {
  constexpr int farthest = 24;
  const auto* bytes = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::bytes));
  if (bytes == nullptr) return false;
  const auto is_one = [&](Instruction& near) {
    auto* load = dyn_cast<LoadInst>(&near);
    if (load == nullptr || load->hasMetadata(LLVMContext::MD_nosanitize)) return false;
    const std::optional<std::int64_t> offset = load->getPointerOperand()->getPointerOffsetFrom(
        mark.getArgOperand(Mark::address), mark.getDataLayout());
    return offset && static_cast<std::uint64_t>(*offset) < bytes->getZExtValue() &&
           flow.is_used(*load, *load->getParent());
  };
  Instruction* next = mark.getNextNode();
  if (isa<LoadInst>(next) && next->getOperand(0) == mark.getArgOperand(Mark::address))
    return is_one(*next);
  Instruction* before = mark.getPrevNode();
  for (int left = farthest; left != 0 && before != nullptr;
       --left, before = before->getPrevNode()) {
    if (is_one(*before)) return true;
  }
  return false;
}

bool is_fetch_of_library(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->isDeclaration() || call->getType()->isVoidTy()) return false;
  const StringRef name = callee->getName();
  return name.contains("shmem_") && name.contains("_fetch") && !name.contains("_fetch_");
}

/// A function such as `load_acquire(p)`, whose every access is at a pointer that it is given.
bool is_accessor(const Function& function) {
  constexpr unsigned most_instructions = 80;
  // UBSan's checks do not count.
  auto written = make_filter_range(instructions(function), [](const Instruction& instruction) {
    return isa<LoadInst>(instruction) || !instruction.hasMetadata(LLVMContext::MD_nosanitize);
  });
  if (is_kernel(function) || hasNItemsOrMore(written, most_instructions + 1)) return false;
  // Unoptimised code keeps each parameter in a variable.
  const auto is_parameter = [](const Value* pointer) {
    const auto* load = dyn_cast<LoadInst>(pointer);
    return load != nullptr && any_of(load->getPointerOperand()->users(), [](const User* user) {
             return isa<StoreInst>(user) && isa<Argument>(user->getOperand(0));
           });
  };
  unsigned accesses = 0;
  for (const Instruction& instruction : written) {
    if (!instruction.mayReadOrWriteMemory() || isa<FenceInst>(instruction)) continue;
    const bool is_store = isa<StoreInst>(instruction);
    for (const Value* operand : drop_begin(instruction.operands(), is_store ? 1 : 0)) {
      if (!operand->getType()->isPointerTy() || isa<Function>(operand) ||
          isa<AllocaInst>(getUnderlyingObject(operand)) ||
          operand->getValueID() == Value::InlineAsmVal)
        continue;
      if (!is_parameter(operand)) return false;
      ++accesses;
    }
  }
  return accesses == 1;
}

}  // namespace

bool is_get_of_value(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->isDeclaration() || call->getType()->isVoidTy()) return false;
  const StringRef name = callee->getName();
  return name.contains("shmem_") && (name.ends_with("_g") || name.contains("_gE"));
}

void note_accessors(Module& module) {
  for (const Function& function : module) {
    if (function.getSubprogram() != nullptr && !function.isDeclaration() && is_accessor(function))
      module.getOrInsertNamedMetadata(accessors_name)->addOperand(function.getSubprogram());
  }
}

Accessors take_accessors(Module& module) {
  Accessors accessors;
  if (NamedMDNode* noted = module.getNamedMetadata(accessors_name)) {
    for (const MDNode* each : noted->operands()) accessors.insert(cast<DISubprogram>(each));
    noted->eraseFromParent();
  }
  return accessors;
}

Value* base_of(Value* pointer) {
  SmallVector<const Value*, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  // An object behind a phi may be another iteration's, unless it is computed only once.
  const auto* computed = dyn_cast<Instruction>(objects.front());
  const bool is_fixed =
      objects.size() == 1 && (computed == nullptr || computed->getParent()->isEntryBlock());
  return is_fixed ? const_cast<Value*>(objects.front()) : getUnderlyingObject(pointer, 0);
}

void detail_marks(Function& function, ValueFlow& flow) {
  for (Instruction& instruction : instructions(function)) {
    const bool reads_atomically = instruction.isAtomic() && !isa<StoreInst, FenceInst>(instruction);
    if ((reads_atomically || is_fetch_of_library(instruction)) && !flow.decides_wait(instruction))
      instruction.setMetadata(lone_metadata, MDNode::get(function.getContext(), {}));
    if (hooks_accesses() && (reads_atomically || is_get_of_value(instruction)) &&
        flow.is_used(instruction, *instruction.getParent()))
      instruction.setMetadata(used_metadata, MDNode::get(function.getContext(), {}));
    if (!is_mark(instruction)) continue;
    auto& mark = cast<CallBase>(instruction);
    mark.setArgOperand(Mark::base, base_of(mark.getArgOperand(Mark::address)));
    const auto* flags = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::flags));
    if (flags != nullptr && flags->isZero() && is_device_code(function) &&
        has_used_load(mark, flow))
      mark.setArgOperand(Mark::flags, ConstantInt::get(flags->getType(), sim::abi::uses_value));
  }
  pair_copies(function);
}

}  // namespace shmemlab::plugin
