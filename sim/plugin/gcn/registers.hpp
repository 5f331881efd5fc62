// The registers of one `asm` statement: its operands, and those that its text names.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include <map>
#include <optional>

#include "sim/plugin/gcn/bits.hpp"

namespace shmemlab::plugin::gcn {

/// An operand of an instruction.
struct Operand {
  enum class Kind : std::uint8_t { numbered, named, integer, real, off };

  Kind kind = Kind::off;
  unsigned number = 0;  ///< Of the statement's operand, or of the first named register.
  /// Named registers: `v`, `s`, `a`, or a special one, and how many words.
  llvm::StringRef file;
  unsigned words = 1;
  llvm::Value* integer = nullptr;
  double real = 0;
  bool is_negated = false;
  bool is_absolute = false;
};

class Registers {
 public:
  Registers(Bits& bits, llvm::CallBase& statement);

  /// Leaves out negation and the absolute value.
  llvm::Value* read(const Operand& operand, llvm::Type* type);
  /// As read(), but gives zero for a register that has no value yet.
  llvm::Value* old_value(const Operand& operand, llvm::Type* type);
  void write(const Operand& operand, llvm::Value* value);
  /// The value of the statement's operand, in its own type.
  llvm::Value* operator[](unsigned number);

  /// Stores the outputs that are in memory, and returns the statement's result, or null.
  llvm::Value* finish();

 private:
  struct Slot {
    llvm::Value* value = nullptr;
    llvm::Value* address = nullptr;  ///< If clang passes it in memory.
    llvm::Type* type = nullptr;
    bool is_result = false;
    bool is_constant = false;
    bool is_output_in_memory = false;
    bool is_written = false;
    std::optional<unsigned> same_as;  ///< The output to which an input is tied.
  };
  Slot& slot(unsigned number);
  llvm::Value* literal(const Operand& operand, llvm::Type* type);

  Bits& bits_;
  llvm::Type* result_type_;
  llvm::SmallVector<Slot> slots_;
  std::map<std::pair<llvm::StringRef, unsigned>, llvm::Value*> words_;
};

}  // namespace shmemlab::plugin::gcn
