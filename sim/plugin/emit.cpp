#include "sim/plugin/emit.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace shmemlab::plugin {
namespace {

using namespace llvm;

FunctionType* hook_type(IRBuilder<>& builder, ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  return FunctionType::get(builder.getVoidTy(), types, false);
}

}  // namespace

SmallVector<Instruction*> instructions_now(Function& function) {
  return to_vector(make_pointer_range(instructions(function)));
}

DebugLoc start_of(const Function& function) {
  DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return {};
  return DILocation::get(function.getContext(), source->getLine(), 0, source);
}

void enter_unlikely_branch(IRBuilder<>& builder, Value* condition) {
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(condition, &*builder.GetInsertPoint(), false,
                                MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
}

CallInst* call_hook(IRBuilder<>& builder, Value* hook, ArrayRef<Value*> arguments) {
  CallInst* call = builder.CreateCall(hook_type(builder, arguments), hook, arguments);
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::NoMerge);
  return call;
}

CallInst* call_hook(IRBuilder<>& builder, StringRef name, ArrayRef<Value*> arguments) {
  Module& module = *builder.GetInsertBlock()->getModule();
  FunctionCallee hook = module.getOrInsertFunction(name, hook_type(builder, arguments));
  return call_hook(builder, hook.getCallee(), arguments);
}

void call_before(Instruction& before, StringRef name) {
  IRBuilder<> builder(&before);
  call_hook(builder, name, {})->setTailCallKind(CallInst::TCK_NoTail);
}

void keep_rolled(Instruction& latch, MDNode* property) {
  LLVMContext& context = latch.getContext();
  SmallVector<Metadata*> parts{
      nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))};
  if (property != nullptr) parts.push_back(property);
  MDNode* loop = MDNode::getDistinct(context, parts);
  loop->replaceOperandWith(0, loop);
  latch.setMetadata(LLVMContext::MD_loop, loop);
}

}  // namespace shmemlab::plugin
