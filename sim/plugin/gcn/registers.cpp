#include "sim/plugin/gcn/registers.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin::gcn {

using namespace llvm;

Registers::Registers(Bits& bits, CallBase& statement)
    : bits_(bits), result_type_(statement.getType()) {
  const auto constraints = cast<InlineAsm>(statement.getCalledOperand())->ParseConstraints();
  const auto is_result = [](const InlineAsm::ConstraintInfo& constraint) {
    return constraint.Type == InlineAsm::isOutput && !constraint.isIndirect;
  };
  const bool has_one_result = count_if(constraints, is_result) == 1;
  unsigned arguments = 0;
  unsigned results = 0;
  for (const InlineAsm::ConstraintInfo& constraint : constraints) {
    if (constraint.Type == InlineAsm::isClobber) continue;
    Slot& added = slots_.emplace_back();
    if (is_result(constraint)) {
      added.type = has_one_result ? result_type_ : result_type_->getStructElementType(results++);
      added.value = Constant::getNullValue(added.type);
      added.is_result = true;
    } else if (constraint.isIndirect) {
      added.type = statement.getParamElementType(arguments);
      added.address = statement.getArgOperand(arguments++);
      added.is_output_in_memory = constraint.Type == InlineAsm::isOutput;
    } else {
      added.value = statement.getArgOperand(arguments++);
      added.type = added.value->getType();
      added.is_constant = added.type->isIntegerTy() && constraint.Codes.size() == 1 &&
                          is_contained({"n", "i"}, constraint.Codes.front());
    }
  }
  for (unsigned i = 0; i < slots_.size(); ++i) {
    if (!constraints[i].hasMatchingInput()) continue;
    slots_[i].value = bits_.as((*this)[constraints[i].MatchingInput], slots_[i].type);
    slots_[constraints[i].MatchingInput].same_as = i;
  }
}

Registers::Slot& Registers::slot(unsigned number) {
  if (number >= slots_.size()) refuse("the statement has no operand " + Twine(number));
  return slots_[slots_[number].same_as.value_or(number)];
}

Value* Registers::operator[](unsigned number) {
  Slot& its = slot(number);
  if (its.value == nullptr) {
    const TypeSize width = bits_.module().getDataLayout().getTypeSizeInBits(its.type);
    its.type = bits_.getIntNTy(static_cast<unsigned>(width));
    its.value = bits_.CreateAlignedLoad(its.type, its.address, Align());
  }
  return its.is_constant ? bits_.CreateSExtOrTrunc(its.value, bits_.getInt64Ty()) : its.value;
}

// A real number takes the format of the operand's size, even in an instruction on integers.
Value* Registers::literal(const Operand& operand, Type* type) {
  const unsigned width = bits_.width_of(type);
  const auto* integer = dyn_cast_or_null<ConstantInt>(operand.integer);
  if (width > 64 && (integer == nullptr || !integer->isZero()))
    refuse("zero is the only constant for an operand of more than 64 bits");
  if (operand.kind == Operand::Kind::integer) return bits_.as(operand.integer, type);
  Type* format = width == 64   ? bits_.getDoubleTy()
                 : width == 32 ? bits_.getFloatTy()
                               : bits_.getHalfTy();
  return bits_.as(ConstantFP::get(format, operand.real), type);
}

Value* Registers::read(const Operand& operand, Type* type) {
  if (operand.kind == Operand::Kind::off) refuse("'off' stands where a value must");
  if (operand.kind == Operand::Kind::numbered) return bits_.as((*this)[operand.number], type);
  if (operand.kind != Operand::Kind::named) return literal(operand, type);
  if (operand.file == "exec") {
    const FunctionCallee active =
        bits_.module().getOrInsertFunction("shmemlab_wave_active", bits_.getInt64Ty());
    return bits_.field(bits_.CreateCall(active), 32 * operand.number, type);
  }
  for (unsigned i = 0; i < operand.words; ++i) {
    if (!words_.contains({operand.file, operand.number + i}))
      refuse("it reads a register that is no operand, and that this statement has not written");
  }
  return old_value(operand, type);
}

Value* Registers::old_value(const Operand& operand, Type* type) {
  if (operand.kind != Operand::Kind::named) return read(operand, type);
  Value* all = bits_.getIntN(32 * operand.words, 0);
  for (unsigned i = 0; i < operand.words; ++i) {
    const auto found = words_.find({operand.file, operand.number + i});
    if (found != words_.end()) all = bits_.with_field(all, 32 * i, found->second);
  }
  return bits_.as(all, type);
}

void Registers::write(const Operand& operand, Value* value) {
  if (operand.kind == Operand::Kind::numbered) {
    Slot& its = slot(operand.number);
    (*this)[operand.number];
    // A register keeps all 32 bits for the statement's later instructions, whatever its C++ type.
    its.value = bits_.as(value, bits_.width_of(its.type) < 32 ? bits_.getInt32Ty() : its.type);
    its.is_written = true;
    return;
  }
  if (operand.kind != Operand::Kind::named) refuse("its destination is not a register");
  if (operand.file == "exec") refuse("it changes the active lanes");
  for (unsigned i = 0; i < operand.words; ++i)
    words_[{operand.file, operand.number + i}] = bits_.field(value, 32 * i, bits_.getInt32Ty());
}

Value* Registers::finish() {
  SmallVector<Value*> results;
  for (const Slot& each : slots_) {
    if (each.is_result) results.push_back(bits_.as(each.value, each.type));
    if (each.is_output_in_memory && each.is_written)
      bits_.CreateAlignedStore(bits_.as(each.value, each.type), each.address, Align());
  }
  if (results.size() <= 1) return results.empty() ? nullptr : results.front();
  Value* all = PoisonValue::get(result_type_);
  for (unsigned i = 0; i < results.size(); ++i) all = bits_.CreateInsertValue(all, results[i], i);
  return all;
}

}  // namespace shmemlab::plugin::gcn
