// Calls an instruction's function, with its modifiers applied to the operands and to the result.
// sim/instructions/instruction.hpp says how the function's type gives the operands.

#include <array>

#include "sim/plugin/gcn/lowering.hpp"

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;

/// Without the encoding, and as gfx942 spells it.
std::string plain_name(StringRef mnemonic) {
  for (const char* encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) mnemonic.consume_back(encoding);
  static constexpr std::array<std::pair<StringLiteral, StringLiteral>, 9> renamed{
      {{"_nc_", "_"},
       {"_num_", "_"},
       {"dot2acc", "dot2c"},
       {"s_add_co_", "s_add_"},
       {"s_sub_co_", "s_sub_"},
       {"v_add_co_ci_", "v_addc_co_"},
       {"v_sub_co_ci_", "v_subb_co_"},
       {"_pk_rtz_", "_pkrtz_"},
       {"v_clz_i32_u32", "v_ffbh_u32"}}};
  std::string name = mnemonic.str();
  for (const auto& [later, earlier] : renamed) {
    if (const std::size_t at = name.find(later); at != std::string::npos)
      name.replace(at, later.size(), earlier);
  }
  return name;
}

/// The encoding of a DPP modifier, which `__builtin_amdgcn_update_dpp` takes too.
std::optional<std::uint64_t> take_dpp_control(Operands& operands) {
  if (const std::optional<Modifier> quad = operands.take("quad_perm")) {
    if (quad->numbers.size() != 4) refuse("'quad_perm' needs four lanes");
    std::uint64_t control = 0;
    for (const Value* lane : reverse(quad->numbers))
      control = control << 2U | (constant_of(lane) & 3U);
    return control;
  }
  if (operands.take("row_mirror")) return 0x140;
  if (operands.take("row_half_mirror")) return 0x141;
  if (const auto lane = operands.take_constant("row_bcast")) return *lane == 15 ? 0x142 : 0x143;
  static constexpr std::array<std::pair<StringLiteral, std::uint64_t>, 10> bases{
      {{"row_shl", 0x100},
       {"row_shr", 0x110},
       {"row_ror", 0x120},
       {"row_share", 0x150},
       {"row_newbcast", 0x150},
       {"row_xmask", 0x160},
       {"wave_shl", 0x12f},
       {"wave_rol", 0x133},
       {"wave_shr", 0x137},
       {"wave_ror", 0x13b}}};
  for (const auto& [name, base] : bases) {
    if (const auto amount = operands.take_constant(name)) return base + (*amount & 15U);
  }
  return std::nullopt;
}

/// Some bits of a register, as SDWA names them.
struct Part {
  unsigned first_bit = 0;
  unsigned width = 32;
};

std::optional<Part> take_part(Operands& operands, const Twine& name) {
  const std::optional<Modifier> taken = operands.take(name.str());
  if (!taken || taken->word == "DWORD") return std::nullopt;
  StringRef word = taken->word;
  const unsigned width = word.consume_front("BYTE_") ? 8 : word.consume_front("WORD_") ? 16 : 0;
  unsigned index = 0;
  if (width == 0 || word.getAsInteger(10, index) || index >= 32 / width)
    refuse("'" + taken->word + "' is no part of a register");
  return Part{index * width, width};
}

class Operation {
 public:
  explicit Operation(const Line& line)
      : line_(line),
        operands_(line.operands),
        bits_(line.bits),
        registers_(line.registers),
        name_(plain_name(line.mnemonic)),
        clamps_(operands_.take("clamp")),
        high_halves_(operands_.take_bits("op_sel")) {}

  void lower() {
    if (name_ == "v_pk_mov_b32") return lower_packed_move();
    StringRef name = name_;
    const bool is_packed = name.consume_front("v_pk_");
    Function& function = find(is_packed ? "v_" + name.str() : name_);
    is_packed ? lower_packed(function) : lower_whole(function);
  }

 private:
  Function& find(StringRef name) {
    Library& library = line_.library;
    if (Function* saturating = clamps_ ? library.find_instruction(name + "_clamp") : nullptr) {
      clamps_ = false;
      return *saturating;
    }
    Function* found = nullptr;
    if (name.starts_with("v_") || name.starts_with("s_") || name.starts_with("ds_"))
      found = library.find_instruction(name);
    // Before gfx942, these had the names of their builtins.
    if (found == nullptr && name.starts_with("v_mfma_"))
      found = library.find("__builtin_amdgcn_" + name.substr(2));
    if (found == nullptr) refuse("it is not supported");
    return *found;
  }

  /// The sign is the highest bit, in every format.
  Value* with_sign(Value* value, bool is_absolute, bool is_negated) {
    if (!is_absolute && !is_negated) return value;
    const unsigned width = bits_.width_of(value->getType());
    Value* word = bits_.as(value, bits_.getIntNTy(width));
    if (is_absolute) word = bits_.CreateAnd(word, APInt::getSignedMaxValue(width));
    if (is_negated) word = bits_.CreateXor(word, APInt::getSignMask(width));
    return bits_.as(word, value->getType());
  }

