// Replaces the marks of a host loop's accesses with one mark before the loop for each of them, if
// their addresses advance evenly and nothing in the loop can synchronise. The loop then runs at its
// own speed, and can be vectorised.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/llvm_versions.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

bool writes(const CallBase& mark) { return (flags_of(mark) & sim::abi::writes_bytes) != 0; }

bool may_synchronize(const Instruction& instruction) {
  if (instruction.isAtomic() || instruction.isVolatile()) return true;
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || is_mark(*call) || is_loop_mark(*call) || isa<IntrinsicInst>(call))
    return false;
  return !call->willReturn() || !call->onlyWritesMemory();
}

class LoopMarker {
 public:
  LoopMarker(Loop& loop, ScalarEvolution& evolution, DominatorTree& tree, LoopInfo& loops)
      : loop_(loop),
        evolution_(evolution),
        tree_(tree),
        loops_(loops),
        expander_(expander_for(evolution, "marks")) {}

  bool run() {
    const SCEV* repeats = evolution_.getBackedgeTakenCount(&loop_);
    if (loop_.getLoopLatch() == nullptr || loop_.getExitingBlock() != loop_.getLoopLatch() ||
        isa<SCEVCouldNotCompute>(repeats) || !expander_.isSafeToExpand(repeats) || !collect())
      return false;
    if (loop_.getLoopPreheader() == nullptr &&
        InsertPreheaderForLoop(&loop_, &tree_, &loops_, nullptr, false) == nullptr)
      return false;
    // Memory must be written before it is used, so a read goes after the writes, unless it is ahead
    // of one.
    SmallVector<Sweep> ordered;
    for (const Turn turn : {Turn::early_read, Turn::copied_read, Turn::write, Turn::late_read}) {
      for (const Sweep& sweep : sweeps_) {
        if (turn_of(sweep) == turn) ordered.push_back(sweep);
      }
    }
    for (const Sweep& sweep : ordered) hoist(sweep, repeats);
    return true;
  }

 private:
  struct Sweep {
    CallBase* mark;
    const SCEV* start;
    const SCEV* stride;
  };
  enum class Turn : std::uint8_t { early_read, copied_read, write, late_read };

  bool collect() {
    bool keeps_a_write = false;
    unsigned stores = 0;
    SmallVector<std::array<const Instruction*, 2>> copies;
    SmallVector<const Instruction*> moves;
    for (BasicBlock* block : loop_.blocks()) {
      for (Instruction& instruction : *block) {
        if (may_synchronize(instruction)) return false;
        if (!is_mark(instruction) && !is_loop_mark(instruction)) continue;
        auto& mark = cast<CallBase>(instruction);
        const std::optional<Sweep> sweep = sweep_of(mark);
        if (sweep) sweeps_.push_back(*sweep);
        if (!sweep && loops_.getLoopFor(block) == &loop_)
          mark.setMetadata(scattered_metadata, MDNode::get(mark.getContext(), {}));
        keeps_a_write = keeps_a_write || (!sweep && writes(mark));
        stores += static_cast<unsigned>(writes(mark));
        if (is_copy_mark(mark)) copies.push_back({&mark, mark_after(mark)});
      }
    }
    // A copy's two marks move together, and only if no other store could come between its turns.
    for (const auto& ends : copies) {
      const auto is_end = [&](const Sweep& sweep) { return is_contained(ends, sweep.mark); };
      if (stores == 1 && count_if(sweeps_, is_end) == 2) continue;
      erase_if(sweeps_, is_end);
      keeps_a_write = true;
      moves.push_back(ends.front());
    }
    keeps_a_write = keep_writes_over(moves) || keeps_a_write;
    if (keeps_a_write)
      erase_if(sweeps_, [](const Sweep& sweep) {
        return (flags_of(*sweep.mark) & sim::abi::uses_value) != 0;
      });
    return !sweeps_.empty();
  }

  /// A value that is moved on, as in a swap, is looked up in its own turn. Until then its place
  /// must not count as written. `moves` are the copies that stay in the loop. Returns whether it
  /// keeps any.
  bool keep_writes_over(SmallVector<const Instruction*> moves) {
    for (const Sweep& sweep : sweeps_) {
      if (flags_of(*sweep.mark) == 0) moves.push_back(sweep.mark);
    }
    const std::size_t hoisted = sweeps_.size();
    erase_if(sweeps_, [&](const Sweep& sweep) {
      return writes(*sweep.mark) && !sweep.stride->isZero() &&
             any_of(moves, [&](const Instruction* read) {
               return read->getOperand(Mark::address) == sweep.mark->getOperand(Mark::address);
             });
    });
    return sweeps_.size() != hoisted;
  }

