// One core runs every PE, so a loop that waits must call the scheduler. There are two hooks:
//  - A loop that provably only another thread can end calls the spin hook each time round, and the
//    scheduler treats it as blocked.
//  - Any other volatile or atomic read counts down, and calls the poll hook now and then. The
//    scheduler judges from those samples whether the thread waits or works. loop_turns.cpp adds
//    what the loops around the read know of that.

#include "sim/plugin/polling.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <optional>

#include <llvm/IR/Dominators.h>
#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_effects.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/library_hooks.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::PollSite;

bool asks_for_rank(StringRef name) {
  return name.contains("shmem_") && (name.contains("_my_pe") || name.contains("_n_pes"));
}

/// Decides whether going round a loop can change what its branches depend on.
class SpinAnalysis {
 public:
  explicit SpinAnalysis(const Loop& loop) : loop_(loop) {}

  bool only_others_can_end_it() {
    const BasicBlock* latch = loop_.getLoopLatch();
    if (!loop_.isInnermost() || latch == nullptr || !isa<BranchInst>(latch->getTerminator()))
      return false;
    for (BasicBlock* block : loop_.blocks()) {
      for (Instruction& instruction : *block) {
        if (auto* store = dyn_cast<StoreInst>(&instruction)) {
          // A store to anything but a private local variable is progress.
          if (!is_private(store->getPointerOperand())) return false;
          stores_.push_back(store);
        } else if (isa<BranchInst, SwitchInst>(instruction)) {
          pending_.push_back(&instruction);
        } else if (!isa<LoadInst>(instruction) && !is_inert(instruction) &&
                   (instruction.mayHaveSideEffects() || instruction.isTerminator())) {
          return false;
        }
      }
    }
    while (!pending_.empty()) {
      if (!repeats(*pending_.pop_back_val())) return false;
    }
    return true;
  }

  /// One of the loop's loads of shared memory, if one is at hand in `latch`.
  [[nodiscard]] LoadInst* watched_at(const BasicBlock* latch, const DominatorTree& tree) const {
    for (LoadInst* load : shared_loads_) {
      if (tree.dominates(load->getParent(), latch)) return load;
    }
    return nullptr;
  }

 private:
  /// Whether the instruction gives the same result each time round, if its operands do.
  bool repeats(Instruction& instruction) {
    if (!loop_.contains(&instruction) || !seen_.insert(&instruction).second) return true;
    if (isa<PHINode>(instruction) && instruction.getParent() == loop_.getHeader()) return false;
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      if (!is_private(load->getPointerOperand())) {
        shared_loads_.push_back(load);
      } else if (!follow_stores(*load)) {
        return false;
      }
    }
    for (Value* operand : instruction.operands()) {
      if (auto* source = dyn_cast<Instruction>(operand)) pending_.push_back(source);
    }
    return true;
  }

  /// Unoptimised code passes values through locals. One that is written just before it is read
  /// carries nothing round the loop.
  bool follow_stores(const LoadInst& load) {
    const Value* object = getUnderlyingObject(load.getPointerOperand());
    for (StoreInst* store : stores_) {
      if (getUnderlyingObject(store->getPointerOperand()) != object) continue;
      if (store->getPointerOperand() != load.getPointerOperand() ||
          store->getParent() != load.getParent() || !store->comesBefore(&load)) {
        return false;
      }
      pending_.push_back(store);
    }
    return true;
  }

  const Loop& loop_;
  SmallVector<StoreInst*> stores_;
  SmallVector<LoadInst*> shared_loads_;
  SmallVector<Instruction*> pending_;
  SmallPtrSet<Instruction*, 16> seen_;
};

struct Spin {
  BasicBlock* header;
  BasicBlock* latch;
  LoadInst* watched;
};

struct Read {
  Instruction* instruction;
  Value* address;
  Type* type;
  PollSite site = PollSite::unknown;
};