  /// The output modifiers.
  Value* adjusted(Value* result, double factor) {
    if (!clamps_ && factor == 1) return result;
    Type* type = result->getType();
    if (!type->isFloatingPointTy()) refuse("its result cannot be scaled or clamped");
    const std::string suffix = "_f" + std::to_string(bits_.width_of(type));
    if (factor != 1)
      result = line_.library.call(bits_, "v_mul" + suffix, {result, ConstantFP::get(type, factor)});
    return clamps_ ? line_.library.call(bits_, "v_clamp" + suffix, result) : result;
  }

  Value* half_of(const Operand& operand, bool is_high, Type* type) {
    if (operand.kind == Operand::Kind::real)
      return is_high ? Constant::getNullValue(type) : registers_.read(operand, type);
    const unsigned width = bits_.width_of(type);
    return bits_.field(registers_.read(operand, bits_.getIntNTy(2 * width)), is_high ? width : 0,
                       type);
  }

  void lower_packed_move() {
    operands_.expect(3);
    operands_.take("op_sel_hi");
    Value* both = bits_.getInt64(0);
    for (const unsigned i : {0U, 1U}) {
      both = bits_.with_field(
          both, 32 * i,
          half_of(operands_[1 + i], (high_halves_ >> i & 1U) != 0, bits_.getInt32Ty()));
    }
    registers_.write(operands_[0], both);
  }

  void lower_packed(Function& function) {
    Type* type = function.getReturnType();
    if (type->isVoidTy() ||
        any_of(function.args(), [&](const Argument& each) { return each.getType() != type; }))
      refuse("it is not supported");
    operands_.expect(1 + function.arg_size());
    const std::array selections{high_halves_, operands_.take_bits("op_sel_hi", ~0U)};
    const std::array negations{operands_.take_bits("neg_lo"), operands_.take_bits("neg_hi")};
    const unsigned width = bits_.width_of(type);
    Value* both = bits_.getIntN(2 * width, 0);
    for (const unsigned half : {0U, 1U}) {
      SmallVector<Value*> sources;
      for (unsigned i = 0; i < function.arg_size(); ++i) {
        const Operand& operand = operands_[1 + i];
        if (operand.is_negated || operand.is_absolute)
          refuse("packed operands take 'neg_lo' and 'neg_hi'");
        sources.push_back(with_sign(half_of(operand, (selections[half] >> i & 1U) != 0, type),
                                    false, (negations[half] >> i & 1U) != 0));
      }
      both = bits_.with_field(both, half * width,
                              adjusted(call_with_bits(bits_, function, sources), 1));
    }
    registers_.write(operands_[0], both);
  }

  /// Takes the value from another lane, and finds whether this lane's destination is written.
  Value* moved_by_dpp(Value* value) {
    const std::optional<std::uint64_t> control = take_dpp_control(operands_);
    if (!control) return value;
    Value* rows = bits_.getInt64(operands_.take_constant("row_mask").value_or(15));
    Value* banks = bits_.getInt64(operands_.take_constant("bank_mask").value_or(15));
    const auto move = [&](Value* moved, std::uint64_t how) {
      return line_.library.call(bits_, "llvm_mov_dpp",
                                {moved, bits_.getInt64(how), rows, banks, bits_.getTrue()});
    };
    // With either value, `bound_ctrl` makes a lane without a source use zero.
    constexpr std::uint64_t from_itself = 0xe4;
    is_written_ = bits_.CreateIsNotNull(
        move(bits_.getInt32(1), operands_.take("bound_ctrl") ? from_itself : *control));
    Type* type = value->getType();
    Value* low = move(value, *control);
    if (bits_.width_of(type) <= 32) return bits_.as(low, type);
    return bits_.with_field(bits_.as(low, type), 32,
                            move(bits_.field(value, 32, bits_.getInt32Ty()), *control));
  }

  Value* source(const Operand& operand, Type* type) {
    const unsigned index = sources_++;
    if (type->isIntegerTy(1))
      return line_.library.call(bits_, "bit_of", registers_.read(operand, bits_.getInt64Ty()));
    std::optional<Part> part = take_part(operands_, "src" + Twine(index) + "_sel");
    if ((high_halves_ >> index & 1U) != 0) {
      if (bits_.width_of(type) != 16) refuse("'op_sel' is not supported there");
      part = Part{16, 16};
    }
    Value* value = part ? bits_.as(bits_.field(registers_.read(operand, bits_.getInt32Ty()),
                                               part->first_bit, bits_.getIntNTy(part->width)),
                                   type)
                        : registers_.read(operand, type);
    if (index == 0) value = moved_by_dpp(value);
    return with_sign(value, operand.is_absolute, operand.is_negated);
  }

