// Gives each kernel a function that runs one wave from a block of arguments.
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
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// An argument may be wider than the end of its parameter, as an i64 is for six bytes.
constexpr std::uint32_t overread_bytes = 16;

constexpr StringLiteral kernel_attribute = "shmemlab-kernel";
constexpr StringLiteral bytes_attribute = "shmemlab-parameter-bytes";
constexpr StringLiteral offset_attribute = "shmemlab-parameter-offset";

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

std::optional<std::uint64_t> offset_of(const Argument& argument, const Layout& layout) {
  if (layout.offsets.contains(&argument)) return layout.offsets.lookup(&argument);
  return stored_at(argument, layout, argument.getParent()->getDataLayout());
}

std::uint64_t number_in(const Argument& parameter, StringRef attribute) {
  std::uint64_t number = 0;
  parameter.getParent()
      ->getAttributes()
      .getParamAttr(parameter.getArgNo(), attribute)
      .getValueAsString()
      .getAsInteger(10, number);
  return number;
}

Value* rebuild(IRBuilder<>& builder, const Argument& argument, const Layout& layout, Value* block) {
  const Function& stub = *argument.getParent();
  const std::optional<std::uint64_t> offset = offset_of(argument, layout);
  if (!offset) {
    stub.getContext().emitError("shmemlab: a parameter of " + stub.getName() +
                                " has an unsupported type");
    return PoisonValue::get(argument.getType());
  }
  Value* place = builder.CreateConstGEP1_64(builder.getInt8Ty(), block, *offset);
  if (layout.offsets.contains(&argument)) return place;
  Type* type = argument.getType()->isIntegerTy(1) ? builder.getInt8Ty() : argument.getType();
  return builder.CreateTrunc(builder.CreateAlignedLoad(type, place, Align(1)), argument.getType());
}

Function* make_runner(Function& stub, const Layout& layout, StringRef kernel_symbol) {
  Module& module = *stub.getParent();
  IRBuilder<> builder(module.getContext());
  Function* runner = Function::createWithDefaultAttr(
      FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      GlobalValue::InternalLinkage, 0, "shmemlab.run_wave", &module);
  for (const char* name : {"target-cpu", "target-features", "tune-cpu", "probe-stack"}) {
    if (stub.hasFnAttribute(name)) runner->addFnAttr(stub.getFnAttribute(name));
  }
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", runner));
  SmallVector<Value*> arguments;
  for (const Argument& argument : stub.args())
    arguments.push_back(rebuild(builder, argument, layout, runner->getArg(0)));
  builder.CreateCall(module.getOrInsertFunction(kernel_symbol, stub.getFunctionType()), arguments);
  builder.CreateRetVoid();
  return runner;
}

bool is_only_read(const Value& pointer) {
  return all_of(pointer.uses(), [](const Use& use) {
    const auto* user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst>(user)) return is_only_read(*user);
    if (const auto* copy = dyn_cast<MemTransferInst>(user)) return &use == &copy->getRawSourceUse();
    return (isa<LoadInst>(user) && !user->isVolatile()) || is_mark(*user);
  });
}

}  // namespace

void mark_kernel(Function& kernel, const Function& stub) {
  kernel.addFnAttr(kernel_attribute);
  const Layout layout = layout_of(stub);
  for (auto [parameter, argument] : zip(kernel.args(), stub.args())) {
    const auto attribute = [&](StringRef name, std::uint64_t number) {
      return Attribute::get(kernel.getContext(), name, std::to_string(number));
    };
    parameter.addAttr(attribute(offset_attribute, offset_of(argument, layout).value_or(0)));
    if (!layout.offsets.contains(&argument)) continue;
    parameter.removeAttr(Attribute::ByVal);
    parameter.addAttr(attribute(bytes_attribute, layout.bytes_of(argument)));
  }
}

bool is_kernel(const Function& function) { return function.hasFnAttribute(kernel_attribute); }

bool is_launch_memory(const Value& object) {
  const auto* parameter = dyn_cast<Argument>(&object);
  return parameter != nullptr && parameter->getParent()->getAttributes().hasParamAttr(
                                     parameter->getArgNo(), bytes_attribute);
}

std::uint64_t offset_in_launch(const Argument& parameter) {
  return number_in(parameter, offset_attribute);
}

void copy_parameter(Argument& parameter, std::uint64_t bytes) {
  BasicBlock& entry = parameter.getParent()->getEntryBlock();
  IRBuilder<> builder(&entry, entry.begin());
  AllocaInst* copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  copy->setAlignment(parameter.getParamAlign().value_or(Align(16)));
  parameter.replaceAllUsesWith(copy);
  builder.CreateMemCpy(copy, copy->getAlign(), &parameter, Align(1), bytes);
}

bool copy_changed_parameters(Function& kernel) {
  bool copied = false;
  for (Argument& parameter : kernel.args()) {
    // A debugger finds a variable only in a lane's frame.
    if (!is_launch_memory(parameter) || (is_only_read(parameter) && !kernel.hasOptNone())) continue;
    copy_parameter(parameter, number_in(parameter, bytes_attribute));
    copied = true;
  }
  return copied;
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
       word(facts.max_threads), word(facts.wave_size), word(facts.processor),
       word(facts.registers)});
  auto* described =
      new GlobalVariable(module, kernel->getType(), true, handle.getLinkage(), kernel);
  described->copyAttributesFrom(&handle);
  described->setComdat(handle.getComdat());
  described->takeName(&handle);
  handle.replaceAllUsesWith(described);
  handle.eraseFromParent();
}

}  // namespace shmemlab::plugin
