// One function's calls of the emulator with shadows; see sim/abi/unwritten.hpp. Each is made only
// while the emulator asks for its kind.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string_view>

namespace shmemlab::plugin {

class ShadowCalls {
 public:
  ShadowCalls(llvm::Function& function, llvm::IRBuilder<>& builder)
      : function_(function), builder_(builder) {}

  /// Inserts a stand-in, which keeps the call's place until emit(), and is then replaced with the
  /// shadow that the call takes. With `bytes`, `shadow` is a pointer to one in memory.
  llvm::Instruction* add(std::string_view symbol, llvm::Value* shadow,
                         llvm::SmallVector<llvm::Value*, 2> rest, llvm::Value* bytes = nullptr);
  /// A call follows this write with its shadow.
  void note_followed(const llvm::Instruction& write) { followed_writes_.insert(&write); }
  void emit();

 private:
  struct Call {
    std::string_view symbol;
    llvm::Value* shadow;  ///< The stand-in.
    llvm::SmallVector<llvm::Value*, 2>
        rest;  ///< The arguments after the shadow's address and size.
    llvm::Value* bytes = nullptr;
    llvm::DebugLoc place;

    [[nodiscard]] bool is_load() const;
    [[nodiscard]] bool takes() const;
  };

  [[nodiscard]] bool ends_batch(const llvm::Instruction& next,
                                llvm::ArrayRef<const Call*> batch) const;
  void emit_batch(llvm::Instruction& before, llvm::ArrayRef<const Call*> batch);
  void store_shadow(llvm::Value* shadow, llvm::Value* place);
  llvm::AllocaInst* temporary(llvm::Type* type);

  llvm::Function& function_;
  llvm::IRBuilder<>& builder_;
  llvm::DenseMap<const llvm::Instruction*, Call> calls_;  ///< By their stand-ins.
  llvm::DenseSet<const llvm::Instruction*> followed_writes_;
  llvm::DenseMap<llvm::Type*, llvm::AllocaInst*> temporaries_;
};

}  // namespace shmemlab::plugin
