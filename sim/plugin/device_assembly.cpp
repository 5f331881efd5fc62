// The GPU instructions that programs write as inline assembly.

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <algorithm>
#include <array>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

enum class Meaning : std::uint8_t { none, wait, cache, sleep, unknown };

// Memory here is coherent, so a wait or a cache operation only keeps the wave together. For the
// race detector, a cache operation is a fence too.
Meaning meaning_of(StringRef instruction) {
  if (instruction == "s_sleep") return Meaning::sleep;
  if (instruction == "s_nop") return Meaning::none;
  const auto starts_it = [&](const char* prefix) { return instruction.starts_with(prefix); };
  if (starts_it("s_waitcnt") || starts_it("s_wait_")) return Meaning::wait;
  static constexpr std::array caches{"buffer_wbl2", "buffer_inv", "buffer_wbinvl1",
                                     "buffer_gl0_inv", "buffer_gl1_inv"};
  return any_of(caches, starts_it) ? Meaning::cache : Meaning::unknown;
}

SmallVector<std::string> instructions_in(StringRef text) {
  SmallVector<StringRef> lines;
  text.split(lines, '\n');
  SmallVector<std::string> names;
  for (const StringRef line : lines) {
    const StringRef code = line.split(';').first.split("//").first.trim();
    if (!code.empty()) names.push_back(code.substr(0, code.find_first_of(" \t")).lower());
  }
  return names;
}

void refuse(CallInst& call, const Twine& what) {
  call.getContext().diagnose(DiagnosticInfoUnsupported(
      *call.getFunction(),
      "shmemlab cannot run " + what +
          "; of inline assembly it has s_waitcnt, s_sleep, s_nop, buffer_wbl2 and buffer_inv",
      call.getDebugLoc()));
}

/// An output that is tied to an input keeps its value.
Value* unchanged_outputs(CallInst& call) {
  IRBuilder<> builder(&call);
  Value* result = Constant::getNullValue(call.getType());
  const auto constraints = cast<InlineAsm>(call.getCalledOperand())->ParseConstraints();
  const auto arguments_before = [&](int index) {
    return static_cast<unsigned>(std::count_if(constraints.begin(), constraints.begin() + index,
                                               [](const auto& each) { return each.hasArg(); }));
  };
  unsigned outputs = 0;
  for (const InlineAsm::ConstraintInfo& constraint : constraints) {
    if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect) continue;
    const unsigned output = outputs++;
    if (!constraint.hasMatchingInput()) continue;
    Value* input = call.getArgOperand(arguments_before(constraint.MatchingInput));
    if (input->getType() == call.getType()) return input;
    if (call.getType()->isStructTy() &&
        call.getType()->getStructElementType(output) == input->getType())
      result = builder.CreateInsertValue(result, input, output);
  }
  return result;
}

void replace(CallInst& call, const SmallVector<std::string>& names) {
  for (const std::string& name : names) {
    const Meaning meaning = meaning_of(name);
    if (meaning == Meaning::unknown) refuse(call, "the GPU instruction '" + name + "'");
    if (meaning == Meaning::sleep) call_before(call, sim::abi::sleep_symbol);
    if (meaning != Meaning::wait && meaning != Meaning::cache) continue;
    IRBuilder<>(&call).CreateFence(
        AtomicOrdering::SequentiallyConsistent,
        meaning == Meaning::wait ? SyncScope::SingleThread : SyncScope::System);
  }
  if (!call.getType()->isVoidTy()) call.replaceAllUsesWith(unchanged_outputs(call));
  call.eraseFromParent();
}

}  // namespace

void replace_gpu_assembly(Module& device) {
  for (Function& function : device) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      const SmallVector<std::string> names =
          instructions_in(cast<InlineAsm>(call->getCalledOperand())->getAsmString());
      // Without instructions and operands it is a barrier to the compiler, on any processor.
      if (!names.empty() || !call->getType()->isVoidTy() || call->arg_size() != 0)
        replace(*call, names);
    }
  }
}

}  // namespace shmemlab::plugin
