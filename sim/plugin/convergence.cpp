// The emulator runs a wave's lanes one after another, but kernels rely on lock-step. So the lanes
// reconverge wherever that could matter: before one of them publishes something, and after a branch
// in which some of them may have waited.

#include "sim/plugin/convergence.hpp"
#include <utility>

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

const Function* callee_of(const CallBase& call) {
  return dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
}

bool is_local(const Value* pointer) { return isa<AllocaInst>(getUnderlyingObject(pointer)); }

bool has_any(StringRef name, std::initializer_list<const char*> parts) {
  return any_of(parts, [&](const char* part) { return name.contains(part); });
}

bool is_rocshmem_query(const Function& function) {
  return has_any(function.getName(), {"_my_pe", "_n_pes", "shmem_ptr", "_translate_pe"});
}

/// Whether a declared function is the program's own, and so may do anything.
bool is_in_another_file(const Function& function) {
  const StringRef name = function.getName();
  if (name.ends_with(device_suffix)) return true;
  static const TargetLibraryInfoImpl c_library;
  LibFunc known{};
  return !function.isIntrinsic() && !name.starts_with("_") && !name.starts_with("shmemlab_") &&
         !c_library.getLibFunc(name, known);
}

/// Whether what the other lanes did earlier must have happened by now.
bool publishes(const Instruction& instruction) {
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    return (store->isVolatile() || isReleaseOrStronger(store->getOrdering())) &&
           !is_local(store->getPointerOperand());
  }
  if (const auto* fence = dyn_cast<FenceInst>(&instruction))
    return isReleaseOrStronger(fence->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return isReleaseOrStronger(update->getOrdering());
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return isReleaseOrStronger(swap->getSuccessOrdering());
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? callee_of(*call) : nullptr;
  return callee != nullptr && is_rocshmem_function(*callee) && !is_rocshmem_query(*callee) &&
         !has_any(callee->getName(), {"_wg", "_wave"});
}

void reconverge_before_publishing(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!publishes(instruction)) continue;
    call_before(instruction, sim::abi::lock_step_symbol);
    // Lanes exchange values through volatile memory: all store, and then all load.
    if (instruction.isVolatile())
      call_before(*instruction.getNextNode(), sim::abi::lock_step_symbol);
  }
}

/// A failed `assert` would count as a way out of every branch around it. Its call never returns, so
/// its block can safely branch back to the other arm.
void rejoin_dead_ends(Function& function) {
  for (BasicBlock& block : function) {
    const BasicBlock* before = block.getSinglePredecessor();
    const auto* branch =
        before != nullptr ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
    if (!isa<UnreachableInst>(block.getTerminator()) || branch == nullptr ||
        !branch->isConditional())
      continue;
    const auto* last_call = dyn_cast_or_null<CallInst>(block.getTerminator()->getPrevNode());
    BasicBlock* other = branch->getSuccessor(branch->getSuccessor(0) == &block ? 1 : 0);
    if (last_call == nullptr || !last_call->doesNotReturn() || isa<PHINode>(other->front()))
      continue;
    block.getTerminator()->eraseFromParent();
    BranchInst::Create(other, &block);
  }
}

bool only_returns(const BasicBlock* block) {
  SmallPtrSet<const BasicBlock*, 4> seen;
  for (; block != nullptr && block->sizeWithoutDebug() == 1 && seen.insert(block).second;
       block = block->getSingleSuccessor()) {
    if (isa<ReturnInst>(block->getTerminator())) return true;
  }
  return false;
}

class Reconvergence {
 public:
  explicit Reconvergence(Function& function)
      : tree_(function), post_tree_(function), loops_(tree_) {}

  [[nodiscard]] const Loop* loop_of(const BasicBlock& block) const {
    return loops_.getLoopFor(&block);
  }

  /// Adds the places where the branches and loops around `block` end.
  void add_around(const BasicBlock& block) {
    for (const DomTreeNode* node = tree_.getNode(&block); node != nullptr; node = node->getIDom()) {
      if (node->getBlock()->getTerminator()->getNumSuccessors() < 2 || node->getBlock() == &block)
        continue;
      BasicBlock* end = after(node->getBlock());
      if (end != nullptr && !tree_.dominates(end, &block)) places.insert(end);
    }
    for (const Loop* loop = loop_of(block); loop != nullptr; loop = loop->getParentLoop())
      add_after(*loop);
  }

