// Turns the marks of plain accesses into calls of the detector's hooks, which are made only in a
// checked run.

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Path.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::CheckHooks;

constexpr StringLiteral convergence_name = "shmemlab.converge";

bool is_library_header(const DIFile* file) {
  if (file == nullptr) return false;
  SmallString<256> path;
  if (!sys::path::is_absolute(file->getFilename())) path = file->getDirectory();
  sys::path::append(path, file->getFilename());
  sys::path::remove_dots(path, true);
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.str().contains("/include/shmemlab/") || path.str().contains("/include/hip/");
}

bool enters_library_header(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() && callee->getSubprogram() != nullptr &&
         is_library_header(callee->getSubprogram()->getFile()) && header_flag(instruction) == 0;
}

bool is_blind_wait(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && callee->isDeclaration() && call->getType()->isIntegerTy(64) &&
         call->use_empty() && callee->getName().contains("shmem_signal_wait_until");
}

}  // namespace

Value* is_silent(StoreInst& store) {
  IRBuilder<> builder(&store);
  Value* value = store.getValueOperand();
  Type* type = value->getType();
  if (!is_device_code(*store.getFunction()) ||
      (!type->isIntOrPtrTy() && !type->isFloatingPointTy()))
    return builder.getFalse();
  Type* bits =
      builder.getIntNTy(static_cast<unsigned>(store.getDataLayout().getTypeSizeInBits(type)));
  LoadInst* old = builder.CreateAlignedLoad(bits, store.getPointerOperand(), store.getAlign());
  old->setNoSanitizeMetadata();
  old->setMetadata(old_value_metadata, MDNode::get(store.getContext(), {}));
  return builder.CreateFreeze(
      builder.CreateICmpEQ(old, builder.CreateBitOrPointerCast(value, bits)));
}

unsigned header_flag(const Instruction& instruction) {
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr) return 0;
  for (; location != nullptr; location = location->getInlinedAt()) {
    if (!is_library_header(location->getFile())) return 0;
  }
  return sim::abi::in_library_header;
}

void call_check_hook(Instruction& before, const Instruction& origin, std::size_t offset,
                     ArrayRef<Value*> arguments) {
  IRBuilder<> builder(&before);
  Value* hooks = before.getModule()->getOrInsertGlobal(
      sim::abi::check_hooks_symbol, ArrayType::get(builder.getInt8Ty(), sizeof(CheckHooks)));
  LoadInst* hook = builder.CreateLoad(
      builder.getPtrTy(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), hooks, offset));
  hook->setNoSanitizeMetadata();
  enter_unlikely_branch(builder, builder.CreateIsNotNull(hook));
  builder.SetCurrentDebugLocation(origin.getDebugLoc());
  call_hook(builder, hook, arguments)->setTailCallKind(CallInst::TCK_NoTail);
}

void mark_convergence(IRBuilder<>& builder, Value* lanes, bool asked) {
  CallInst* call = call_hook(builder, convergence_name, {lanes, builder.getInt32(asked ? 1 : 0)});
  call->setOnlyAccessesInaccessibleMemory();
  call->addFnAttr(Attribute::WillReturn);
}

void hook_marks(Module& module) {
  for (Function& function : module) {
    // Splitting a block moves all that follows, so the marks are handled from last to first.
    const auto all = instructions_now(function);
    for (Instruction* instruction : reverse(all)) {
      if (is_blind_wait(*instruction))
        call_check_hook(*instruction, *instruction, offsetof(CheckHooks, blind_wait), {});
      if (hooks_accesses() && enters_library_header(*instruction))
        call_check_hook(*instruction, *instruction, offsetof(CheckHooks, call), {});
      if (auto* call = dyn_cast<CallInst>(instruction);
          call != nullptr && call->getCalledOperand()->getName() == convergence_name) {
        call_check_hook(*call, *call, offsetof(CheckHooks, converge),
                        {call->getArgOperand(0), call->getArgOperand(1)});
        call->eraseFromParent();
        continue;
      }
      if (!is_mark(*instruction)) continue;
      Value* flags =
          IRBuilder<>(instruction).CreateOr(instruction->getOperand(2), header_flag(*instruction));
      call_check_hook(*instruction, *instruction, offsetof(CheckHooks, access),
                      {instruction->getOperand(0), instruction->getOperand(1), flags});
      instruction->eraseFromParent();
    }
  }
}

}  // namespace shmemlab::plugin
