// The passes that rewrite single calls.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include <array>

#include "sim/abi/abi.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

template <class Action>
void for_each_call(Module& module, const Action& action) {
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (auto* call = dyn_cast<CallBase>(&instruction)) action(*call);
    }
  }
}

/// `asm("rdtsc" : "=a"(low), "=d"(high))`, the usual way to write it.
bool is_rdtsc_assembly(const CallBase& call) {
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  if (assembly == nullptr || !call.getType()->isStructTy()) return false;
  const StringRef text = StringRef(assembly->getAsmString()).trim(" \t\n;");
  return (text.equals_insensitive("rdtsc") || text.equals_insensitive("rdtscp")) &&
         StringRef(assembly->getConstraintString()).starts_with("={ax},={dx}");
}

}  // namespace

bool is_library_function(const Function& function) {
  static constexpr std::array prefixes{"MPI_",  "pthread_", "sem_",     "omp_",      "__kmpc_",
                                       "hip",   "shmalloc", "shfree",   "shrealloc", "start_pes",
                                       "sleep", "usleep",   "nanosleep"};
  const StringRef name = function.getName();
  return function.isDeclaration() &&
         (name.contains("shmem") ||
          any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }));
}

void keep_call_sites(Module& module) {
  for_each_call(module, [](CallBase& call) {
    const Function* callee = call.getCalledFunction();
    if (callee == nullptr || !is_library_function(*callee)) return;
    call.addFnAttr(Attribute::NoMerge);
    if (auto* plain = dyn_cast<CallInst>(&call); plain != nullptr && !plain->isMustTailCall()) {
      plain->setTailCallKind(CallInst::TCK_NoTail);
    }
  });
}

void virtualize_cycle_counter(Module& module) {
  for_each_call(module, [&](CallBase& call) {
    const StringRef name = call.getCalledOperand()->getName();
    const bool whole = name == "llvm.readcyclecounter" || name == "llvm.x86.rdtsc";
    const bool with_processor = name == "llvm.x86.rdtscp";
    if (!isa<CallInst>(call) || (!whole && !with_processor && !is_rdtsc_assembly(call))) return;

    IRBuilder<> builder(&call);
    Value* cycles = builder.CreateCall(
        module.getOrInsertFunction(sim::abi::cycles_symbol, builder.getInt64Ty()));
    Value* result = whole ? cycles : Constant::getNullValue(call.getType());
    if (with_processor) {
      result = builder.CreateInsertValue(result, cycles, 0);
    } else if (!whole) {
      for (const unsigned half : {0U, 1U}) {
        Value* bits = builder.CreateAnd(builder.CreateLShr(cycles, half * 32ULL), UINT32_MAX);
        result = builder.CreateInsertValue(
            result, builder.CreateTrunc(bits, call.getType()->getStructElementType(half)), half);
      }
    }
    call.replaceAllUsesWith(result);
    call.eraseFromParent();
  });
}

}  // namespace shmemlab::plugin
