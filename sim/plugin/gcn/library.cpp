#include "sim/plugin/gcn/library.hpp"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include "sim/abi/abi.hpp"

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;

StringRef from_driver(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

void name_processor(Module& device) {
  Function* placeholder = device.getFunction("shmemlab_processor");
  if (placeholder == nullptr) return;
  const APInt number(32, from_driver(sim::abi::processor_variable).substr(3), 16);
  for (User* call : make_early_inc_range(placeholder->users())) {
    call->replaceAllUsesWith(ConstantInt::get(device.getContext(), number));
    cast<Instruction>(call)->eraseFromParent();
  }
}

/// The added functions become the source's own, and flush denormals if its others do.
void adopt(Module& device, const StringSet<>& added) {
  constexpr StringLiteral mode = "denormal-fp-math-f32";
  const auto flushing =
      find_if(device, [&](const Function& each) { return each.hasFnAttribute(mode); });
  for (const StringRef name : added.keys()) {
    Function* function = device.getFunction(name);
    if (function == nullptr || function->isDeclaration()) continue;
    if (function->hasExternalLinkage()) function->setLinkage(GlobalValue::InternalLinkage);
    if (flushing != device.end()) function->addFnAttr(flushing->getFnAttribute(mode));
  }
}

}  // namespace

Function* Library::find(const Twine& symbol) {
  if (!bitcode_) {
    SMDiagnostic error;
    const StringRef file = from_driver(sim::abi::instructions_variable);
    bitcode_ = getLazyIRFileModule(file, error, device_.getContext());
    if (!bitcode_) refuse(file + " cannot be read: " + error.getMessage());
  }
  const Function* found = bitcode_->getFunction(symbol.str());
  if (found == nullptr || found->isDeclaration()) return nullptr;
  return cast<Function>(
      device_
          .getOrInsertFunction(found->getName(), found->getFunctionType(), found->getAttributes())
          .getCallee());
}

Value* Library::call(Bits& bits, StringRef name, ArrayRef<Value*> arguments) {
  return call_with_bits(bits, *find_instruction(name), arguments);
}

void Library::link() {
  if (!bitcode_) return;
  // The program's own flags, such as its code model, are the ones that count.
  consumeError(bitcode_->materializeMetadata());
  while (!bitcode_->named_metadata_empty()) bitcode_->named_metadata_begin()->eraseFromParent();
  for (GlobalVariable& variable : make_early_inc_range(bitcode_->globals())) {
    if (variable.hasAppendingLinkage()) variable.eraseFromParent();
  }
  bitcode_->setTargetTriple(device_.getTargetTriple());
  Linker::linkModules(device_, std::move(bitcode_), Linker::LinkOnlyNeeded, adopt);
  name_processor(device_);
}

Type* type_of_parameter(const Argument& parameter) {
  return parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
}

SmallVector<Value*> arguments_of(Bits& bits, CallBase& call) {
  SmallVector<Value*> arguments(call.args());
  for (unsigned i = 0; i < call.arg_size(); ++i) {
    if (call.isByValArgument(i))
      arguments[i] = bits.CreateLoad(call.getParamByValType(i), arguments[i]);
  }
  return arguments;
}

Value* call_with_bits(Bits& bits, Function& function, ArrayRef<Value*> arguments) {
  SmallVector<Value*> passed;
  for (const auto& [parameter, argument] : zip_equal(function.args(), arguments)) {
    Value* value = bits.as(argument, type_of_parameter(parameter));
    passed.push_back(parameter.hasByValAttr() ? bits.variable_with(value) : value);
  }
  CallInst* call = bits.CreateCall(&function, passed);
  call->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  return call;
}

}  // namespace shmemlab::plugin::gcn
