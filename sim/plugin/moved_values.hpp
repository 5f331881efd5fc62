// Finds the values that may hold unwritten bits on their way from a load to a store or a use; see
// sim/abi/unwritten.hpp. It works on simplified code, where an instruction may have been moved out
// of the branch that needs it.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/plugin/flow.hpp"

namespace shmemlab::plugin {

/// Null for a type whose values are not followed. An unwritten pointer is null, and so faults.
llvm::Type* shadow_type_of(llvm::Type* type);

/// The lane whose word of a shuffle's buffer the pointer is to. Null for other memory.
llvm::Value* shuffled_lane_of(llvm::Value* pointer);

class MovedValues {
 public:
  /// It gives abi::moves_value to the marks of the loads that it follows.
  MovedValues(llvm::ArrayRef<llvm::Function*> functions, ValueFlow& flow);

  [[nodiscard]] bool has_any(const llvm::Function& function) const {
    return functions_with_any_.contains(&function);
  }
  /// Whether it needs a shadow. For a private variable, that is for its contents.
  [[nodiscard]] bool is_followed(const llvm::Value* value) const {
    return followed_.contains(const_cast<llvm::Value*>(value));
  }
  /// Whether this load, copy to a local variable, or call with a structure by value, asks the
  /// emulator what is unwritten.
  [[nodiscard]] bool is_source(const llvm::Instruction& read) const {
    return sources_.contains(&read);
  }
  /// Whether the program computes with the operand here. Its result is then not followed for it.
  [[nodiscard]] bool is_used(const llvm::Use& use) const { return used_.contains(&use); }
  /// Whether the operand's shadow goes to the result, the callee, the caller or memory.
  [[nodiscard]] bool is_moved(const llvm::Use& use) const { return moved_.contains(&use); }
  [[nodiscard]] bool shuffles_any(const llvm::Function& function) const {
    return shuffling_.contains(&function);
  }
  /// What both sides of a call know its callee by.
  [[nodiscard]] llvm::Value* tag_of(llvm::Value* callee) const;

 private:
  void find_sources(llvm::Function& function);
  void find_ends_of_calls(llvm::Function& function);
  void follow(llvm::Value* value);
  void follow_users(llvm::Value& value);
  void follow_variable(llvm::Value& pointer);
  void follow_store(llvm::StoreInst& store);
  void follow_move(llvm::Use& use);
  [[nodiscard]] bool computes_with(const llvm::Use& use) const;
  [[nodiscard]] bool is_of_system(const llvm::Function& callee) const;

  ValueFlow& flow_;
  llvm::TargetLibraryInfoImpl library_;
  llvm::DenseSet<const llvm::Function*> functions_;
  /// Those that only the direct calls of this module reach.
  llvm::DenseSet<const llvm::Function*> closed_;
  llvm::DenseSet<const llvm::Function*> functions_with_any_;
  llvm::DenseSet<const llvm::Function*> shuffling_;
  llvm::SetVector<llvm::Value*> followed_;
  llvm::DenseSet<const llvm::Instruction*> sources_;
  llvm::DenseSet<const llvm::Use*> used_;
  llvm::DenseSet<const llvm::Use*> moved_;
};

}  // namespace shmemlab::plugin
