#include "sim/plugin/library_hooks.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>

#include "sim/abi/library_functions.hpp"
#include "sim/plugin/checks.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::Buffer;
using sim::abi::LibraryFunction;

constexpr unsigned hook_flags_operand = 1;

const LibraryFunction* find_library_function(StringRef symbol) {
  static const auto by_symbol = [] {
    StringMap<const LibraryFunction*> all;
    for (const LibraryFunction& function : sim::abi::library_functions)
      all[function.symbol] = &function;
    return all;
  }();
  return by_symbol.lookup(symbol);
}

/// Gives the function that glibc's headers have replaced with `symbol`, and takes the arguments
/// that _FORTIFY_SOURCE has put before its own out of `arguments`.
StringRef standard_name(StringRef symbol, SmallVectorImpl<Value*>& arguments) {
  const auto drop = [&](std::size_t first, std::size_t count) {
    if (first + count <= arguments.size())
      arguments.erase(arguments.begin() + first, arguments.begin() + first + count);
  };
  if (!symbol.consume_front("__isoc99_") && !symbol.consume_front("__isoc23_"))
    symbol.consume_front("__");
  const bool is_fortified = symbol.consume_back("_chk");
  symbol.consume_back("_unlocked");
  symbol.consume_back("64");
  if (!is_fortified) return symbol;
  const StringRef plain = symbol.ltrim('v');
  if (plain == "printf" || plain == "wprintf")
    drop(0, 1);
  else if (plain == "sprintf")
    drop(1, 2);
  else if (plain == "snprintf" || plain == "swprintf")
    drop(2, 2);
  else if (plain.ends_with("printf") || is_contained({"syslog", "fread", "fgets", "fgetws"}, plain))
    drop(1, 1);
  else if (plain == "recv" || plain == "recvfrom")
    drop(3, 1);
  return symbol;
}

/// A C program may have a function of its own with the name, in another file.
bool has_operands_of(const Buffer& buffer, const CallBase& call, ArrayRef<Value*> arguments) {
  const auto is = [&](sim::abi::Operand operand, Type::TypeID kind) {
    if (operand == sim::abi::no_operand) return true;
    if (operand == sim::abi::its_result) return call.getType()->getTypeID() == kind;
    const auto index = static_cast<std::uint8_t>(operand);
    return index < arguments.size() && arguments[index]->getType()->getTypeID() == kind;
  };
  return is(buffer.pointer, Type::PointerTyID) && is(buffer.other, Type::PointerTyID) &&
         is(buffer.count, Type::IntegerTyID) && is(buffer.times, Type::IntegerTyID) &&
         is(buffer.limit, Type::IntegerTyID);
}

bool may_point_to_variable(const Value* argument) {
  if (!argument->getType()->isPointerTy()) return false;
  const auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(argument));
  return global == nullptr || !global->isConstant();
}

/// See abi::Buffer::saved_bytes.
Value* save_before(CallBase& call, Value* pointer, std::uint64_t bytes) {
  BasicBlock& entry = call.getFunction()->getEntryBlock();
  IRBuilder<> builder(&entry, entry.begin());
  AllocaInst* copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  copy->setAlignment(Align(alignof(void*)));
  builder.SetInsertPoint(&call);
  builder.CreateMemMove(copy, Align(1),
                        builder.CreateSelect(builder.CreateIsNull(pointer), copy, pointer),
                        Align(1), bytes);
  return copy;
}

Value* as_word(IRBuilder<>& builder, Value* value) {
  if (value->getType()->isPointerTy()) return value;
  return value->getType()->isIntegerTy() ? builder.CreateSExtOrTrunc(value, builder.getInt64Ty())
                                         : builder.getInt64(0);
}

}  // namespace

bool has_library_hook(StringRef symbol) {
  SmallVector<Value*> arguments;
  return find_library_function(standard_name(symbol, arguments)) != nullptr;
}

void hook_library_call(CallBase& call, IRBuilder<>& after) {
  // The call of a header's inline version, such as _FORTIFY_SOURCE's, has the hook already.
  const Function& caller = *call.getFunction();
  SmallVector<Value*> arguments;
  if (caller.isDeclarationForLinker() &&
      find_library_function(standard_name(caller.getName(), arguments)) != nullptr)
    return;
  append_range(arguments, call.args());
  StringRef symbol = standard_name(call.getCalledOperand()->getName(), arguments);
  if (symbol == "memcmp" && isOnlyUsedInZeroEqualityComparison(&call))
    symbol = sim::abi::memcmp_for_equality;
  const LibraryFunction* function = find_library_function(symbol);
  const auto fits = [&](const Buffer& buffer) { return has_operands_of(buffer, call, arguments); };
  if (function == nullptr || !all_of(function->buffers, fits) ||
      none_of(arguments, may_point_to_variable))
    return;

  Value* saved = ConstantPointerNull::get(after.getPtrTy());
  for (const Buffer& buffer : function->buffers) {
    if (buffer.saved_bytes != 0)
      saved =
          save_before(call, arguments[static_cast<std::uint8_t>(buffer.other)], buffer.saved_bytes);
  }
  const auto index = static_cast<std::uint32_t>(function - std::begin(sim::abi::library_functions));
  SmallVector<Value*> operands{after.getInt32(index), after.getInt32(0), saved,
                               after.getInt32(static_cast<unsigned>(arguments.size())),
                               as_word(after, &call)};
  for (Value* argument : arguments) operands.push_back(as_word(after, argument));
  Type* number = after.getInt32Ty();
  CallInst* hook = after.CreateCall(
      call.getModule()->getOrInsertFunction(
          sim::abi::library_call_symbol,
          FunctionType::get(after.getVoidTy(), {number, number, after.getPtrTy(), number}, true)),
      operands);
  hook->setDoesNotThrow();
  hook->addFnAttr(Attribute::NoMerge);
  hook->setTailCallKind(CallInst::TCK_NoTail);
  hook->setMemoryEffects(MemoryEffects::readOnly() | MemoryEffects::inaccessibleMemOnly());
}

void place_library_hooks(Module& module) {
  Function* hook = module.getFunction(sim::abi::library_call_symbol);
  if (hook == nullptr) return;
  for (User* user : hook->users()) {
    auto* call = cast<CallInst>(user);
    call->setArgOperand(hook_flags_operand, IRBuilder<>(call).getInt32(place_flags(*call, {})));
  }
}

bool is_library_hook(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr &&
         call->getCalledOperand()->getName() == StringRef(sim::abi::library_call_symbol);
}

}  // namespace shmemlab::plugin
