#include "sim/plugin/needs.hpp"
#include <algorithm>

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

Needs of_declared(const Function& function) {
  const StringRef name = function.getName();
  if (function.isIntrinsic()) {
    const bool has_hidden_effects =
        isModOrRefSet(function.getMemoryEffects().getModRef(IRMemLocation::InaccessibleMem));
    return has_hidden_effects ? Needs::emulator : Needs::nothing;
  }
  static const TargetLibraryInfoImpl c_library;
  LibFunc known{};
  if (name == StringRef(sim::abi::shared_symbol) ||
      (function.getReturnType()->isFloatingPointTy() && c_library.getLibFunc(name, known)))
    return Needs::nothing;
  const bool asks_for_rank = is_rocshmem_function(function) && function.arg_empty() &&
                             (name.contains("_my_pe") || name.contains("_n_pes"));
  return asks_for_rank ? Needs::index : Needs::emulator;
}

}  // namespace

Needs CallNeeds::of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->isInlineAsm() || isAssumeLikeIntrinsic(call)) return Needs::nothing;
  const Function* callee = call->getCalledFunction();
  if (callee == nullptr || callee->isInterposable()) return Needs::emulator;
  return callee->isDeclaration() ? of_declared(*callee) : of_defined(*callee);
}

Needs CallNeeds::of_defined(const Function& function) {
  // A recursive call counts as needing the emulator.
  if (const auto [known, is_new] = known_.try_emplace(&function, Needs::emulator); !is_new)
    return known->second;
  Needs most = is_device_code(function) ? Needs::index : Needs::emulator;
  for (const Instruction& instruction : instructions(function))
    most = std::max(most, of(instruction));
  return known_[&function] = most;
}

}  // namespace shmemlab::plugin