  std::optional<Sweep> sweep_of(CallBase& mark) {
    constexpr unsigned plain =
        sim::abi::writes_bytes | sim::abi::uses_value | sim::abi::copies_value;
    const auto* bytes = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::bytes));
    if (!is_mark(mark) || bytes == nullptr || bytes->getZExtValue() > UINT16_MAX ||
        (flags_of(mark) & ~plain) != 0 || loops_.getLoopFor(mark.getParent()) != &loop_ ||
        !tree_.dominates(mark.getParent(), loop_.getLoopLatch()) ||
        is_private(mark.getArgOperand(Mark::address)))
      return std::nullopt;
    const SCEV* address = evolution_.getSCEV(mark.getArgOperand(Mark::address));
    Sweep sweep{&mark, address, evolution_.getZero(bytes->getType())};
    if (const auto* linear = dyn_cast<SCEVAddRecExpr>(address);
        linear != nullptr && linear->getLoop() == &loop_ && linear->isAffine())
      sweep = {&mark, linear->getStart(), linear->getStepRecurrence(evolution_)};
    const auto is_known = [&](const SCEV* part) {
      return evolution_.isLoopInvariant(part, &loop_) && expander_.isSafeToExpand(part);
    };
    return is_known(sweep.start) && is_known(sweep.stride) ? std::optional(sweep) : std::nullopt;
  }

  [[nodiscard]] Turn turn_of(const Sweep& sweep) const {
    if (writes(*sweep.mark)) return Turn::write;
    if (is_copy_mark(*sweep.mark)) return Turn::copied_read;
    bool is_ahead_of_one = false;
    for (const Sweep& write : sweeps_) {
      const auto* lead =
          writes(*write.mark) && write.stride == sweep.stride
              ? dyn_cast<SCEVConstant>(evolution_.getMinusSCEV(sweep.start, write.start))
              : nullptr;
      if (lead == nullptr) continue;
      const bool is_ahead = lead->isZero() ? tree_.dominates(sweep.mark, write.mark)
                                           : evolution_.isKnownPositive(sweep.stride) &&
                                                 lead->getAPInt().isStrictlyPositive();
      if (!is_ahead) return Turn::late_read;
      is_ahead_of_one = true;
    }
    return is_ahead_of_one ? Turn::early_read : Turn::late_read;
  }

  void hoist(const Sweep& sweep, const SCEV* repeats) {
    Instruction* before = loop_.getLoopPreheader()->getTerminator();
    IRBuilder<> builder(before);
    Type* word = builder.getInt64Ty();
    CallBase& mark = *sweep.mark;
    Value* first = expander_.expandCodeFor(sweep.start, builder.getPtrTy(), before);
    Value* base = base_of(mark.getArgOperand(Mark::address));
    Value* count = builder.CreateAdd(
        expander_.expandCodeFor(evolution_.getTruncateOrZeroExtend(repeats, word), word, before),
        builder.getInt64(1));
    mark_loop(builder, mark,
              {first, mark.getArgOperand(Mark::bytes), mark.getArgOperand(Mark::flags),
               loop_.isLoopInvariant(base) ? base : base_of(first),
               expander_.expandCodeFor(sweep.stride, word, before), count});
    mark.eraseFromParent();
  }

  Loop& loop_;
  ScalarEvolution& evolution_;
  DominatorTree& tree_;
  LoopInfo& loops_;
  SCEVExpander expander_;
  SmallVector<Sweep> sweeps_;
};

}  // namespace

bool hoist_marks(Function& function, FunctionAnalysisManager& analyses) {
  if (!hooks_accesses() || is_device_code(function)) return false;
  LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  pair_copies(function);
  bool changed = false;
  const auto outer_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outer_first)) {
    changed = LoopMarker(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function),
                         analyses.getResult<DominatorTreeAnalysis>(function), loops)
                  .run() ||
              changed;
  }
  return changed;
}

}  // namespace shmemlab::plugin
