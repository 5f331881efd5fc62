// To an instruction, a value is only its bits.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>

namespace shmemlab::plugin::gcn {

/// Thrown at what has no translation. It completes "shmemlab cannot run ...: ".
struct Unsupported {
  std::string reason;
};
[[noreturn]] void refuse(const llvm::Twine& reason);

class Bits : public llvm::IRBuilder<> {
 public:
  explicit Bits(llvm::Instruction* before) : IRBuilder(before) {}

  [[nodiscard]] llvm::Module& module() const { return *GetInsertBlock()->getModule(); }
  [[nodiscard]] unsigned width_of(llvm::Type* type) const;

  /// Drops the highest bits, or adds zeros there.
  llvm::Value* as(llvm::Value* value, llvm::Type* type);
  llvm::Value* field(llvm::Value* value, unsigned first_bit, llvm::Type* type);
  /// `whole` with `part` in the place of some of its bits.
  llvm::Value* with_field(llvm::Value* whole, unsigned first_bit, llvm::Value* part);

  /// A new local variable that holds the value.
  llvm::Value* variable_with(llvm::Value* value);
};

}  // namespace shmemlab::plugin::gcn
