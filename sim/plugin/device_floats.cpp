// Floating-point results in which an AMD card differs from the CPU.

#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/gcn/gcn.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// The card's own conversions stop at the ends of the range, and give zero for NaN.
Value* saturated(IRBuilder<>& builder, Value* number, unsigned bits, bool is_signed) {
  return builder.CreateIntrinsic(number->getType()->getWithNewType(builder.getIntNTy(bits)),
                                 is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                 {number});
}

/// The card has no conversion to 64 bits, so AMD's compiler converts each half by itself, and first
/// takes the sign off a `float`.
Value* converted_by_halves(IRBuilder<>& builder, Value* number, Type* word, bool is_signed) {
  Type* type = number->getType();
  const bool by_magnitude = is_signed && type->getScalarType()->isFloatTy();
  Value* whole = builder.CreateUnaryIntrinsic(Intrinsic::trunc, number);
  if (by_magnitude) whole = builder.CreateUnaryIntrinsic(Intrinsic::fabs, whole);
  Value* high = builder.CreateUnaryIntrinsic(
      Intrinsic::floor, builder.CreateFMul(whole, ConstantFP::get(type, 0x1p-32)));
  Value* low = builder.CreateFSub(whole, builder.CreateFMul(high, ConstantFP::get(type, 0x1p32)));
  Value* result = builder.CreateOr(
      builder.CreateShl(
          builder.CreateZExt(saturated(builder, high, 32, is_signed && !by_magnitude), word), 32),
      builder.CreateZExt(saturated(builder, low, 32, false), word));
  if (!by_magnitude) return result;
  return builder.CreateSelect(builder.CreateFCmpOLT(number, ConstantFP::get(type, 0)),
                              builder.CreateNeg(result), result);
}

/// A function that leaves a number that fits to the CPU's own conversion, which is much quicker.
Function* wide_conversion(Module& module, Type* from, bool is_signed) {
  IRBuilder<> builder(module.getContext());
  Type* word = builder.getInt64Ty();
  const std::string name = (Twine("shmemlab.f") + Twine(from->getScalarSizeInBits()) +
                            (is_signed ? "_to_i64" : "_to_u64"))
                               .str();
  if (Function* known = module.getFunction(name)) return known;
  Function* function = Function::Create(FunctionType::get(word, {from}, false),
                                        GlobalValue::InternalLinkage, name, module);
  function->addFnAttr(Attribute::AlwaysInline);
  const auto new_block = [&] { return BasicBlock::Create(module.getContext(), "", function); };
  builder.SetInsertPoint(new_block());
  BasicBlock* fits = new_block();
  BasicBlock* overflows = new_block();
  Value* number = function->getArg(0);
  builder.CreateCondBr(
      builder.CreateAnd(
          builder.CreateFCmpOGT(number, ConstantFP::get(from, is_signed ? -0x1p63 : -1)),
          builder.CreateFCmpOLT(number, ConstantFP::get(from, 0x1p63))),
      fits, overflows);
  builder.SetInsertPoint(fits);
  builder.CreateRet(builder.CreateFPToSI(number, word));
  builder.SetInsertPoint(overflows);
  builder.CreateRet(converted_by_halves(builder, number, word, is_signed));
  return function;
}

/// C++ leaves a cast out of range undefined. These are the steps that clang takes for gfx942.
Value* converted_as_on_card(Instruction& cast) {
  IRBuilder<> builder(&cast);
  Value* number = cast.getOperand(0);
  Type* type = number->getType();
  const unsigned bits = cast.getType()->getScalarSizeInBits();
  const bool is_signed = isa<FPToSIInst>(cast);
  const bool is_half = type->getScalarType()->isHalfTy();
  if (bits <= 32 || is_half) {
    const unsigned through = is_half && bits <= 16 ? 16 : 32;
    return builder.CreateIntCast(saturated(builder, number, through, is_signed || bits < 16),
                                 cast.getType(), is_signed);
  }
  if (type->getScalarType()->isBFloatTy())
    number = builder.CreateFPExt(number, type->getWithNewType(builder.getFloatTy()));
  if (type->isVectorTy()) return converted_by_halves(builder, number, cast.getType(), is_signed);
  return builder.CreateCall(wide_conversion(*cast.getModule(), number->getType(), is_signed),
                            number);
}

bool is_float(const Value* value) { return value->getType()->getScalarType()->isFloatTy(); }

/// Moves, and changes of sign, keep a denormal as it is. So does a function of the program's,
/// unless its own instructions compute.
bool computes(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(instruction);
  const Function* callee = call->getCalledFunction();
  return callee != nullptr && callee->isDeclaration() && isa<CallInst>(call) &&
         !callee->getName().starts_with("_Z") && !callee->getName().starts_with("shmemlab") &&
         !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass},
                       call->getIntrinsicID());
}