std::optional<Read> as_shared_read(Instruction& instruction) {
  std::optional<Read> read;
  if (auto* load = dyn_cast<LoadInst>(&instruction); load != nullptr && !load->isSimple()) {
    read = {load, load->getPointerOperand(), load->getType()};
  } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    read = {update, update->getPointerOperand(), update->getType()};
  } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    read = {swap, swap->getPointerOperand(), swap->getNewValOperand()->getType()};
  }
  if (!read || is_private(read->address)) return std::nullopt;
  // The guard of a function's static variable is read on every call, and is never polled.
  return read->address->getName().starts_with("_ZGV") ? std::nullopt : read;
}

bool is_counted(const Loop* loop, ScalarEvolution& evolution) {
  if (loop == nullptr) return false;
  for (; loop != nullptr; loop = loop->getParentLoop()) {
    if (isa<SCEVCouldNotCompute>(evolution.getBackedgeTakenCount(loop))) return false;
  }
  return true;
}

/// A fence in a loop with no other shared read is there to have plain variables read again.
std::optional<Read> as_rereading_fence(Instruction& instruction, const Loop* loop,
                                       ScalarEvolution& evolution) {
  if (!isa<FenceInst>(instruction) || loop == nullptr || is_counted(loop, evolution))
    return std::nullopt;
  for (BasicBlock* block : loop->blocks()) {
    if (any_of(*block, is_shared_read)) return std::nullopt;
  }
  IRBuilder<> builder(instruction.getContext());
  return Read{&instruction, ConstantPointerNull::get(builder.getPtrTy()), builder.getInt8Ty()};
}

/// Where the loop's own condition is written, which its back edge often does not say.
DebugLoc location_of(const Spin& spin) {
  for (const BasicBlock* block : {spin.header, spin.latch}) {
    const DebugLoc& location = block->getTerminator()->getDebugLoc();
    if (location && location.getLine() != 0) return location;
  }
  return {};
}

void hook(const Spin& spin) {
  const DebugLoc location = location_of(spin);
  BasicBlock* back_edge =
      BasicBlock::Create(spin.header->getContext(), "", spin.header->getParent());
  IRBuilder<> builder(back_edge);
  builder.SetCurrentDebugLocation(location);
  Instruction* jump = builder.CreateBr(spin.header);
  spin.latch->getTerminator()->replaceSuccessorWith(spin.header, back_edge);
  spin.header->replacePhiUsesWith(spin.latch, back_edge);

  PHINode* first = PHINode::Create(builder.getInt32Ty(), 2, "", spin.header->begin());
  for (BasicBlock* from : predecessors(spin.header)) {
    first->addIncoming(builder.getInt32(from == back_edge ? 0 : 1), from);
  }
  builder.SetInsertPoint(jump);
  Value* address = ConstantPointerNull::get(builder.getPtrTy());
  std::uint64_t bytes = 0;
  if (spin.watched != nullptr) {
    address = spin.watched->getPointerOperand();
    bytes = spin.watched->getDataLayout().getTypeStoreSize(spin.watched->getType());
  }
  call_hook(builder, sim::abi::spin_symbol,
            {address, builder.getInt32(static_cast<std::uint32_t>(bytes)), first});
}

void hook(const Read& read) {
  Module& module = *read.instruction->getModule();
  IRBuilder<> builder(read.instruction);
  Value* countdown = module.getOrInsertGlobal(sim::abi::countdown_symbol, builder.getInt32Ty());
  Value* readers = builder.getInt32(1);
  if (is_device_code(*read.instruction->getFunction())) {
    Value* lanes =
        builder.CreateCall(module.getOrInsertFunction(active_lanes_name, builder.getInt64Ty()));
    readers = builder.CreateTrunc(builder.CreateUnaryIntrinsic(Intrinsic::ctpop, lanes),
                                  builder.getInt32Ty());
  }
  Value* left =
      builder.CreateSub(load_unchecked(builder, builder.getInt32Ty(), countdown), readers);
  store_unchecked(builder, left, countdown);
  enter_unlikely_branch(builder, builder.CreateIsNeg(left));
  builder.SetCurrentDebugLocation(read.instruction->getDebugLoc());
  const auto bytes = static_cast<unsigned>(module.getDataLayout().getTypeStoreSize(read.type));
  call_hook(builder, sim::abi::poll_symbol,
            {read.address, builder.getInt32(bytes), builder.getInt32(static_cast<int>(read.site))});
}

