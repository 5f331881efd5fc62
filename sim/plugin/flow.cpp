#include "sim/plugin/flow.hpp"
#include <algorithm>

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>

namespace shmemlab::plugin {
namespace {

using namespace llvm;

void add_loads(const Value& pointer, SmallSetVector<const Value*, 16>& values) {
  for (const User* user : pointer.users()) {
    if (isa<LoadInst>(user)) values.insert(user);
    if (isa<GetElementPtrInst>(user)) add_loads(*user, values);
  }
}

/// Whether the variable is stepped on each iteration, as by `i++`.
bool is_stepped(const Value* variable, const Loop& loop, const DominatorTree& tree) {
  using namespace PatternMatch;
  const BasicBlock* latch = loop.getLoopLatch();
  return latch != nullptr && any_of(variable->users(), [&](const User* user) {
           const auto* store = dyn_cast<StoreInst>(user);
           return store != nullptr && loop.contains(store) &&
                  tree.dominates(store->getParent(), latch) &&
                  match(store->getValueOperand(), m_Add(m_Load(m_Specific(variable)), m_Value()));
         });
}

/// A `for` loop over an index, as clang writes it.
bool counts_its_trips(const Loop& loop, const DominatorTree& tree) {
  const BasicBlock* header = loop.getHeader();
  return loop.isLoopExiting(header) && any_of(*header, [&](const Instruction& instruction) {
           const auto* load = dyn_cast<LoadInst>(&instruction);
           return load != nullptr && isa<AllocaInst>(load->getPointerOperand()) &&
                  is_stepped(load->getPointerOperand(), loop, tree);
         });
}

/// A branch that does not merely end the program when a check fails.
bool steers(const User* user) {
  return isa<BranchInst, SwitchInst>(user) &&
         none_of(successors(cast<Instruction>(user)),
                 [](const BasicBlock* arm) { return isa<UnreachableInst>(arm->getTerminator()); });
}

}  // namespace

bool flows_to(const Value& value, function_ref<bool(const Use&)> wanted) {
  constexpr std::size_t most_values = 512;
  SmallSetVector<const Value*, 16> values;
  values.insert(&value);
  for (std::size_t next = 0; next < std::min(values.size(), most_values); ++next) {
    for (const Use& use : values[next]->uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      const auto* store = dyn_cast<StoreInst>(user);
      const Value* local = store != nullptr && use.getOperandNo() == 0
                               ? getUnderlyingObject(store->getPointerOperand())
                               : nullptr;
      if (isa_and_nonnull<AllocaInst>(local)) {
        add_loads(*local, values);
      } else if (wanted(use)) {
        return true;
      } else if (!isa<LoadInst>(user) && !is_compare_and_swap(*user)) {
        values.insert(user);
      }
    }
  }
  return false;
}

bool is_compare_and_swap(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr ? call->getCalledOperand()->getName().contains("atomicCAS")
                         : isa<AtomicCmpXchgInst>(instruction);
}

bool is_guess(const LoadInst& load) {
  return flows_to(load, [](const Use& use) {
    return use.getOperandNo() == 1 && is_compare_and_swap(*cast<Instruction>(use.getUser()));
  });
}

const PollFinder::Loops& PollFinder::loops_of(Function& function) {
  std::unique_ptr<Loops>& loops = loops_[&function];
  if (!loops) loops = std::make_unique<Loops>(function);
  return *loops;
}

bool PollFinder::is_in_open_loop(Instruction& instruction) {
  const Loops& loops = loops_of(*instruction.getFunction());
  const auto leaves = [&](const Loop& loop) {
    return flows_to(instruction, [&](const Use& use) {
      const BasicBlock* block = cast<Instruction>(use.getUser())->getParent();
      return steers(use.getUser()) && loop.contains(block) && loop.isLoopExiting(block);
    });
  };
  for (const Loop* loop = loops.all.getLoopFor(instruction.getParent()); loop != nullptr;
       loop = loop->getParentLoop()) {
    if (!counts_its_trips(*loop, loops.tree) || leaves(*loop)) return true;
  }
  return may_be_repeated(*instruction.getFunction());
}

bool PollFinder::may_be_repeated(Function& function) {
  if (const auto [known, is_new] = repeated_.try_emplace(&function, true); !is_new)
    return known->second;
  const bool is_for_other_files = function.use_empty() && function.getName() != "main";
  const bool repeated = is_for_other_files || any_of(function.uses(), [&](const Use& use) {
                          auto* call = dyn_cast<CallBase>(use.getUser());
                          return call != nullptr && call->isCallee(&use) && is_in_open_loop(*call);
                        });
  return repeated_[&function] = repeated;
}

bool PollFinder::may_poll(LoadInst& load) {
  const auto may_steer = [](const Use& use) {
    return steers(use.getUser()) || isa<ReturnInst, StoreInst>(use.getUser());
  };
  return flows_to(load, may_steer) && is_in_open_loop(load);
}

}  // namespace shmemlab::plugin
