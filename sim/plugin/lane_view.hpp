// The values that one lane has at a point in a wave's function.
#pragma once

#include <array>

#include "sim/plugin/lane_analysis.hpp"
#include "sim/plugin/lane_frames.hpp"

namespace shmemlab::plugin {

/// What the parts that emit one wave's function share.
struct WaveContext {
  llvm::IRBuilder<>& builder;
  const LaneEffects& effects;
  const LaneAnalysis& lanes;
  LaneStorage& storage;
  const LaneFrames& frames;
  llvm::Value* active = nullptr;  ///< The mask of the present region, which is never zero.

  [[nodiscard]] llvm::BasicBlock* new_block() const {
    return llvm::BasicBlock::Create(builder.getContext(), "",
                                    builder.GetInsertBlock()->getParent());
  }
  /// The lowest lane of a mask that is not zero.
  [[nodiscard]] llvm::Value* first_of(llvm::Value* mask) const {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, mask, builder.getTrue());
  }
};

class LaneView {
 public:
  /// `lane` is an i64.
  LaneView(const WaveContext& wave, llvm::Value* lane) : wave_(wave), lane_(lane) {}

  /// The lane's value of something in the scalar function. What that takes is inserted now, so the
  /// builder must be at a place that all later uses of this view follow.
  llvm::Value* operator[](llvm::Value* original);
  void set(const llvm::Value* original, llvm::Value* value) { known_[original] = value; }
  /// Inserts a copy of the instruction that works on the lane's values.
  llvm::Instruction* copy(const llvm::Instruction& original);

  [[nodiscard]] llvm::Value* lane() const { return lane_; }
  /// `threadIdx`, for a caller that can tell it more cheaply than a load would.
  void set_index(const std::array<llvm::Value*, 3>& index, bool& is_used) {
    index_ = index;
    index_is_used_ = &is_used;
  }

 private:
  llvm::Value* find(llvm::Value& original);

  const WaveContext& wave_;
  llvm::Value* lane_;
  std::array<llvm::Value*, 3> index_{};
  bool* index_is_used_ = nullptr;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> known_;
};

}  // namespace shmemlab::plugin
