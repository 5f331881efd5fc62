#include "sim/plugin/gcn/syntax.hpp"

#include <llvm/ADT/StringExtras.h>

#include <array>

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;

class Parser {
 public:
  Parser(StringRef text, Bits& bits, Registers& registers)
      : rest_(text), bits_(bits), registers_(registers) {}

  /// Commas between operands are optional.
  bool has_more() {
    rest_ = rest_.ltrim(", \t");
    return !rest_.empty();
  }

  std::optional<Operand> operand() {
    const StringRef start = rest_;
    const bool is_negated = skip("-") || skip("neg(");
    const bool is_absolute = skip("|") || skip("abs(");
    std::optional<Operand> found = some_register();
    if (!found && !is_absolute) {
      rest_ = start;
      return literal();
    }
    if (!found) found = literal();
    if (!found) fail();
    found->is_negated = is_negated;
    found->is_absolute = is_absolute;
    if (is_negated || is_absolute) rest_ = rest_.ltrim("|)");
    return found;
  }

  std::pair<StringRef, Modifier> modifier() {
    const StringRef name = word();
    if (name.empty()) fail();
    Modifier found;
    if (skip("(") || skip(":[")) {
      list(found);
    } else if (skip(":")) {
      single(found);
    }
    return {name, found};
  }

 private:
  [[noreturn]] void fail() const { refuse("'" + rest_ + "' is not understood"); }

  bool skip(StringRef token) {
    StringRef after = rest_.ltrim();
    if (!after.consume_front(token)) return false;
    rest_ = after;
    return true;
  }

  StringRef word() {
    rest_ = rest_.ltrim();
    if (rest_.empty() || !isAlpha(rest_.front())) return {};
    const StringRef found = rest_.take_while([](char c) { return isAlnum(c) || c == '_'; });
    rest_ = rest_.drop_front(found.size());
    return found;
  }

  void single(Modifier& into) {
    const StringRef name = word();
    if (name.empty()) return into.numbers.push_back(expression());
    into.word = name;
  }

  void list(Modifier& into) {
    do {
      single(into);
    } while (skip(","));
    if (!skip("]") && !skip(")")) fail();
  }

  unsigned digits() {
    unsigned number = 0;
    rest_ = rest_.ltrim();
    if (rest_.consumeInteger(10, number)) fail();
    return number;
  }

  /// Clang writes `%0` as `$0`, and `%c0` as `${0:c}`.
  std::optional<unsigned> operand_number() {
    if (!skip("$")) return std::nullopt;
    if (!skip("{")) return digits();
    const unsigned number = digits();
    if (!skip(":c}") && !skip("}")) fail();
    return number;
  }

  std::optional<Operand> some_register() {
    using Kind = Operand::Kind;
    if (const std::optional<unsigned> number = operand_number())
      return Operand{.kind = Kind::numbered, .number = *number};
    const StringRef start = rest_;
    StringRef name = word();
    if (name == "off") return Operand{};
    Operand found{.kind = Kind::named};
    const bool is_high = name.consume_back("_hi");
    const bool is_half = is_high || name.consume_back("_lo");
    if (name == "vcc" || name == "exec" || name == "m0" || name == "null") {
      found.file = name;
      found.number = is_high ? 1 : 0;
      found.words = is_half || name == "m0" ? 1 : 2;
      return found;
    }
    found.file = name.rtrim("0123456789");
    if (is_contained({"v", "s", "a", "ttmp"}, found.file)) {
      if (!name.drop_front(found.file.size()).getAsInteger(10, found.number)) return found;
      constexpr unsigned most_words = 32;
      if (!skip("[")) fail();
      found.number = static_cast<unsigned>(constant_of(expression()));
      if (skip(":")) found.words += static_cast<unsigned>(constant_of(expression())) - found.number;
      if (!skip("]") || found.words == 0 || found.words > most_words) fail();
      return found;
    }
    rest_ = start;
    return std::nullopt;
  }

