#include "sim/plugin/amdgpu_module.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/llvm_versions.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

GlobalVariable* unknown_memory(Module& module, unsigned space) {
  Type* bytes = ArrayType::get(Type::getInt8Ty(module.getContext()), 0);
  auto* memory = new GlobalVariable(module, bytes, space == AMDGPUAS::CONSTANT_ADDRESS,
                                    GlobalValue::ExternalLinkage, nullptr, "unknown", nullptr,
                                    GlobalValue::NotThreadLocal, space);
  memory->setAlignment(Align(16));
  memory->setVisibility(GlobalValue::HiddenVisibility);
  return memory;
}

void bind_index(Module& module, StringRef name, std::array<Intrinsic::ID, 3> axes) {
  GlobalVariable* variable = module.getNamedGlobal(name);
  if (variable == nullptr) return;
  bind_variable(*variable, [&](IRBuilder<>& builder) {
    Type* type = builder.getInt32Ty();
    Value* index = builder.CreateAlloca(ArrayType::get(type, axes.size()), 0U, nullptr);
    for (unsigned axis = 0; axis < axes.size(); ++axis) {
      builder.CreateStore(builder.CreateIntrinsic(type, axes.at(axis), {}),
                          builder.CreateConstGEP1_32(type, index, axis));
    }
    return index;
  });
}

// Shared variables get no size, so that only registers limit the occupancy that the back end aims
// at.
void place_variable(GlobalVariable& variable) {
  Module& module = *variable.getParent();
  if (variable.getName() == "warpSize") {
    variable.setInitializer(ConstantInt::get(variable.getValueType(), 64));
    variable.setConstant(true);
  }
  if (variable.isConstant() && variable.hasInitializer() && !variable.isExternallyInitialized()) {
    variable.setComdat(nullptr);
    variable.setLinkage(GlobalValue::InternalLinkage);
    return;
  }
  const unsigned space = is_shared_variable(variable) ? AMDGPUAS::LOCAL_ADDRESS
                         : variable.isConstant()      ? AMDGPUAS::CONSTANT_ADDRESS
                                                      : AMDGPUAS::GLOBAL_ADDRESS;
  variable.replaceAllUsesWith(
      ConstantExpr::getAddrSpaceCast(unknown_memory(module, space), variable.getType()));
  variable.eraseFromParent();
}

void place_locals(Function& function) {
  for (Instruction* instruction : instructions_now(function)) {
    auto* local = dyn_cast<AllocaInst>(instruction);
    if (local == nullptr) continue;
    IRBuilder<> builder(local);
    AllocaInst* placed = builder.CreateAlloca(local->getAllocatedType(), AMDGPUAS::PRIVATE_ADDRESS,
                                              local->getArraySize());
    placed->setAlignment(local->getAlign());
    local->replaceAllUsesWith(builder.CreateAddrSpaceCast(placed, local->getType()));
    local->eraseFromParent();
  }
}

void copy_parameters_in_body(Function& function) {
  for (Argument& parameter : function.args()) {
    Type* type = parameter.getParamByValType();
    if (type == nullptr) continue;
    if (!function.isDeclaration())
      copy_parameter(parameter, function.getDataLayout().getTypeAllocSize(type));
    parameter.removeAttr(Attribute::ByVal);
  }
  for (Instruction* instruction : instructions_now(function)) {
    auto* call = dyn_cast<CallBase>(instruction);
    for (unsigned i = 0; call != nullptr && i < call->arg_size(); ++i)
      call->removeParamAttr(i, Attribute::ByVal);
  }
}

/// A card's build has no sanitizer, whose checks would keep local arrays out of registers.
void remove_sanitizers(Function& function) {
  function.removeFnAttr(Attribute::SanitizeAddress);
  for (Instruction* instruction : instructions_now(function)) {
    if (!instruction->hasMetadata(LLVMContext::MD_nosanitize)) continue;
    IRBuilder<> builder(instruction);
    if (auto* branch = dyn_cast<BranchInst>(instruction);
        branch != nullptr && branch->isConditional()) {
      branch->setCondition(builder.getTrue());
    } else if (auto* checked = dyn_cast<WithOverflowInst>(instruction)) {
      BinaryOperator* plain = builder.Insert(
          BinaryOperator::Create(checked->getBinaryOp(), checked->getLHS(), checked->getRHS()));
      plain->setHasNoSignedWrap(checked->isSigned());
      checked->replaceAllUsesWith(
          builder.CreateInsertValue(Constant::getNullValue(checked->getType()), plain, 0));
    }
  }
}

void adapt_function(Function& function) {
  remove_sanitizers(function);
  const StringRef name = function.getName();
  if (name.starts_with("__ubsan_handle_")) {
    IRBuilder<>(BasicBlock::Create(function.getContext(), "", &function)).CreateUnreachable();
  } else if (function.isDeclaration() && name.starts_with("shmemlab_") &&
             !name.starts_with("shmemlab_gpu_")) {
    function.setDoesNotAccessMemory();
    function.setDoesNotThrow();
    function.setWillReturn();
  }
  // It runs before the layout changes, while a new local variable is still in the flat space.
  copy_parameters_in_body(function);
  if (function.isDeclaration()) return;
  for (const char* attribute :
       {"target-cpu", "target-features", "tune-cpu", "probe-stack", "frame-pointer"})
    function.removeFnAttr(attribute);
  // An unoptimised build says `noinline` of every function.
  if (function.hasOptNone()) {
    function.removeFnAttr(Attribute::OptimizeNone);
    function.removeFnAttr(Attribute::NoInline);
  }
  // A kernel needs its callees' registers too, and a call that is left counts for nothing.
  if (!function.hasFnAttribute(Attribute::NoInline)) function.addFnAttr(Attribute::AlwaysInline);
  function.setComdat(nullptr);
  function.setLinkage(GlobalValue::InternalLinkage);
}

