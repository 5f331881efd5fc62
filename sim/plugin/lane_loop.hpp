// Collects steps that lanes can take one after another, and emits a loop over the active lanes for
// them when lock-step needs all lanes to have come that far.
#pragma once

#include "sim/plugin/lane_runs.hpp"
#include "sim/plugin/regions.hpp"

namespace shmemlab::plugin {

class LaneLoop {
 public:
  explicit LaneLoop(const WaveContext& wave) : wave_(wave) {}

  /// Emits the steps so far first, if their accesses could meet this one's.
  void add(const Step& step);
  /// Has each lane put its value in the array, after its steps. All read before any is written.
  void add_output(llvm::Value* original, LaneStorage::Array& array) {
    outputs_.emplace_back(original, &array);
  }
  void emit();

  /// Whether one of the collected steps gives the value, or what it is derived from.
  [[nodiscard]] bool computes(const llvm::Value& value) const {
    return wave_.lanes.depends_on(value, results_);
  }
  /// Whether the wave can take a uniform step before the collected ones.
  [[nodiscard]] bool may_follow(const Step& step) const;

  /// The mask of the active lanes in which the value is not zero. It emits the steps so far.
  llvm::Value* ballot(llvm::Value* original);
  /// Tells the race detector that the active lanes are together; see abi::CheckHooks::converge.
  void note_convergence(bool asked) const;
  /// When the function is complete, tells LLVM that the lanes of a run are independent.
  void finish() const;

 private:
  [[nodiscard]] bool fits_runs(const llvm::Instruction& instruction, bool is_conditional,
                               llvm::SetVector<llvm::Value*>& addresses) const;
  /// The address as the lane has it that is `distance` after the run's first.
  llvm::Value* address_at(LaneRun& run, llvm::Value* address, llvm::Value* distance) const;
  void probe_and_prefetch(LaneRun& run) const;
  void emit_by_runs(llvm::ArrayRef<llvm::Value*> addresses);
  void emit_by_lanes();
  void mark_lanes(const llvm::Instruction& mark, LaneRun& run, llvm::Value* silent) const;
  void emit_steps(LaneView& view, bool with_marks);
  void emit_branches(const Step& step, LaneView& view);
  void keep(const llvm::Instruction& original, llvm::Value* value, LaneView& view) const;

  const WaveContext& wave_;
  llvm::SmallVector<const Step*> steps_;
  llvm::SmallVector<std::pair<llvm::Value*, LaneStorage::Array*>> outputs_;
  llvm::DenseSet<const llvm::Value*> results_;
  Footprint footprint_;
  bool may_stop_ = false;  ///< A step may fail or end the job, and so guard what follows it.
  /// The first and the last block of each loop over a run's lanes.
  llvm::SmallVector<std::pair<llvm::BasicBlock*, llvm::BasicBlock*>> parallel_loops_;
};

}  // namespace shmemlab::plugin
