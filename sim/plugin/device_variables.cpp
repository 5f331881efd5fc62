// The variables of which each kernel thread or each group has its own.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <algorithm>
#include <array>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::GpuWave;

using Computation = function_ref<Value*(IRBuilder<>&)>;

void replace_in_each_function(GlobalVariable& variable, Computation compute) {
  convertUsersOfConstantsToInstructions({&variable});
  DenseMap<Function*, Value*> addresses;
  for (Use& use : make_early_inc_range(variable.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (user == nullptr) continue;
    Value*& address = addresses[user->getFunction()];
    if (address == nullptr) {
      BasicBlock& entry = user->getFunction()->getEntryBlock();
      IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
      address = compute(builder);
    }
    use.set(address);
  }
  variable.removeDeadConstantUsers();
  if (variable.use_empty()) variable.eraseFromParent();
}

/// Clang copies the value of a local such as `int* both[] = {a, b}` from a constant.
bool is_local_initializer(const Value& value) {
  const auto* variable = dyn_cast<GlobalVariable>(&value);
  return variable != nullptr && variable->isConstant() && variable->hasPrivateLinkage();
}

void add_initializers_with(Constant& part, SmallSetVector<GlobalVariable*, 4>& initializers) {
  for (User* user : part.users()) {
    if (is_local_initializer(*user)) {
      initializers.insert(cast<GlobalVariable>(user));
    } else if (isa<ConstantExpr, ConstantAggregate>(user)) {
      add_initializers_with(*cast<Constant>(user), initializers);
    }
  }
}

std::uint64_t bytes_of(const GlobalVariable& variable) {
  return variable.isDeclaration() ? 0
                                  : variable.getParent()
                                        ->getDataLayout()
                                        .getTypeAllocSize(variable.getValueType())
                                        .getFixedValue();
}

void add_reachable(const Value& value, SmallPtrSetImpl<const Value*>& seen) {
  if (!isa<Constant>(value) || !seen.insert(&value).second) return;
  if (const auto* function = dyn_cast<Function>(&value)) {
    for (const Instruction& instruction : instructions(*function)) {
      for (const Value* operand : instruction.operands()) add_reachable(*operand, seen);
    }
  } else if (isa<ConstantExpr, ConstantAggregate>(value) || is_local_initializer(value)) {
    for (const Value* operand : cast<Constant>(value).operands()) add_reachable(*operand, seen);
  }
}

GlobalVariable* descriptor_of(GlobalVariable& variable) {
  Module& module = *variable.getParent();
  IRBuilder<> builder(module.getContext());
  Constant* symbol =
      builder.CreateGlobalString(variable.getName(), "shmemlab.constant", 0, &module);
  Constant* fields = ConstantStruct::getAnon(
      {symbol,
       builder.getInt32(
           static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes_of(variable), UINT32_MAX))),
       builder.getInt32(static_cast<std::uint32_t>(variable.getAlign().valueOrOne().value()))});
  // The descriptor's address identifies the variable, so files that share the variable must share
  // the descriptor.
  const bool local = variable.hasLocalLinkage() || variable.isDeclaration();
  return new GlobalVariable(module, fields->getType(), true,
                            local ? GlobalValue::InternalLinkage : GlobalValue::LinkOnceODRLinkage,
                            fields, "shmemlab.shared." + variable.getName());
}

/// Shows a debugger the running group's copy, as a local variable of the function that uses it.
void describe_to_debugger(const GlobalVariable& variable, IRBuilder<>& builder, Value* address) {
  DISubprogram* function = builder.GetInsertBlock()->getParent()->getSubprogram();
  SmallVector<DIGlobalVariableExpression*> entries;
  variable.getDebugInfo(entries);
  if (function == nullptr || entries.empty()) return;
  const DIGlobalVariable& source = *entries.front()->getVariable();
  AllocaInst* slot = builder.CreateAlloca(address->getType());
  builder.CreateStore(address, slot);
  DIBuilder debug(*builder.GetInsertBlock()->getModule(), false);
  debug.insertDeclare(slot,
                      debug.createAutoVariable(function, source.getName(), source.getFile(),
                                               source.getLine(), source.getType()),
                      debug.createExpression(std::uint64_t{dwarf::DW_OP_deref}),
                      DILocation::get(builder.getContext(), function->getLine(), 0, function),
                      &*builder.GetInsertPoint());
}

/// The variable's own entry has no address, and would hide those of describe_to_debugger.
void drop_debug_entry(GlobalVariable& variable) {
  SmallVector<DIGlobalVariableExpression*> entries;
  variable.getDebugInfo(entries);
  if (entries.empty()) return;
  for (DICompileUnit* unit : variable.getParent()->debug_compile_units()) {
    SmallVector<Metadata*> kept;
    for (DIGlobalVariableExpression* entry : unit->getGlobalVariables()) {
      if (!is_contained(entries, entry)) kept.push_back(entry);
    }
    unit->replaceGlobalVariables(MDTuple::get(variable.getContext(), kept));
  }
}