bool is_shared_store(const Instruction& instruction) {
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return store != nullptr && !store->isSimple() && !is_private(store->getPointerOperand());
}

/// Adds a point at which `shmemlab explore` may switch threads.
void add_point_before(Instruction& instruction, const DebugLoc& location) {
  Module& module = *instruction.getModule();
  IRBuilder<> builder(&instruction);
  LoadInst* guided = builder.CreateLoad(
      builder.getInt8Ty(), module.getOrInsertGlobal(sim::abi::guided_symbol, builder.getInt8Ty()));
  guided->setNoSanitizeMetadata();
  enter_unlikely_branch(builder, builder.CreateIsNotNull(guided));
  builder.SetCurrentDebugLocation(location);
  call_hook(builder, sim::abi::point_symbol, {});
}

}  // namespace

bool is_inert(const Instruction& instruction) {
  if (isa<FenceInst>(instruction) || isAssumeLikeIntrinsic(&instruction) || is_mark(instruction) ||
      is_library_hook(instruction))
    return true;
  const auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee != nullptr && callee->isDeclaration() && asks_for_rank(callee->getName())) return true;
  if (call == nullptr || !call->getType()->isVoidTy() || call->arg_size() != 0) return false;
  return call->isInlineAsm() || isa<IntrinsicInst>(call) ||
         call->getCalledOperand()->getName() == StringRef(sim::abi::sleep_symbol);
}

bool is_shared_read(Instruction& instruction) { return as_shared_read(instruction).has_value(); }

bool is_spin(const Loop& loop) { return SpinAnalysis(loop).only_others_can_end_it(); }

void hook_polling(Function& function, FunctionAnalysisManager& analyses) {
  // A real process is never stuck, so it need not judge its loops.
  if (!kernels_only()) hook_loop_turns(function, analyses);
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree& tree = analyses.getResult<DominatorTreeAnalysis>(function);
  SmallVector<Spin> spins;
  SmallPtrSet<const Loop*, 4> spinning;
  SmallVector<std::pair<Instruction*, DebugLoc>> points;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    SpinAnalysis analysis(*loop);
    if (!analysis.only_others_can_end_it()) continue;
    BasicBlock* latch = loop->getLoopLatch();
    spins.push_back({loop->getHeader(), latch, analysis.watched_at(latch, tree)});
    spinning.insert(loop);
    for (BasicBlock* entry : predecessors(loop->getHeader())) {
      if (!loop->contains(entry) && isa<BranchInst>(entry->getTerminator()))
        points.emplace_back(entry->getTerminator(), location_of(spins.back()));
    }
  }

  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  SmallVector<Read> reads;
  for (Instruction& instruction : instructions(function)) {
    if (is_shared_store(instruction)) points.emplace_back(&instruction, instruction.getDebugLoc());
    std::optional<Read> read = as_shared_read(instruction);
    const Loop* loop = loops.getLoopFor(instruction.getParent());
    if (!read) read = as_rereading_fence(instruction, loop, evolution);
    if (!read || spinning.contains(loop) ||
        read->address->getType()->getPointerAddressSpace() != 0) {
      continue;
    }
    if (is_counted(loop, evolution)) read->site = PollSite::counted;
    reads.push_back(*read);
  }

  for (const Spin& spin : spins) hook(spin);
  for (const Read& read : reads) hook(read);
  for (const auto& [instruction, location] : points) add_point_before(*instruction, location);
}

}  // namespace shmemlab::plugin
