// Finds the branches by which a thread leaves before a barrier. `if (a) return; barrier();` and `if
// (!a) barrier();` have the same control-flow graph, and only the second is misuse. They are told
// apart by clang's block names and layout, which follow the source.

#include <llvm/ADT/SetVector.h>
#include <algorithm>

#include "sim/plugin/convergence.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using Blocks = SmallSetVector<const BasicBlock*, 16>;

bool is_a(const BasicBlock* block, StringRef kind) { return block->getName().starts_with(kind); }

/// The blocks that can be reached from `start` without entering one of `stops`.
Blocks reached_from(const BasicBlock* start, const Blocks& stops) {
  Blocks reached;
  reached.insert(start);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const BasicBlock* next : successors(reached[i])) {
      if (!stops.contains(next)) reached.insert(next);
    }
  }
  return reached;
}

class Arms {
 public:
  Arms(const DominatorTree& tree, const SyncAnalysis& syncs) : tree_(tree), syncs_(syncs) {}

  /// Whether the block begins an arm that never gets to the statement after its own.
  [[nodiscard]] bool leaves(const BasicBlock* arm) const {
    if (is_a(arm, "sw.bb") || is_a(arm, "sw.default"))
      return none_of(after(arm), [](const BasicBlock* block) { return is_a(block, "sw.epilog"); });
    if (!is_a(arm, "if.then") && !is_a(arm, "if.else")) return false;
    for (const BasicBlock* condition : predecessors(arm)) {
      for (const BasicBlock* other : successors(condition)) {
        if (other == arm) continue;
        if (is_a(other, "if.end")) return !after(arm).contains(other);
        if (is_a(other, "if.then") || is_a(other, "if.else")) return one_of_two_leaves(arm, other);
      }
    }
    return false;
  }

  /// Whether threads that do not take the arm may synchronise before they get to where it jumps.
  [[nodiscard]] bool skips_a_sync(const BasicBlock* arm) const {
    Blocks stops;
    stops.insert(arm);
    for (const BasicBlock* block : after(arm)) {
      if (!tree_.dominates(arm, block)) continue;
      for (const BasicBlock* target : successors(block)) {
        // Every way out of a scope shares the block that runs its destructors.
        if (!is_a(target, "cleanup")) stops.insert(target);
      }
    }
    return any_of(reached_from(condition_of(arm), stops), [&](const BasicBlock* block) {
      return any_of(*block,
                    [&](const Instruction& i) { return syncs_.of(i) != SyncsWith::no_lanes; });
    });
  }

 private:
  [[nodiscard]] const BasicBlock* condition_of(const BasicBlock* arm) const {
    return tree_.getNode(arm)->getIDom()->getBlock();
  }

  /// The blocks that may run before the arm's condition does again.
  [[nodiscard]] Blocks after(const BasicBlock* arm) const {
    Blocks stops;
    stops.insert(condition_of(arm));
    return reached_from(arm, stops);
  }

  /// Whether `arm` alone leads to an `if.end` that lies at or below `start`.
  [[nodiscard]] bool owns_an_end(const BasicBlock* arm, const BasicBlock* start) const {
    return std::any_of(start->getIterator(), start->getParent()->end(), [&](const BasicBlock& end) {
      return is_a(&end, "if.end") && tree_.dominates(arm, &end);
    });
  }

  [[nodiscard]] bool join(const BasicBlock* one, const BasicBlock* other) const {
    return any_of(after(one), [&](const BasicBlock* end) {
      const auto is_led_to_by = [&](const BasicBlock* arm) {
        return any_of(predecessors(end),
                      [&](const BasicBlock* from) { return tree_.dominates(arm, from); });
      };
      return is_a(end, "if.end") && pred_size(end) == 2 && is_led_to_by(one) && is_led_to_by(other);
    });
  }

  [[nodiscard]] bool one_of_two_leaves(const BasicBlock* arm, const BasicBlock* other) const {
    // In a function's last statement, a `return` and an empty arm look alike.
    if (join(arm, other)) return arm->sizeWithoutDebug() == 1;
    if (is_a(arm, "if.then")) return !owns_an_end(arm, other);
    return owns_an_end(other, arm) || !owns_an_end(arm, arm);
  }

  const DominatorTree& tree_;
  const SyncAnalysis& syncs_;
};

}  // namespace

SmallVector<BasicBlock*> early_exits(Function& function, const DominatorTree& tree,
                                     const SyncAnalysis& syncs) {
  const Arms arms(tree, syncs);
  SmallVector<BasicBlock*> exits;
  for (BasicBlock& block : function) {
    if (tree.isReachableFromEntry(&block) && arms.leaves(&block) && arms.skips_a_sync(&block))
      exits.push_back(&block);
  }
  return exits;
}

}  // namespace shmemlab::plugin
