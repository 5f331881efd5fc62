// Cuts a device function into the regions that a wave runs, each with one mask of active lanes.
//
// The regions are in an order in which every branch goes forward, but for those to a loop's start,
// and the regions of a loop lie together. A wave that takes them in this order, and goes round a
// loop while any lane wants to, reconverges as early as it can. So does the code of AMD's compiler.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

#include "sim/plugin/lane_analysis.hpp"

namespace shmemlab::plugin {

/// An instruction; or else branches and loops that lanes can take one after another, since
/// lock-step cannot show in them.
struct Step {
  llvm::Instruction* instruction = nullptr;  ///< For the second kind, the branch into them.
  llvm::ArrayRef<llvm::BasicBlock*> blocks;
  llvm::BasicBlock* join = nullptr;  ///< Where they all lead. Its phis belong to the step.
  Footprint footprint;
};

struct Region {
  llvm::BasicBlock* first = nullptr;
  llvm::BasicBlock* last = nullptr;  ///< Its terminator ends the region.
  const llvm::Loop* loop = nullptr;
  std::vector<Step> steps;
};

/// Leaves only two-way branches, and loops with one entry, one latch, a block on each edge out, and
/// phis there for the values that leave.
void normalize_control_flow(llvm::Function& function);

class Regions {
 public:
  Regions(llvm::Function& function, const LaneEffects& effects, const LaneAnalysis& lanes);

  [[nodiscard]] const std::vector<Region>& in_order() const { return regions_; }

 private:
  void assign_loops(llvm::Function& function);
  void order_blocks(llvm::Function& function);
  [[nodiscard]] std::optional<Step> step_after(std::size_t start) const;
  [[nodiscard]] bool is_quicker_for_wave(const Step& step) const;

  const LaneEffects& effects_;
  const LaneAnalysis& lanes_;
  llvm::DominatorTree tree_;
  llvm::LoopInfo loops_;
  /// The loop in whose iterations each block runs, which is not always one that holds it.
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::Loop*> loop_of_;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, std::size_t> position_;
  std::vector<Region> regions_;
};

}  // namespace shmemlab::plugin
