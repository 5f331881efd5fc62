#include "sim/plugin/library_calls.hpp"

#include "sim/abi/abi.hpp"
#include "sim/abi/buffers.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/library_hooks.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using namespace sim::abi;

/// What a library function does to the memory of its argument `pointer`. The length is the product
/// of the arguments `length` and `times`.
struct Effect {
  StringLiteral function;
  int pointer;
  unsigned flags;
  int length;
  int times = no_operand;
};

// clang-format off
constexpr Effect effects[] = {
  {"memcpy", 1, copies_value, 2},           {"memcpy", 0, writes_bytes, 2},
  {"memmove", 1, copies_value, 2},          {"memmove", 0, writes_bytes, 2},
  {"mempcpy", 1, copies_value, 2},          {"mempcpy", 0, writes_bytes, 2},
  {"bcopy", 0, copies_value, 2},            {"bcopy", 1, writes_bytes, 2},
  {"memset", 0, writes_bytes, 2}, {"bzero", 0, writes_bytes, 1},
  {"malloc", its_result, allocates_bytes, 0},  {"calloc", its_result, allocates_bytes, 0, 1},
  {"realloc", its_result, allocates_bytes, 1}, {"aligned_alloc", its_result, allocates_bytes, 1},
  {"_Znwm", its_result, allocates_bytes, 0},   {"_Znam", its_result, allocates_bytes, 0},
  {"memalign", its_result, allocates_bytes, 1}, {"valloc", its_result, allocates_bytes, 0},
  {"reallocarray", its_result, allocates_bytes, 1, 2},
};
// clang-format on

void mark_effect(CallBase& call, const Effect& effect, IRBuilder<>& builder, AddMark add) {
  const auto operand = [&](int index) -> Value* {
    const auto position = static_cast<unsigned>(index);
    return index == its_result          ? &call
           : position < call.arg_size() ? call.getArgOperand(position)
                                        : nullptr;
  };
  Value* pointer = operand(effect.pointer);
  if (pointer == nullptr || !pointer->getType()->isPointerTy()) return;
  Value* bytes = builder.getInt64(1);
  for (const int index : {effect.length, effect.times}) {
    if (index == no_operand) continue;
    Value* factor = operand(index);
    if (factor == nullptr || !factor->getType()->isIntegerTy()) return;
    bytes = builder.CreateMul(bytes, builder.CreateZExtOrTrunc(factor, builder.getInt64Ty()));
  }
  const Value* dest = operand(1 - effect.pointer);
  const bool is_followed = effect.flags != copies_value || (dest != nullptr && !is_private(dest));
  add(pointer, bytes, is_followed ? effect.flags : 0);
}

void mark_other_allocation(CallBase& call, StringRef name, IRBuilder<>& builder, AddMark add) {
  Constant* none = ConstantPointerNull::get(builder.getPtrTy());
  if (name == "posix_memalign" && call.arg_size() == 3 && call.getType()->isIntegerTy()) {
    Value* block = builder.CreateLoad(builder.getPtrTy(), call.getArgOperand(0));
    add(builder.CreateSelect(builder.CreateIsNull(&call), block, none), call.getArgOperand(2),
        allocates_bytes);
  } else if (name == "strdup" && call.arg_size() == 1 && call.getType()->isPointerTy()) {
    const FunctionCallee length =
        call.getModule()->getOrInsertFunction("strlen", builder.getInt64Ty(), builder.getPtrTy());
    add(&call,
        builder.CreateAdd(builder.CreateCall(length, call.getArgOperand(0)), builder.getInt64(1)),
        allocates_bytes);
  }
}

}  // namespace

bool has_known_buffers(StringRef symbol) {
  return has_library_hook(symbol) ||
         any_of(effects, [&](const Effect& effect) { return effect.function == symbol; });
}

void mark_library_call(CallBase& call, IRBuilder<>& after, AddMark add) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclarationForLinker()) return;
  StringRef name = callee->getName();
  if (name.starts_with("__mem") && name.consume_back("_chk")) name = name.drop_front(2);
  // The other forms of `new` add an alignment or `nothrow`. With a pointer they allocate nothing.
  if ((name.starts_with("_Znwm") || name.starts_with("_Znam")) && name.contains("St"))
    name = name.take_front(5);
  mark_other_allocation(call, name, after, add);
  for (const Effect& effect : effects) {
    if (effect.function == name) mark_effect(call, effect, after, add);
  }
  hook_library_call(call, after);
}

}  // namespace shmemlab::plugin