/// A kernel's arguments are the same in all lanes, and its pointers are to global memory.
Function* make_entry(const BoundedKernel& kernel) {
  Function& body = *kernel.function;
  Module& module = *body.getParent();
  IRBuilder<> builder(module.getContext());
  SmallVector<Type*> types;
  for (const Argument& parameter : body.args()) {
    const unsigned space =
        parameter.hasByValAttr() ? AMDGPUAS::CONSTANT_ADDRESS : AMDGPUAS::GLOBAL_ADDRESS;
    types.push_back(parameter.getType()->isPointerTy() ? builder.getPtrTy(space)
                                                       : parameter.getType());
  }
  Function* entry = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                     GlobalValue::ExternalLinkage, "shmemlab_entry", module);
  entry->setCallingConv(CallingConv::AMDGPU_KERNEL);
  entry->addFnAttr("amdgpu-flat-work-group-size", "1," + std::to_string(kernel.max_threads));
  entry->addFnAttr("amdgpu-unsafe-fp-atomics", "true");
  if (kernel.least_waves != 0)
    entry->addFnAttr("amdgpu-waves-per-eu", std::to_string(kernel.least_waves));
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<Value*> arguments;
  for (auto [given, parameter] : zip(entry->args(), body.args())) {
    if (parameter.hasNoAliasAttr()) given.addAttr(Attribute::NoAlias);
    arguments.push_back(given.getType()->isPointerTy()
                            ? builder.CreateAddrSpaceCast(&given, parameter.getType())
                            : &given);
  }
  builder.CreateCall(&body, arguments)->addFnAttr(Attribute::AlwaysInline);
  builder.CreateRetVoid();
  return entry;
}

bool is_instruction_of_card(const CallBase& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (id == Intrinsic::not_intrinsic) return false;
  const StringRef name = Intrinsic::getBaseName(id);
  const auto starts_it = [&](const char* prefix) { return name.starts_with(prefix); };
  if (any_of(std::array{"llvm.sin", "llvm.cos", "llvm.tan", "llvm.asin", "llvm.acos", "llvm.atan",
                        "llvm.exp", "llvm.log", "llvm.pow", "llvm.lrint", "llvm.llrint"},
             starts_it))
    return false;
  return isTriviallyVectorizable(id) || isa<MemIntrinsic, WithOverflowInst>(call) ||
         starts_it("llvm.amdgcn.work") || starts_it("llvm.vector.reduce");
}

/// A value that differs between lanes only if the call's first number or pointer does.
Value* stand_in_for(CallBase& call, IRBuilder<>& builder) {
  Value* address = unknown_memory(*call.getModule(), AMDGPUAS::CONSTANT_ADDRESS);
  for (Value* argument : call.args()) {
    if (isa<Constant>(argument)) continue;
    if (argument->getType() == call.getType() && call.getType()->isFPOrFPVectorTy())
      return argument;
    if (!argument->getType()->isIntOrPtrTy()) continue;
    Value* offset = argument->getType()->isPointerTy()
                        ? builder.CreatePtrToInt(argument, builder.getInt32Ty())
                        : builder.CreateZExtOrTrunc(argument, builder.getInt32Ty());
    address = builder.CreatePtrAdd(address, builder.CreateZExt(offset, builder.getInt64Ty()));
    break;
  }
  return builder.CreateLoad(call.getType(), address);
}

}  // namespace

std::vector<Function*> retarget_to_amdgpu(Module& module, const TargetMachine& machine,
                                          ArrayRef<BoundedKernel> kernels) {
  StripDebugInfo(module);
  module.setModuleInlineAsm("");
  if (NamedMDNode* flags = module.getModuleFlagsMetadata()) flags->eraseFromParent();
  std::vector<Function*> entries;
  for (const BoundedKernel& kernel : kernels)
    entries.push_back(kernel.function != nullptr ? make_entry(kernel) : nullptr);
  for (Function& function : module) {
    if (!is_contained(entries, &function)) adapt_function(function);
  }
  for (GlobalAlias& alias : module.aliases()) alias.setLinkage(GlobalValue::InternalLinkage);
  bind_index(module, "threadIdx",
             {Intrinsic::amdgcn_workitem_id_x, Intrinsic::amdgcn_workitem_id_y,
              Intrinsic::amdgcn_workitem_id_z});
  bind_index(module, "blockIdx",
             {Intrinsic::amdgcn_workgroup_id_x, Intrinsic::amdgcn_workgroup_id_y,
              Intrinsic::amdgcn_workgroup_id_z});
  for (GlobalVariable* variable : to_vector(make_pointer_range(module.globals()))) {
    if (variable->hasAppendingLinkage())
      variable->eraseFromParent();
    else
      place_variable(*variable);
  }
  for (Function& function : module) place_locals(function);
  module.setTargetTriple(triple_argument(machine.getTargetTriple()));
  module.setDataLayout(machine.createDataLayout());
  return entries;
}

void replace_calls(Function& entry) {
  for (Instruction* instruction : instructions_now(entry)) {
    auto* call = dyn_cast<CallInst>(instruction);
    if (call == nullptr || is_instruction_of_card(*call)) continue;
    IRBuilder<> builder(call);
    if (!call->use_empty()) call->replaceAllUsesWith(stand_in_for(*call, builder));
    // No load may move across a call that writes memory.
    if (call->mayWriteToMemory() && !isa<IntrinsicInst>(call) &&
        !call->getType()->isFPOrFPVectorTy())
      builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    call->eraseFromParent();
  }
}

}  // namespace shmemlab::plugin
