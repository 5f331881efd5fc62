// Which device code synchronises with other threads, at a barrier or a cross-lane operation.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

enum class SyncsWith : std::uint8_t {
  no_lanes,
  all_lanes,     ///< With its whole wave or work-group, so it is under no divergent branch.
  active_lanes,  ///< With the lanes that get there, or it is not known with which.
};

class SyncAnalysis {
 public:
  explicit SyncAnalysis(llvm::Module& device);

  [[nodiscard]] SyncsWith of(const llvm::Instruction& instruction) const;
  [[nodiscard]] SyncsWith of(const llvm::Function& function) const;
  /// Whether it reads what another thread may be about to write, and uses the value.
  [[nodiscard]] bool polls(const llvm::Instruction& instruction) const;

 private:
  llvm::DenseMap<const llvm::Function*, SyncsWith> syncs_;
  llvm::DenseSet<const llvm::Function*> polling_;
};

/// The arms of `if` and `switch` statements that jump over a synchronisation, as with `return` or
/// `break`.
llvm::SmallVector<llvm::BasicBlock*> early_exits(llvm::Function& function,
                                                 const llvm::DominatorTree& tree,
                                                 const SyncAnalysis& syncs);

/// Has each thread keep an abi::Frame, and note when it leaves early.
void record_positions(llvm::Function& function, const SyncAnalysis& syncs);

}  // namespace shmemlab::plugin
