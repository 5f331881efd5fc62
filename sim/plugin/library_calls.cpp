#include "sim/plugin/library_calls.hpp"

#include "sim/abi/abi.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using namespace sim::abi;

constexpr int unlimited = -1;
constexpr int its_result = -2;

/// What a library function does to the memory of its argument `pointer`. The length is the product
/// of the arguments `length` and `times`.
struct Effect {
  StringLiteral function;
  int pointer;
  unsigned flags;
  int length = unlimited;
  int times = unlimited;
};

constexpr unsigned reads_text = ends_at_zero;
constexpr unsigned writes_text = ends_at_zero | writes_bytes;
// clang-format off
constexpr Effect effects[] = {
  {"memcpy", 1, 0, 2},           {"memcpy", 0, writes_bytes, 2},
  {"memmove", 1, 0, 2},          {"memmove", 0, writes_bytes, 2},
  {"mempcpy", 1, 0, 2},          {"mempcpy", 0, writes_bytes, 2},
  {"bcopy", 0, 0, 2},            {"bcopy", 1, writes_bytes, 2},
  {"memset", 0, writes_bytes, 2}, {"bzero", 0, writes_bytes, 1},
  {"memcmp", 0, 0, 2},           {"memcmp", 1, 0, 2},
  {"bcmp", 0, 0, 2},             {"bcmp", 1, 0, 2},
  {"strcpy", 1, reads_text},     {"strcpy", 0, writes_text},
  {"stpcpy", 1, reads_text},     {"stpcpy", 0, writes_text},
  {"strcat", 1, reads_text},     {"strcat", 0, writes_text},
  {"strncpy", 1, reads_text, 2}, {"strncpy", 0, writes_bytes, 2},
  {"strcmp", 0, reads_text},     {"strcmp", 1, reads_text},
  {"strncmp", 0, reads_text, 2}, {"strncmp", 1, reads_text, 2},
  {"strlen", 0, reads_text},     {"strnlen", 0, reads_text, 1},
  {"strdup", 0, reads_text},     {"puts", 0, reads_text},
  {"sprintf", 0, writes_text},   {"snprintf", 0, writes_text, 1},
  {"fwrite", 0, 0, 1, 2},        {"fread", 0, writes_bytes, 1, its_result},
  {"qsort", 0, writes_bytes, 1, 2},
  {"malloc", its_result, allocates_bytes, 0},  {"calloc", its_result, allocates_bytes, 0, 1},
  {"realloc", its_result, allocates_bytes, 1}, {"aligned_alloc", its_result, allocates_bytes, 1},
  {"_Znwm", its_result, allocates_bytes, 0},   {"_Znam", its_result, allocates_bytes, 0},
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
  Value* bytes = builder.getInt64(effect.length == unlimited ? PTRDIFF_MAX : 1);
  for (const int index : {effect.length, effect.times}) {
    if (index == unlimited) continue;
    Value* factor = operand(index);
    if (factor == nullptr || !factor->getType()->isIntegerTy()) return;
    bytes = builder.CreateMul(bytes, builder.CreateZExtOrTrunc(factor, builder.getInt64Ty()));
  }
  add(pointer, bytes, effect.flags);
}

}  // namespace

void mark_library_call(CallBase& call, IRBuilder<>& after, AddMark add) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclarationForLinker()) return;
  StringRef name = callee->getName();
  if (name.starts_with("__mem") && name.consume_back("_chk")) name = name.drop_front(2);
  for (const Effect& effect : effects) {
    if (effect.function == name) mark_effect(call, effect, after, add);
  }
}

}  // namespace shmemlab::plugin
