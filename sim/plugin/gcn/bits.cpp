#include "sim/plugin/gcn/bits.hpp"

#include <llvm/IR/Module.h>

namespace shmemlab::plugin::gcn {

using namespace llvm;

void refuse(const Twine& reason) { throw Unsupported{reason.str()}; }

unsigned Bits::width_of(Type* type) const {
  if (!type->isSingleValueType() || type->isX86_FP80Ty())
    refuse("an operand's type does not fit in registers");
  return static_cast<unsigned>(module().getDataLayout().getTypeSizeInBits(type));
}

Value* Bits::as(Value* value, Type* type) {
  Type* from = value->getType();
  if (from->isPointerTy() && type->isPointerTy()) return CreateAddrSpaceCast(value, type);
  if (width_of(from) == width_of(type) && !from->isPointerTy() && !type->isPointerTy())
    return CreateBitCast(value, type);
  Value* word = CreateBitOrPointerCast(value, getIntNTy(width_of(from)));
  return CreateBitOrPointerCast(CreateZExtOrTrunc(word, getIntNTy(width_of(type))), type);
}

Value* Bits::field(Value* value, unsigned first_bit, Type* type) {
  if (first_bit == 0) return as(value, type);
  const unsigned width = std::max(width_of(value->getType()), first_bit + width_of(type));
  return as(CreateLShr(as(value, getIntNTy(width)), first_bit), type);
}

Value* Bits::with_field(Value* whole, unsigned first_bit, Value* part) {
  const unsigned end = first_bit + width_of(part->getType());
  const unsigned width = std::max(width_of(whole->getType()), end);
  Value* rest = CreateAnd(as(whole, getIntNTy(width)), ~APInt::getBitsSet(width, first_bit, end));
  return as(CreateOr(rest, CreateShl(as(part, getIntNTy(width)), first_bit)), whole->getType());
}

Value* Bits::variable_with(Value* value) {
  BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst* variable = IRBuilder<>(&entry, entry.begin()).CreateAlloca(value->getType());
  CreateStore(value, variable);
  return variable;
}

}  // namespace shmemlab::plugin::gcn
