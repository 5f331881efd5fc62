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

/// A variable without marks of its lifetime ends with its function.
void hook_variables(Function& function, ArrayRef<Instruction*> all) {
  SmallVector<std::pair<Instruction*, AllocaInst*>> ends;
  bool ends_at_return = false;
  for (Instruction* instruction : all) {
    auto* variable = dyn_cast<AllocaInst>(instruction);
    if (variable == nullptr || is_private(variable)) continue;
    const std::size_t before = ends.size();
    for (User* user : variable->users()) {
      auto* end = dyn_cast<IntrinsicInst>(user);
      if (end != nullptr && end->getIntrinsicID() == Intrinsic::lifetime_end &&
          variable->isStaticAlloca())
        ends.emplace_back(end, variable);
    }
    ends_at_return = ends_at_return || ends.size() == before;
  }
  for (Instruction* instruction : all) {
    if (ends_at_return && isa<ReturnInst, ResumeInst>(instruction) &&
        instruction->getParent()->getTerminatingMustTailCall() == nullptr)
      ends.emplace_back(instruction, nullptr);
  }
  for (const auto& [end, variable] : ends) {
    IRBuilder<> builder(end);
    PointerType* pointer = builder.getPtrTy();
    const std::array<Value*, 2> bytes =
        variable != nullptr
            ? std::array<Value*, 2>{variable,
                                    builder.CreateConstGEP1_64(
                                        builder.getInt8Ty(), variable,
                                        variable->getAllocationSize(function.getDataLayout())
                                            ->getFixedValue())}
            : std::array<Value*, 2>{
                  ConstantPointerNull::get(pointer),
                  builder.CreateIntrinsic(Intrinsic::addressofreturnaddress, {pointer}, {})};
    call_check_hook(*end, *end, offsetof(CheckHooks, variables_end), bytes);
  }
}

}  // namespace

void hook_calls(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    const auto all = instructions_now(function);
    if (hooks_accesses() && !is_device_code(function) && !function.hasFnAttribute(Attribute::Naked))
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
