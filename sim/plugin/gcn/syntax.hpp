// One line of AMD's assembly.
#pragma once

#include <llvm/ADT/StringMap.h>

#include "sim/plugin/gcn/registers.hpp"

namespace shmemlab::plugin::gcn {

/// `glc`, `offset:16`, `op_sel:[0,1]` or `scope:SCOPE_SYS`.
struct Modifier {
  llvm::SmallVector<llvm::Value*, 4> numbers;
  llvm::StringRef word;
};

/// What follows a mnemonic.
class Operands {
 public:
  /// Numbers may be expressions, also of the statement's operands.
  Operands(llvm::StringRef text, Bits& bits, Registers& registers);

  /// Refuses any other number of operands.
  void expect(std::size_t count) const;
  [[nodiscard]] std::size_t size() const { return list_.size(); }
  [[nodiscard]] const Operand& operator[](std::size_t index) const { return list_[index]; }

  // A modifier counts as understood once it is taken.
  std::optional<Modifier> take(llvm::StringRef name);
  /// Zero if it is absent.
  llvm::Value* take_number(llvm::StringRef name);
  std::optional<std::uint64_t> take_constant(llvm::StringRef name);
  /// Bit `i` is the list's element `i`. Those that it leaves out are as in `absent`.
  unsigned take_bits(llvm::StringRef name, unsigned absent = 0);
  void refuse_other_modifiers() const;

 private:
  Bits& bits_;
  llvm::SmallVector<Operand> list_;
  llvm::StringMap<Modifier> modifiers_;
};

std::uint64_t constant_of(const llvm::Value* number);

}  // namespace shmemlab::plugin::gcn
