// Decides which device functions are compiled for waves, and puts the results in their place.
//
// A function stays one lane's if lock-step cannot show in it. Other files and function pointers
// cannot know that, so what they call is always a wave's function.

#include "sim/plugin/waves.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/TargetParser/Host.h>

#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// Inlining leaves many.
void erase_unused(Module& module, SmallVector<Function*>& functions,
                  FunctionAnalysisManager& analyses) {
  DenseSet<Function*> erased;
  for (bool shrank = true; std::exchange(shrank, false);) {
    for (Function& function : make_early_inc_range(reverse(module))) {
      if (!is_device_code(function) || !function.isDiscardableIfUnused()) continue;
      function.removeDeadConstantUsers();
      if (!function.use_empty()) continue;
      analyses.clear(function, function.getName());
      shrank = erased.insert(&function).second;
      function.eraseFromParent();
    }
  }
  erase_if(functions, [&](Function* function) { return erased.contains(function); });
}

/// All lanes read a structure before any of them writes its copy.
void split_copy(MemTransferInst& copy) {
  constexpr std::uint64_t most_bytes = 1024;
  const auto* length = dyn_cast<ConstantInt>(copy.getLength());
  if (length == nullptr || length->getZExtValue() > most_bytes) return;
  Footprint read;
  Footprint written;
  read.add(copy.getRawSource(), false);
  written.add(copy.getRawDest(), true);
  if (!read.conflicts_with(written)) return;
  BasicBlock& entry = copy.getFunction()->getEntryBlock();
  IRBuilder<> builder(&entry, entry.begin());
  AllocaInst* held =
      builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), length->getZExtValue()));
  held->setAlignment(Align(16));
  auto* first_half = cast<MemTransferInst>(copy.clone());
  first_half->insertBefore(&copy);
  first_half->setDest(held);
  copy.setSource(held);
}

