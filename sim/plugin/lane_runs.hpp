// Loops over a wave's active lanes by runs: neighbours in one row of their block, in which certain
// values are linear. So a loop over one run has plain strided addresses, and LLVM can vectorise it.
#pragma once

#include "sim/plugin/lane_view.hpp"

namespace shmemlab::plugin {

class LaneRun {
 public:
  /// Emits the loop, and calls `body` to emit what is done for each run. Each of `linear` has a
  /// stride, which then holds throughout the run.
  static void for_each(const WaveContext& wave, llvm::ArrayRef<llvm::Value*> linear,
                       llvm::function_ref<void(LaneRun&)> body);

  /// Of the lane that is `distance` after the first, an i64.
  LaneView view_at(llvm::Value* distance);
  /// The run's lanes as a mask.
  [[nodiscard]] llvm::Value* mask() const;

  LaneView first;
  llvm::Value* later_lanes = nullptr;  ///< How many follow the first.

 private:
  LaneRun(const WaveContext& wave, llvm::Value* left, llvm::Value* first_lane);

  [[nodiscard]] llvm::Value* lanes_after() const;
  void shorten_until_linear(llvm::Value* most_later, llvm::ArrayRef<llvm::Value*> linear);
  llvm::Value* is_unbroken(llvm::Instruction& operation, LaneView& last);

  const WaveContext& wave_;
  llvm::Value* left_;  ///< The lanes of this run and the later ones.
  std::array<llvm::Value*, 3> index_{};
  bool uses_index_ = false;
};

}  // namespace shmemlab::plugin
