// Gives each kernel a function that runs one thread from a block of arguments.
//
// The host's stub has the kernel's signature, after the calling convention has split and packed the
// parameters. It rebuilds each parameter in memory for hipSetupArgument, and so shows which bytes
// of the block each of its own arguments stands for.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <algorithm>
#include <array>
#include <optional>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// An argument may be wider than the end of its parameter, as an i64 is for six bytes.
constexpr std::uint32_t overread_bytes = 16;

constexpr StringLiteral runner_name = "shmemlab.run_thread";
constexpr StringLiteral kernel_attribute = "shmemlab-kernel";
constexpr StringLiteral copy_attribute = "shmemlab-copy-bytes";

struct Layout {
  SmallVector<sim::abi::Parameter> parameters;
  /// The offset of each of the stub's copies of a parameter.
  DenseMap<const Value*, std::uint64_t> offsets;

  /// An empty parameter has one byte, so offsets are unique.
  [[nodiscard]] std::uint32_t bytes_of(const Argument& in_memory) const {
    const std::uint64_t offset = offsets.lookup(&in_memory);
    return find_if(parameters, [&](const auto& each) { return each.offset == offset; })->bytes;
  }
};

std::uint32_t constant_in(const CallBase& call, unsigned argument) {
  return static_cast<std::uint32_t>(
      cast<ConstantInt>(call.getArgOperand(argument))->getZExtValue());
}

Layout layout_of(const Function& stub) {
  Layout layout;
  for (const Instruction& instruction : instructions(stub)) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr || call->getCalledOperand()->getName() != "hipSetupArgument") continue;
    layout.parameters.push_back({constant_in(*call, 2), constant_in(*call, 1)});
    layout.offsets[call->getArgOperand(0)] = constant_in(*call, 2);
  }
  // Some arguments go through a temporary of the packed type.
  for (const Instruction& instruction : instructions(stub)) {
    const auto* copy = dyn_cast<MemCpyInst>(&instruction);
    if (copy == nullptr || !layout.offsets.contains(copy->getDest())) continue;
    const std::uint64_t offset = layout.offsets.lookup(copy->getDest());
    layout.offsets[copy->getSource()] = offset;
  }
  return layout;
}

/// Where the stub stores a value, perhaps after a conversion, as an offset in the block.
std::optional<std::uint64_t> stored_at(const Value& value, const Layout& layout,
                                       const DataLayout& data) {
  for (const User* user : value.users()) {
    if (isa<CastInst>(user)) return stored_at(*user, layout, data);
    const auto* store = dyn_cast<StoreInst>(user);
    if (store == nullptr || store->getValueOperand() != &value) continue;
    std::int64_t inner = 0;
    const Value* base = GetPointerBaseWithConstantOffset(store->getPointerOperand(), inner, data);
    if (layout.offsets.contains(base))
      return layout.offsets.lookup(base) + static_cast<std::uint64_t>(inner);
  }
  return std::nullopt;
}

/// Each thread may change its own copy of a parameter that is passed in memory.
Value* copy_of(IRBuilder<>& builder, Value* bytes, std::uint64_t count) {
  AllocaInst* copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), count));
  copy->setAlignment(Align(64));
  builder.CreateMemCpy(copy, Align(64), bytes, Align(1), count);
  return copy;
}

Value* rebuild(IRBuilder<>& builder, const Argument& argument, const Layout& layout, Value* block) {
  const Function& stub = *argument.getParent();
  const auto at = [&](std::uint64_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), block, offset);
  };
  if (layout.offsets.contains(&argument))
    return copy_of(builder, at(layout.offsets.lookup(&argument)), layout.bytes_of(argument));
  const std::optional<std::uint64_t> offset =
      stored_at(argument, layout, stub.getParent()->getDataLayout());
  if (!offset) {
    stub.getContext().emitError("shmemlab: a parameter of " + stub.getName() +
                                " has an unsupported type");
    return PoisonValue::get(argument.getType());
  }
  Type* type = argument.getType()->isIntegerTy(1) ? builder.getInt8Ty() : argument.getType();
  return builder.CreateTrunc(builder.CreateAlignedLoad(type, at(*offset), Align(1)),
                             argument.getType());
}

Function* make_runner(Function& stub, const Layout& layout, StringRef kernel_symbol) {
  Module& module = *stub.getParent();
  IRBuilder<> builder(module.getContext());
  Function* runner = Function::createWithDefaultAttr(
      FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      GlobalValue::InternalLinkage, 0, runner_name, &module);
  for (const char* name : {"target-cpu", "target-features", "tune-cpu", "probe-stack"}) {
    if (stub.hasFnAttribute(name)) runner->addFnAttr(stub.getFnAttribute(name));
  }
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", runner));
  SmallVector<Value*> arguments;
  for (const Argument& argument : stub.args())
    arguments.push_back(rebuild(builder, argument, layout, runner->getArg(0)));
  CallInst* call = builder.CreateCall(
      module.getOrInsertFunction(kernel_symbol, stub.getFunctionType()), arguments);
  call->setAttributes(stub.getAttributes().removeFnAttributes(module.getContext()));
  // This function has no debug information, so the kernel would lose its lines if it were inlined
  // here.
  call->setIsNoInline();
  builder.CreateRetVoid();
  return runner;
}

}  // namespace