  void add_after(const Loop& loop) {
    BasicBlock* end = after(loop.getHeader());
    while (end != nullptr && loop.contains(end)) end = after(end);
    if (end != nullptr) places.insert(end);
  }

  SetVector<BasicBlock*> places;

 private:
  BasicBlock* after(const BasicBlock* block) const {
    const DomTreeNode* node = post_tree_.getNode(block);
    return node != nullptr && node->getIDom() != nullptr ? node->getIDom()->getBlock() : nullptr;
  }

  DominatorTree tree_;
  PostDominatorTree post_tree_;
  LoopInfo loops_;
};

void reconverge_after_divergence(Function& function, const SyncAnalysis& syncs, bool is_kernel) {
  Reconvergence reconvergence(function);
  for (const BasicBlock& block : function) {
    const Loop* loop = reconvergence.loop_of(block);
    if (any_of(block,
               [&](const Instruction& i) { return syncs.of(i) == SyncsWith::active_lanes; })) {
      reconvergence.add_around(block);
    } else if (loop != nullptr &&
               any_of(block, [&](const Instruction& i) { return syncs.polls(i); })) {
      // The lanes reconverge after the loop. A hook inside would keep it from being a plain spin.
      reconvergence.add_around(*loop->getHeader());
    }
  }
  for (BasicBlock* place : reconvergence.places) {
    if (!is_kernel || !only_returns(place))
      call_before(*place->getFirstInsertionPt(), sim::abi::lock_step_symbol);
  }
}

}  // namespace

SyncAnalysis::SyncAnalysis(Module& device) {
  DenseSet<const BasicBlock*> in_loops;
  for (Function& function : device) {
    if (function.isDeclaration()) continue;
    const DominatorTree tree(function);
    const LoopInfo loops(tree);
    for (const Loop* loop : loops) in_loops.insert(loop->block_begin(), loop->block_end());
  }
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Function& function : device) {
      for (const Instruction& instruction : instructions(function)) {
        const bool reads = polls(instruction);
        const SyncsWith level = reads && in_loops.contains(instruction.getParent())
                                    ? SyncsWith::active_lanes
                                    : of(instruction);
        if (reads) grew = polling_.insert(&function).second || grew;
        if (level <= of(function)) continue;
        syncs_[&function] = level;
        grew = true;
      }
    }
  }
}

SyncsWith SyncAnalysis::of(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->isInlineAsm()) return SyncsWith::no_lanes;
  const Function* callee = callee_of(*call);
  return callee == nullptr ? SyncsWith::active_lanes : of(*callee);
}

SyncsWith SyncAnalysis::of(const Function& function) const {
  if (!function.isDeclaration()) return syncs_.lookup(&function);
  const StringRef name = function.getName();
  if (name.starts_with("shmemlab_gpu_wave_") || name == StringRef(sim::abi::lock_step_symbol) ||
      is_in_another_file(function))
    return SyncsWith::active_lanes;
  const bool is_barrier = name.starts_with("shmemlab_gpu_") && name.ends_with("barrier");
  const bool is_library = (is_rocshmem_function(function) && !is_rocshmem_query(function)) ||
                          name.starts_with("_ZN8shmemlab");
  return is_barrier || is_library ? SyncsWith::all_lanes : SyncsWith::no_lanes;
}

bool SyncAnalysis::polls(const Instruction& instruction) const {
  if (instruction.use_empty()) return false;
  if (const auto* load = dyn_cast<LoadInst>(&instruction))
    return !load->isSimple() && !is_local(load->getPointerOperand());
  if (const auto* call = dyn_cast<CallBase>(&instruction))
    return polling_.contains(callee_of(*call));
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

void track_convergence(Module& device, const SmallPtrSetImpl<Function*>& kernels) {
  for (Function& function : device) reconverge_before_publishing(function);
  const SyncAnalysis syncs(device);
  for (Function& function : device) {
    if (function.isDeclaration() || syncs.of(function) == SyncsWith::no_lanes) continue;
    rejoin_dead_ends(function);
    reconverge_after_divergence(function, syncs, kernels.contains(&function));
    record_positions(function, syncs);
  }
}

}  // namespace shmemlab::plugin
