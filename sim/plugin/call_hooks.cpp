// Tells the emulator what the code around a call shows, and when local variables end.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/library_pointers.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::CheckHooks;

/// Whether the callee's accesses are to be named by this call.
bool enters_library(const CallBase& call, const Function& callee) {
  const bool is_library =
      callee.isDeclaration()
          ? is_contained({"qsort", "qsort_r", "bsearch", "lfind", "lsearch"}, callee.getName())
          : callee.getSubprogram() != nullptr &&
                is_library_header(callee.getSubprogram()->getFile());
  return is_library && place_flags(call, {}) == 0;
}

bool is_blind_wait(const CallBase& call, const Function& callee) {
  return callee.isDeclaration() && call.getType()->isIntegerTy(64) && call.use_empty() &&
         callee.getName().contains("shmem_signal_wait_until");
}

void hook_call(CallBase& call, const Function& callee) {
  const auto before = [&](std::size_t hook, ArrayRef<Value*> arguments = {}) {
    call_check_hook(call, call, hook, arguments);
  };
  if (is_blind_wait(call, callee)) before(offsetof(CheckHooks, blind_wait));
  if (hooks_accesses() && enters_library(call, callee))
    before(offsetof(CheckHooks, call),
           ConstantPointerNull::get(PointerType::get(call.getContext(), 0)));
  if (call.hasMetadata(lone_metadata)) before(offsetof(CheckHooks, lone_fetch));
  if (call.hasMetadata(used_metadata)) before(offsetof(CheckHooks, used_get));
  hook_null_pointer(call);
}

void end_variable(Instruction& before, Value* first, std::uint64_t bytes) {
  IRBuilder<> builder(&before);
  call_check_hook(before, before, offsetof(CheckHooks, variables_end),
                  {first, builder.CreateConstGEP1_64(builder.getInt8Ty(), first, bytes)});
}

void end_frame(Instruction& before) {
  IRBuilder<> builder(&before);
  PointerType* pointer = builder.getPtrTy();
  call_check_hook(before, before, offsetof(CheckHooks, variables_end),
                  {ConstantPointerNull::get(pointer),
                   builder.CreateIntrinsic(Intrinsic::addressofreturnaddress, {pointer}, {})});
}

/// A variable without marks of its lifetime ends with its function. It may lie outside the frame: a
/// structure that is passed by value does, and ASan moves variables to a stack of its own.
void hook_variables(Function& function, ArrayRef<Instruction*> all) {
  const DataLayout& layout = function.getDataLayout();
  const auto is_end = [](const User* user) {
    return isa<IntrinsicInst>(user) &&
           cast<IntrinsicInst>(user)->getIntrinsicID() == Intrinsic::lifetime_end;
  };
  SmallVector<std::pair<Value*, std::uint64_t>> outside;
  for (Argument& parameter : function.args()) {
    if (parameter.hasByValAttr())
      outside.emplace_back(&parameter, layout.getTypeAllocSize(parameter.getParamByValType()));
  }
  // Each hook splits a block, after which a variable may no longer be in the first.
  SmallVector<std::tuple<Instruction*, Value*, std::uint64_t>> ends;
  bool has_frame = false;
  for (Instruction* instruction : all) {
    auto* variable = dyn_cast<AllocaInst>(instruction);
    if (variable == nullptr || is_private(variable)) continue;
    if (!variable->isStaticAlloca()) {
      has_frame = true;
      continue;
    }
    const std::uint64_t bytes = variable->getAllocationSize(layout)->getFixedValue();
    for (User* user : variable->users()) {
      if (is_end(user)) ends.emplace_back(cast<Instruction>(user), variable, bytes);
    }
    if (any_of(variable->users(), is_end)) continue;
    if (function.hasFnAttribute(Attribute::SanitizeAddress))
      outside.emplace_back(variable, bytes);
    else
      has_frame = true;
  }
  for (const auto& [end, variable, bytes] : ends) end_variable(*end, variable, bytes);
  for (Instruction* instruction : all) {
    if (!isa<ReturnInst, ResumeInst>(instruction) ||
        instruction->getParent()->getTerminatingMustTailCall() != nullptr)
      continue;
    for (const auto& [variable, bytes] : outside) end_variable(*instruction, variable, bytes);
    if (has_frame) end_frame(*instruction);
  }
}

}  // namespace

void hook_calls(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    const auto all = instructions_now(function);
    if (hooks_accesses() && !function.hasFnAttribute(Attribute::Naked))
      hook_variables(function, all);
    for (Instruction* instruction : reverse(all)) {
      auto* call = dyn_cast<CallBase>(instruction);
      if (call != nullptr && call->getCalledFunction() != nullptr)
        hook_call(*call, *call->getCalledFunction());
    }
    if (!is_library_wrapper(function)) continue;
    Instruction& first = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    IRBuilder<> builder(&first);
    call_check_hook(first, first, offsetof(CheckHooks, call),
                    builder.CreateIntrinsic(Intrinsic::returnaddress, {}, {builder.getInt32(0)}));
  }
}

}  // namespace shmemlab::plugin