void bind_fields(Module& module, function_ref<Value*(IRBuilder<>&, std::size_t)> field_at) {
  static constexpr std::array<std::pair<const char*, std::size_t>, 5> fields{{
      {"threadIdx", offsetof(GpuWave, threads)},
      {"blockIdx", offsetof(GpuWave, block)},
      {"blockDim", offsetof(GpuWave, block_size)},
      {"gridDim", offsetof(GpuWave, grid_size)},
      {"warpSize", offsetof(GpuWave, wave_size)},
  }};
  for (const auto& field : fields) {
    GlobalVariable* variable = module.getNamedGlobal(field.first);
    if (variable == nullptr || !variable->isDeclaration()) continue;
    bind_variable(*variable, [&](IRBuilder<>& builder) { return field_at(builder, field.second); });
  }
}

}  // namespace

// The variable's address is no constant, so each function builds the constants that hold it.
void bind_variable(GlobalVariable& variable, Computation compute) {
  SmallSetVector<GlobalVariable*, 4> initializers;
  add_initializers_with(variable, initializers);
  for (GlobalVariable* initializer : initializers) {
    replace_in_each_function(*initializer, [&](IRBuilder<>& builder) {
      AllocaInst* copy = builder.CreateAlloca(initializer->getValueType());
      copy->setAlignment(std::max(copy->getAlign(), initializer->getAlign().valueOrOne()));
      builder.CreateStore(initializer->getInitializer(), copy);
      return copy;
    });
  }
  replace_in_each_function(variable, compute);
}

// The CPU has no address space for them. But only shared variables have no initial value, and
// the `__shared__` macro marks declarations by their alignment.
bool is_shared_variable(const GlobalVariable& variable) {
  if (!variable.isDeclaration()) {
    return isa<UndefValue>(variable.getInitializer()) && !variable.isConstant() &&
           !variable.isExternallyInitialized() && bytes_of(variable) != 0;
  }
  const auto* array = dyn_cast<ArrayType>(variable.getValueType());
  return array != nullptr && array->getNumElements() == 0 &&
         variable.getAlign().valueOrOne() >= sim::abi::shared_alignment && !variable.isConstant() &&
         !variable.getName().starts_with("_ZT");
}

void bind_thread_variables(Module& device) {
  bind_fields(device, [](IRBuilder<>& builder, std::size_t offset) {
    return offset == offsetof(GpuWave, threads) ? thread_address(builder)
                                                : wave_field(builder, offset);
  });
}

void bind_host_variables(Module& host) {
  bind_fields(host, [&](IRBuilder<>& builder, std::size_t offset) -> Value* {
    Type* bytes = ArrayType::get(builder.getInt8Ty(), sizeof(GpuWave));
    Value* field = builder.CreateConstInBoundsGEP1_64(
        builder.getInt8Ty(), host.getOrInsertGlobal(sim::abi::gpu_host_symbol, bytes), offset);
    if (offset != offsetof(GpuWave, threads)) return field;
    return load_unchecked(builder, builder.getPtrTy(), field);
  });
}

const GlobalVariable* shared_descriptor_of(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  if (call == nullptr || call->getCalledOperand()->getName() != StringRef(sim::abi::shared_symbol))
    return nullptr;
  return cast<GlobalVariable>(call->getArgOperand(0));
}

std::uint64_t static_shared_bytes(const Function& kernel) {
  SmallPtrSet<const Value*, 32> reachable;
  add_reachable(kernel, reachable);
  std::uint64_t bytes = 0;
  for (const Value* value : reachable) {
    if (const auto* variable = dyn_cast<GlobalVariable>(value);
        variable != nullptr && is_shared_variable(*variable))
      bytes += bytes_of(*variable);
  }
  return bytes;
}

void bind_shared_variables(Module& device) {
  PointerType* pointer = PointerType::getUnqual(device.getContext());
  const FunctionCallee find = device.getOrInsertFunction(sim::abi::shared_symbol, pointer, pointer);
  SmallVector<GlobalVariable*> shared;
  for (GlobalVariable& variable : device.globals()) {
    if (is_shared_variable(variable)) shared.push_back(&variable);
  }
  for (GlobalVariable* variable : shared) {
    GlobalVariable* descriptor = descriptor_of(*variable);
    drop_debug_entry(*variable);
    bind_variable(*variable, [&](IRBuilder<>& builder) {
      CallInst* address = builder.CreateCall(find, descriptor);
      address->setDoesNotAccessMemory();
      address->setDoesNotThrow();
      address->addFnAttr(Attribute::WillReturn);
      describe_to_debugger(*variable, builder, address);
      return address;
    });
  }
}

}  // namespace shmemlab::plugin
