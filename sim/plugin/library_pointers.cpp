#include "sim/plugin/library_pointers.hpp"

#include <cstdarg>

#include "sim/plugin/flow.hpp"
#include "sim/plugin/library_calls.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

constexpr StringLiteral wrapper_suffix = ".shmemlab_wrapper";

bool is_hosts_pointer(const Use& use) {
  const auto* user = dyn_cast<Instruction>(use.getUser());
  return !is_direct_call(use) && (user == nullptr || !is_device_code(*user->getFunction()));
}

/// Such as `vprintf` for `printf`. Empty if there is none.
std::string with_list(StringRef symbol) {
  const std::size_t start = symbol.starts_with("__isoc") ? symbol.rfind('_') + 1 : 0;
  std::string name = symbol.str().insert(start, "v");
  return has_known_buffers(name) ? name : "";
}

// All sources share one wrapper, so that their pointers are equal.
void wrap(Function& function) {
  Module& module = *function.getParent();
  const std::string listed = function.isVarArg() ? with_list(function.getName()) : "";
  if (function.isVarArg() && (listed.empty() || function.arg_empty())) return;
  Function* wrapper = Function::createWithDefaultAttr(
      function.getFunctionType(), GlobalValue::LinkOnceODRLinkage, function.getAddressSpace(),
      function.getName() + wrapper_suffix, &module);
  const AttributeList of_values = function.getAttributes().removeFnAttributes(module.getContext());
  wrapper->setAttributes(of_values.addFnAttributes(
      module.getContext(),
      AttrBuilder(module.getContext(), wrapper->getAttributes().getFnAttrs())));
  wrapper->addFnAttr(Attribute::NoInline);
  wrapper->setComdat(module.getOrInsertComdat(wrapper->getName()));
  function.replaceUsesWithIf(wrapper, is_hosts_pointer);

  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", wrapper));
  SmallVector<Value*> arguments(make_pointer_range(wrapper->args()));
  FunctionCallee callee = &function;
  if (function.isVarArg()) {
    AllocaInst* list =
        builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), sizeof(std::va_list)));
    list->setAlignment(Align(alignof(std::va_list)));
    builder.CreateIntrinsic(Intrinsic::vastart, {list->getType()}, {list});
    arguments.push_back(list);
    SmallVector<Type*> types(function.getFunctionType()->params());
    types.push_back(list->getType());
    callee = module.getOrInsertFunction(listed,
                                        FunctionType::get(function.getReturnType(), types, false));
  }
  CallInst* call = builder.CreateCall(callee, arguments);
  call->setAttributes(of_values);
  call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
}

}  // namespace

void wrap_library_pointers(Module& module) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    if (function->isDeclarationForLinker() && !function->hasExternalWeakLinkage() &&
        any_of(function->uses(), is_hosts_pointer) && has_known_buffers(function->getName()))
      wrap(*function);
  }
}

bool is_library_wrapper(const Function& function) {
  return function.getName().ends_with(wrapper_suffix);
}

}  // namespace shmemlab::plugin
