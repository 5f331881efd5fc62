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

/// The size of the loads near the mark, if they are alike, read all its bytes, and give values that
/// are used. Otherwise zero. A copy of a structure has become several loads by now.
std::uint64_t size_of_used_loads(CallBase& mark, ValueFlow& flow) {
  constexpr int farthest = 24;
  const auto* length = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::bytes));
  if (length == nullptr) return 0;
  const DataLayout& layout = mark.getDataLayout();
  Value* address = mark.getArgOperand(Mark::address);
  if (auto* own = dyn_cast<LoadInst>(mark.getNextNode());
      own != nullptr && own->getPointerOperand() == address &&
      layout.getTypeStoreSize(own->getType()) == length->getZExtValue())
    return !own->hasMetadata(LLVMContext::MD_nosanitize) && flow.is_used(*own, *own->getParent())
               ? length->getZExtValue()
               : 0;
  SmallDenseMap<std::uint64_t, SmallDenseSet<std::int64_t>> offsets_by_size;
  Instruction* before = mark.getPrevNode();
  for (int left = farthest; left != 0 && before != nullptr;
       --left, before = before->getPrevNode()) {
    auto* load = dyn_cast<LoadInst>(before);
    if (load == nullptr || load->hasMetadata(LLVMContext::MD_nosanitize)) continue;
    const std::uint64_t bytes = layout.getTypeStoreSize(load->getType());
    const std::optional<std::int64_t> offset =
        load->getPointerOperand()->getPointerOffsetFrom(address, layout);
    if (!offset || bytes == 0 || static_cast<std::uint64_t>(*offset) >= length->getZExtValue() ||
        static_cast<std::uint64_t>(*offset) % bytes != 0 ||
        !flow.is_used(*load, *load->getParent()))
      continue;
    offsets_by_size[bytes].insert(*offset);
    if (offsets_by_size[bytes].size() * bytes == length->getZExtValue()) return bytes;
  }
  return 0;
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
    if (flags == nullptr || !flags->isZero() || !is_device_code(function)) continue;
    if (const std::uint64_t bytes = size_of_used_loads(mark, flow); bytes != 0)
      set_flags(mark,
                sim::abi::uses_value | static_cast<unsigned>(bytes << sim::abi::part_bytes_shift));
  }
  pair_copies(function);
}

}  // namespace shmemlab::plugin