  void write(const Operand& operand, Value* value) {
    if (value->getType()->isIntegerTy(1)) {
      if (is_written_ != nullptr) value = bits_.CreateAnd(value, is_written_);
      return registers_.write(operand, line_.library.call(bits_, "mask_of", value));
    }
    if (bits_.width_of(value->getType()) < 32) value = bits_.as(value, bits_.getInt32Ty());
    if (is_written_ != nullptr)
      value =
          bits_.CreateSelect(is_written_, value, registers_.old_value(operand, value->getType()));
    registers_.write(operand, value);
  }

  /// The first destination may be a part of its register.
  void write_part(const Operand& operand, Value* value, std::optional<Part> part, bool keeps_rest) {
    if (!part) return write(operand, value);
    Value* rest =
        keeps_rest ? registers_.old_value(operand, bits_.getInt32Ty()) : bits_.getInt32(0);
    write(operand,
          bits_.with_field(rest, part->first_bit, bits_.as(value, bits_.getIntNTy(part->width))));
  }

  [[nodiscard]] SmallVector<StringRef> modifiers_as_parameters() const {
    if (StringRef(name_).starts_with("v_mfma_")) return {"cbsz", "abid", "blgp"};
    if (StringRef(name_).starts_with("ds_")) return {"offset"};
    return {};
  }

  void lower_whole(Function& function) {
    const SmallVector<StringRef> modifiers = modifiers_as_parameters();
    const bool has_result = !function.getReturnType()->isVoidTy();
    const auto parameters = drop_end(function.args(), modifiers.size());
    const std::size_t count = range_size(parameters) + (has_result ? 1 : 0);
    const bool uses_scc =
        name_.front() == 's' && operands_.size() < count && operands_.size() + 2 >= count;
    if (!uses_scc) operands_.expect(count);
    const Operand scc{.kind = Operand::Kind::named, .file = "scc"};
    const auto is_source = [](const Argument& each) { return each.getDereferenceableBytes() == 0; };
    const bool to_high_half = (high_halves_ >> count_if(parameters, is_source) & 1U) != 0;
    const Part half{to_high_half ? 16U : 0U, 16};

    SmallVector<Value*> arguments;
    SmallVector<std::pair<const Operand*, AllocaInst*>> destinations;
    for (const Argument& parameter : parameters) {
      const std::size_t place = arguments.size() + (has_result ? 1 : 0);
      const Operand& operand = place < operands_.size() ? operands_[place] : scc;
      if (is_source(parameter)) {
        arguments.push_back(source(operand, type_of_parameter(parameter)));
        continue;
      }
      Type* type = bits_.getIntNTy(8 * static_cast<unsigned>(parameter.getDereferenceableBytes()));
      Value* old = registers_.old_value(operand, bits_.getInt64Ty());
      arguments.push_back(bits_.variable_with(bits_.field(old, half.first_bit, type)));
      destinations.emplace_back(&operand, cast<AllocaInst>(arguments.back()));
    }
    for (const StringRef modifier : modifiers) arguments.push_back(operands_.take_number(modifier));
    Value* result = call_with_bits(bits_, function, arguments);

    for (const auto& [operand, variable] : destinations) {
      Type* type = variable->getAllocatedType();
      Value* value = bits_.CreateLoad(type, variable);
      if (type->isIntegerTy(8)) value = bits_.CreateIsNotNull(value);
      write_part(*operand, value, type->isIntegerTy(16) ? std::optional(half) : std::nullopt, true);
    }
    if (has_result) return write_result(result, to_high_half ? std::optional(half) : std::nullopt);
    if (clamps_) refuse("'clamp' is not supported there");
  }

  void write_result(Value* result, std::optional<Part> half) {
    if (operands_.size() == 0) refuse("it has no destination");
    const auto factor = static_cast<double>(operands_.take_constant("mul").value_or(1)) /
                        static_cast<double>(operands_.take_constant("div").value_or(1));
    const std::optional<Part> part = take_part(operands_, "dst_sel");
    const StringRef rest = operands_.take("dst_unused").value_or(Modifier{}).word;
    if (part && rest == "UNUSED_SEXT") refuse("'UNUSED_SEXT' is not supported");
    write_part(operands_[0], adjusted(result, factor), part ? part : half, rest != "UNUSED_PAD");
  }

  const Line& line_;
  Operands& operands_;
  Bits& bits_;
  Registers& registers_;
  std::string name_;
  bool clamps_;
  unsigned high_halves_;  ///< A bit for each source, and then one for the destination.
  unsigned sources_ = 0;
  Value* is_written_ = nullptr;  ///< Null if every lane's destination is.
};

}  // namespace

void lower_operation(const Line& line) { Operation(line).lower(); }

}  // namespace shmemlab::plugin::gcn
