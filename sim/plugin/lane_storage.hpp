// Where a wave's function keeps a value between the loop over lanes that computes it and those that
// use it: in an array with an element for each lane, or in one variable if it is uniform.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <deque>

namespace shmemlab::plugin {

class LaneStorage {
 public:
  struct Array {
    llvm::Value* address = nullptr;
    llvm::Type* element = nullptr;
    unsigned first_use = 0;  ///< This and the next are moments; see advance().
    unsigned last_use = 0;
  };

  explicit LaneStorage(llvm::IRBuilder<>& builder) : builder_(builder) {}

  /// A variable that becomes a register in finish().
  llvm::AllocaInst* new_variable(llvm::Type* type);
  /// Memory that lasts as long as the call.
  llvm::AllocaInst* new_memory(std::uint64_t bytes, llvm::Align alignment);
  /// Its memory is shared with arrays that are used at other moments.
  Array& new_array(llvm::Type* element);
  /// Has the original's lanes kept in an array of the caller's.
  Array& adopt(const llvm::Value* original, llvm::Type* element, llvm::Value* address);

  /// The builder has just computed the original for `lane`, or for the wave if that is null. It is
  /// stored only if a later part of the code asks for it.
  void define(const llvm::Value& original, llvm::Value* value, llvm::Value* lane);
  llvm::Value* uniform_value(const llvm::Value& original);
  /// If the original is not defined, the caller fills the array.
  Array& array_of(const llvm::Value& original);
  /// Says that the array is in use at this moment.
  llvm::Value* use(Array& array) const;
  llvm::Value* load(Array& array, llvm::Value* lane);
  void store(Array& array, llvm::Value* lane, llvm::Value* value);

  /// The code from here on runs after all so far, but for loops.
  unsigned advance() { return ++now_; }
  /// The code from here on is skipped by `guard` if it has no active lane. Null for the entry.
  void begin_region(llvm::Instruction* guard) { guard_ = guard; }
  /// The code since that moment may run again. Inner loops are noted before outer ones.
  void note_loop(unsigned since) { loops_.emplace_back(since, now_); }
  void finish();

 private:
  struct Definition {
    llvm::Value* value = nullptr;
    llvm::Value* lane = nullptr;
    llvm::BasicBlock* block = nullptr;
    llvm::Instruction* after = nullptr;  ///< Null at the block's start.
    llvm::Instruction* guard = nullptr;
    unsigned moment = 0;
  };

  void go_to(const Definition& definition);
  void share_arrays();

  llvm::IRBuilder<>& builder_;
  llvm::DenseMap<const llvm::Value*, Definition> definitions_;
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> uniform_variables_;
  llvm::DenseMap<const llvm::Value*, Array*> arrays_of_;
  std::deque<Array> arrays_;
  llvm::SmallVector<llvm::AllocaInst*> variables_;
  llvm::SmallVector<std::pair<unsigned, unsigned>> loops_;
  llvm::Instruction* guard_ = nullptr;
  unsigned now_ = 0;
};

}  // namespace shmemlab::plugin