/// Drops what holds for one thread and not for a wave, and what wave code has no form for.
void prepare(Function& function) {
  unsigned buffers = 0;
  DenseMap<const Value*, Instruction*> shared_variables;
  for (Instruction* instruction : instructions_now(function)) {
    for (const unsigned kind :
         {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_tbaa,
          LLVMContext::MD_tbaa_struct, LLVMContext::MD_DIAssignID, LLVMContext::MD_nontemporal})
      instruction->setMetadata(kind, nullptr);
    if (isa<IndirectBrInst, CallBrInst, InvokeInst, VAStartInst>(instruction)) {
      function.getContext().diagnose(DiagnosticInfoUnsupported(
          function, "a GPU has no computed goto, exceptions or variable arguments",
          instruction->getDebugLoc()));
    }
    auto* call = dyn_cast<CallInst>(instruction);
    if (call == nullptr) continue;
    if (call->isTailCall()) call->setTailCall(false);
    if (isa<AssumeInst, NoAliasScopeDeclInst, LifetimeIntrinsic>(call) ||
        call->getIntrinsicID() == Intrinsic::stackrestore) {
      call->eraseFromParent();
    } else if (auto* copy = dyn_cast<MemTransferInst>(call)) {
      split_copy(*copy);
    } else if (call->getCalledOperand()->getName() == wave_buffer_name) {
      // With two buffers in turn, lanes can read one shuffle's values and write the next one's.
      call->setArgOperand(0, ConstantInt::get(call->getArgOperand(0)->getType(), buffers++ % 2));
    } else if (const GlobalVariable* descriptor = shared_descriptor_of(*call)) {
      const auto [first, is_new] = shared_variables.try_emplace(descriptor, call);
      call->moveBefore(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      if (is_new) continue;
      call->replaceAllUsesWith(first->second);
      call->eraseFromParent();
    }
  }
}

/// Returns the function that others are to call, which only passes the call on, or null if only
/// this file's direct calls need it.
Function* keep_for_lanes(Function& function) {
  Function* outer = nullptr;
  if (!function.isDiscardableIfUnused() || !all_of(function.uses(), is_direct_call)) {
    outer = make_forwarder(function);
    outer->setLinkage(function.getLinkage());
    outer->setVisibility(function.getVisibility());
    outer->setComdat(function.getComdat());
    outer->takeName(&function);
    function.setName(outer->getName() + ".lane");
  }
  function.setLinkage(GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  return outer;
}

/// Lets device code use the wider vectors and the bit instructions that this processor has. None of
/// them changes a result, as fused multiply-add would.
void use_host_features(Function& function) {
  static const StringMap<bool> present = sys::getHostCPUFeatures();
  constexpr StringLiteral attribute = "target-features";
  std::string features;
  for (const StringRef name : {"avx2", "bmi", "bmi2", "f16c", "lzcnt", "popcnt"}) {
    if (present.lookup(name)) features += ("+" + name + ",").str();
  }
  // The user's own come last, so that `-mno-avx2` holds.
  const StringRef own = function.getFnAttribute(attribute).getValueAsString();
  function.addFnAttr(attribute, StringRef(features + own.str()).rtrim(','));
}

Function* declare_for_waves(Function& scalar) {
  FunctionType* type = scalar.getFunctionType();
  Function* wave = Function::Create(is_kernel(scalar) ? type : wave_type_of(*type),
                                    scalar.getLinkage(), "", scalar.getParent());
  wave->setVisibility(scalar.getVisibility());
  wave->setDSOLocal(scalar.isDSOLocal());
  wave->setComdat(scalar.getComdat());
  AttrBuilder attributes(scalar.getContext(), scalar.getAttributes().getFnAttrs());
  for (const auto kind : {Attribute::Memory, Attribute::NoReturn, Attribute::WillReturn,
                          Attribute::AlwaysInline, Attribute::InlineHint, Attribute::Convergent,
                          Attribute::AllocSize, Attribute::AllocKind, Attribute::Speculatable})
    attributes.removeAttribute(kind);
  // A call costs more than a loop over a wave's few lanes.
  attributes.addAttribute("no-builtin-memcpy")
      .addAttribute("no-builtin-memmove")
      .addAttribute("no-builtin-memset");
  wave->addFnAttrs(attributes.addAttribute(Attribute::NoInline));
  if (is_kernel(scalar)) return wave;
  for (Argument& array : drop_begin(wave->args())) array.addAttr(Attribute::NoAlias);
  return wave;
}

}  // namespace

Function* make_forwarder(Function& function) {
  Function* forwarder = Function::Create(function.getFunctionType(), GlobalValue::InternalLinkage,
                                         function.getName() + ".forward", function.getParent());
  forwarder->setAttributes(function.getAttributes());
  function.replaceUsesWithIf(forwarder, [](const Use& use) { return !is_direct_call(use); });
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", forwarder));
  CallInst* call =
      builder.CreateCall(&function, to_vector_of<Value*>(make_pointer_range(forwarder->args())));
  call->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
  return forwarder;
}

FunctionType* wave_type_of(FunctionType& scalar) {
  LLVMContext& context = scalar.getContext();
  SmallVector<Type*> parameters(2 + scalar.getNumParams(), PointerType::getUnqual(context));
  parameters.front() = Type::getInt64Ty(context);
  return FunctionType::get(Type::getVoidTy(context), parameters, false);
}

void compile_for_waves(Module& module, FunctionAnalysisManager& analyses, bool optimizes) {
  if (none_of(module, is_device_code)) return;
  SmallVector<Function*> functions = simplify_device_code(module, analyses, optimizes);
  erase_unused(module, functions, analyses);
  if (!kernels_only()) {
    ValueFlow flow;
    for (Function* function : functions) detail_marks(*function, flow);
  }
  for (Function* function : functions) {
    use_host_features(*function);
    prepare(*function);
    analyses.invalidate(*function, PreservedAnalyses::none());
    note_atomics_uses(*function);
    hook_polling(*function, analyses);
    analyses.invalidate(*function, PreservedAnalyses::none());
  }
  if (!kernels_only()) follow_unwritten_values(functions);

  LaneEffects effects;
  SmallVector<Function*> for_waves;
  for (Function& function : module) {
    function.removeFnAttr(as_written_attribute);
    if (function.isDeclaration() && is_device_code(function)) for_waves.push_back(&function);
  }
  for (Function* function : functions) {
    effects.classify(*function);
    Function* outer = effects.is_lane_function(*function) ? keep_for_lanes(*function) : function;
    if (outer != nullptr) for_waves.push_back(outer);
  }
  SmallVector<Function*> compiled;
  for (Function* scalar : for_waves) {
    compiled.push_back(declare_for_waves(*scalar));
    if (!scalar->isDeclaration()) emit_wave_function(*scalar, *compiled.back(), effects);
  }
  for (Function* function : functions) {
    if (effects.is_lane_function(*function)) lower_places(*function);
  }
  for (const auto [scalar, wave] : zip(for_waves, compiled)) {
    wave->takeName(scalar);
    scalar->replaceAllUsesWith(wave);
    analyses.clear(*scalar, wave->getName());
    scalar->eraseFromParent();
  }
  // LLVM's passes would crash on a fault in this one, and not say where.
  for (const Function* wave : compiled) {
    if (!wave->isDeclaration() && verifyFunction(*wave, &errs()))
      report_fatal_error("shmemlab has a bug, and cannot compile " + wave->getName(), false);
  }
}

}  // namespace shmemlab::plugin