  std::optional<Operand> literal() {
    rest_ = rest_.ltrim();
    if (rest_.empty() || isAlpha(rest_.front())) return std::nullopt;
    const StringRef token = rest_.substr(0, rest_.find_first_of(", \t|)"));
    Operand found{.kind = Operand::Kind::real};
    if (token.find_first_of(".e") != StringRef::npos && !token.contains_insensitive("0x") &&
        to_float(token, found.real)) {
      rest_ = rest_.drop_front(token.size());
      return found;
    }
    return Operand{.kind = Operand::Kind::integer, .integer = expression()};
  }

  /// The assembler binds `|` and `&` tighter than a sum, and shifts like products.
  Value* expression(int least_precedence = 0) {
    struct Operator {
      StringLiteral token;
      int precedence;
      Instruction::BinaryOps operation;
    };
    static constexpr std::array<Operator, 8> operators{{{"+", 0, Instruction::Add},
                                                        {"-", 0, Instruction::Sub},
                                                        {"|", 1, Instruction::Or},
                                                        {"&", 1, Instruction::And},
                                                        {"*", 2, Instruction::Mul},
                                                        {"/", 2, Instruction::SDiv},
                                                        {"<<", 2, Instruction::Shl},
                                                        {">>", 2, Instruction::AShr}}};
    Value* value = primary();
    while (true) {
      const auto* next = find_if(operators, [&](const Operator& each) {
        return each.precedence >= least_precedence && skip(each.token);
      });
      if (next == operators.end()) return value;
      value = bits_.CreateBinOp(next->operation, value, expression(next->precedence + 1));
    }
  }

  Value* primary() {
    if (skip("-")) return bits_.CreateNeg(primary());
    if (skip("~")) return bits_.CreateNot(primary());
    if (skip("(")) {
      Value* inner = expression();
      if (!skip(")")) fail();
      return inner;
    }
    if (const std::optional<unsigned> number = operand_number())
      return bits_.as(registers_[*number], bits_.getInt64Ty());
    std::uint64_t number = 0;
    rest_ = rest_.ltrim();
    if (rest_.consumeInteger(0, number)) fail();
    return bits_.getInt64(number);
  }

  StringRef rest_;
  Bits& bits_;
  Registers& registers_;
};

}  // namespace

Operands::Operands(StringRef text, Bits& bits, Registers& registers) : bits_(bits) {
  for (Parser parser(text, bits, registers); parser.has_more();) {
    if (const std::optional<Operand> operand = parser.operand()) {
      list_.push_back(*operand);
    } else {
      modifiers_.insert(parser.modifier());
    }
  }
}

void Operands::expect(std::size_t count) const {
  if (size() != count) refuse("it takes " + Twine(count) + " operands, and has " + Twine(size()));
}

std::optional<Modifier> Operands::take(StringRef name) {
  const auto found = modifiers_.find(name);
  if (found == modifiers_.end()) return std::nullopt;
  Modifier taken = found->second;
  modifiers_.erase(found);
  return taken;
}

Value* Operands::take_number(StringRef name) {
  const std::optional<Modifier> taken = take(name);
  if (!taken) return bits_.getInt64(0);
  if (taken->numbers.size() != 1 || !taken->word.empty()) refuse("'" + name + "' needs a number");
  return taken->numbers.front();
}

std::optional<std::uint64_t> Operands::take_constant(StringRef name) {
  if (!modifiers_.contains(name)) return std::nullopt;
  return constant_of(take_number(name));
}

unsigned Operands::take_bits(StringRef name, unsigned absent) {
  const Modifier taken = take(name).value_or(Modifier{});
  constexpr std::size_t most = 4;
  if (taken.numbers.size() > most) refuse("'" + name + "' has too many elements");
  for (const auto [i, number] : enumerate(taken.numbers))
    absent = (absent & ~(1U << i)) | (constant_of(number) != 0 ? 1U << i : 0);
  return absent;
}

void Operands::refuse_other_modifiers() const {
  if (!modifiers_.empty()) refuse("'" + modifiers_.begin()->getKey() + "' is not supported there");
}

std::uint64_t constant_of(const Value* number) {
  const auto* constant = dyn_cast<ConstantInt>(number);
  if (constant == nullptr) refuse("it needs a constant where it has a variable");
  return constant->getZExtValue();
}

}  // namespace shmemlab::plugin::gcn