ParametersInMemory parameters_in_memory(const Function& stub) {
  const Layout layout = layout_of(stub);
  ParametersInMemory parameters;
  for (const Argument& argument : stub.args()) {
    if (layout.offsets.contains(&argument))
      parameters.emplace_back(argument.getArgNo(), layout.bytes_of(argument));
  }
  return parameters;
}

void mark_kernel(Function& kernel, const ParametersInMemory& parameters) {
  kernel.addFnAttr(kernel_attribute);
  for (const auto& [number, bytes] : parameters) {
    kernel.addParamAttr(number,
                        Attribute::get(kernel.getContext(), copy_attribute, std::to_string(bytes)));
  }
}

bool is_kernel(const Function& function) { return function.hasFnAttribute(kernel_attribute); }

void copy_parameters(Function& kernel, BasicBlock& start) {
  for (Argument& parameter : kernel.args()) {
    const Attribute size =
        kernel.getAttributes().getParamAttr(parameter.getArgNo(), copy_attribute);
    std::uint64_t bytes = 0;
    if (parameter.use_empty() || !size.isValid() || size.getValueAsString().getAsInteger(10, bytes))
      continue;
    IRBuilder<> builder(&kernel.getEntryBlock(), kernel.getEntryBlock().begin());
    AllocaInst* copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
    copy->setAlignment(parameter.getParamAlign().value_or(Align(64)));
    parameter.replaceAllUsesWith(copy);
    for (const auto kind : {Attribute::ReadNone, Attribute::WriteOnly}) parameter.removeAttr(kind);
    builder.SetInsertPoint(start.getTerminator());
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, Align(1), bytes);
  }
}

void offer_steps(Function& kernel, Function& steps, std::uint32_t saved_bytes) {
  for (User* user : to_vector(kernel.users())) {
    auto* call = dyn_cast<CallInst>(user);
    Function* runner = call != nullptr ? call->getFunction() : nullptr;
    if (runner == nullptr || !runner->getName().starts_with(runner_name)) continue;
    IRBuilder<> builder(call);
    LoadInst* saved = builder.CreateLoad(
        builder.getPtrTy(), gpu_thread_field(builder, offsetof(sim::abi::GpuThread, saved)));
    call->setCalledOperand(builder.CreateSelect(builder.CreateIsNull(saved), &kernel, &steps));
    runner->removeFnAttr(Attribute::Memory);
    for (User* holder : to_vector(runner->users())) {
      auto* description = dyn_cast<ConstantStruct>(holder);
      if (description == nullptr) continue;
      SmallVector<Constant*> fields;
      for (Value* field : description->operands()) fields.push_back(cast<Constant>(field));
      fields.back() = builder.getInt32(saved_bytes);
      for (User* handle : to_vector(description->users())) {
        if (auto* variable = dyn_cast<GlobalVariable>(handle))
          variable->setInitializer(ConstantStruct::get(description->getType(), fields));
      }
    }
  }
}

void describe_kernel(GlobalVariable& handle, const KernelFacts& facts) {
  Module& module = *handle.getParent();
  IRBuilder<> builder(module.getContext());
  auto& stub = *cast<Function>(handle.getInitializer());
  const Layout layout = layout_of(stub);
  SmallVector<std::uint32_t> parameters;
  for (const sim::abi::Parameter& parameter : layout.parameters)
    append_range(parameters, std::array{parameter.offset, parameter.bytes});
  const std::uint32_t end = layout.parameters.empty()
                                ? 0
                                : layout.parameters.back().offset + layout.parameters.back().bytes;

  const auto constant = [&](Constant* value) {
    return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value,
                              "shmemlab.constant");
  };
  const auto word = [&](std::uint64_t value) {
    return builder.getInt32(static_cast<std::uint32_t>(std::min<std::uint64_t>(value, UINT32_MAX)));
  };
  Constant* kernel = ConstantStruct::getAnon(
      {&stub, builder.getInt64(sim::abi::Kernel::expected_magic),
       make_runner(stub, layout, facts.symbol),
       constant(ConstantDataArray::getString(module.getContext(), facts.symbol)),
       constant(ConstantDataArray::get(module.getContext(), parameters)),
       word(layout.parameters.size()), word(end + overread_bytes), word(facts.static_shared_bytes),
       word(facts.max_threads), word(facts.wave_size), word(0)});
  auto* described =
      new GlobalVariable(module, kernel->getType(), true, handle.getLinkage(), kernel);
  described->copyAttributesFrom(&handle);
  described->setComdat(handle.getComdat());
  described->takeName(&handle);
  handle.replaceAllUsesWith(described);
  handle.eraseFromParent();
}

}  // namespace shmemlab::plugin