/// Replaces a denormal in this use with a zero of the same sign.
void flush(IRBuilder<>& builder, Use& use) {
  Value* number = use.get();
  Value* zero = builder.CreateCopySign(ConstantFP::get(number->getType(), 0), number);
  use.set(builder.CreateSelect(builder.createIsFPClass(number, fcSubnormal), zero, number));
}

void flush_denormals(Instruction& instruction) {
  IRBuilder<> builder(&instruction);
  for (Use& operand : instruction.operands()) {
    if (is_float(operand)) flush(builder, operand);
  }
  if (!is_float(&instruction)) return;
  // A `freeze` changes nothing. It gives the result one use, which can be flushed for all.
  builder.SetInsertPoint(instruction.getNextNode());
  auto* result = cast<Instruction>(builder.CreateFreeze(&instruction));
  instruction.replaceUsesWithIf(result, [&](const Use& use) { return use.getUser() != result; });
  builder.SetInsertPoint(result);
  flush(builder, result->getOperandUse(0));
}

Value* saturation_flag(IRBuilder<>& builder) {
  return wave_field(builder, offsetof(sim::abi::GpuWave, saturates));
}

/// Clang computes a `_Float16` as a float, so this is the only step that can overflow.
void saturate_half(Instruction& narrowing) {
  IRBuilder<> builder(&narrowing);
  Value* number = narrowing.getOperand(0);
  Value* largest = ConstantFP::get(number->getType(), 65504);
  Value* size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, number);
  Value* overflows = builder.CreateAnd(builder.CreateFCmpOGT(size, largest),
                                       builder.createIsFPClass(number, fcFinite));
  Value* is_set = builder.CreateIsNotNull(
      load_unchecked(builder, builder.getInt8Ty(), saturation_flag(builder)));
  Value* limited = builder.CreateSelect(overflows, builder.CreateCopySign(largest, number), number);
  narrowing.setOperand(0, builder.CreateSelect(is_set, limited, number));
}

/// A source that never sets FP16_OVFL does not pay for looking at it.
void bind_saturation(Module& device) {
  const bool is_ever_set = device.getFunction(gcn::set_saturation_name) != nullptr;
  for (Function& function : device) {
    for (Instruction* instruction : instructions_now(function)) {
      if (is_ever_set && isa<FPTruncInst>(instruction) &&
          instruction->getType()->getScalarType()->isHalfTy())
        saturate_half(*instruction);
      const auto* call = dyn_cast<CallInst>(instruction);
      const StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
      if (name != gcn::set_saturation_name && name != "shmemlab_wave_saturates") continue;
      IRBuilder<> builder(instruction);
      if (name == gcn::set_saturation_name) {
        store_unchecked(builder, builder.CreateZExt(call->getArgOperand(0), builder.getInt8Ty()),
                        saturation_flag(builder));
      } else {
        Value* flag = builder.getInt8(0);
        if (is_ever_set)
          flag = load_unchecked(builder, builder.getInt8Ty(), saturation_flag(builder));
        instruction->replaceAllUsesWith(builder.CreateZExt(flag, call->getType()));
      }
      instruction->eraseFromParent();
    }
  }
}

/// x86's back end lacks this intrinsic. A product with one is canonical too.
void replace_canonicalize(Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || call->getIntrinsicID() != Intrinsic::canonicalize) return;
  instruction.replaceAllUsesWith(
      IRBuilder<>(&instruction)
          .CreateFMul(call->getArgOperand(0), ConstantFP::get(call->getType(), 1)));
  instruction.eraseFromParent();
}

}  // namespace

void match_gpu_floats(Module& device) {
  bind_saturation(device);
  for (Function* function : to_vector(make_pointer_range(device))) {
    // The driver sets this mode for -fgpu-flush-denormals-to-zero. It only permits flushing, so the
    // code must do that itself.
    const bool flushes = function->getDenormalModeF32Raw() == DenormalMode::getPreserveSign();
    function->removeFnAttr("denormal-fp-math-f32");
    for (Instruction* instruction : instructions_now(*function)) replace_canonicalize(*instruction);
    for (Instruction* instruction : instructions_now(*function)) {
      if (flushes && computes(*instruction)) flush_denormals(*instruction);
      if (!isa<FPToSIInst, FPToUIInst>(instruction) ||
          instruction->getType()->getScalarSizeInBits() > 64)
        continue;
      instruction->replaceAllUsesWith(converted_as_on_card(*instruction));
      instruction->eraseFromParent();
    }
  }
}

}  // namespace shmemlab::plugin
