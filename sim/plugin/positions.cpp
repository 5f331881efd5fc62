// Has a kernel thread store its position in the code, and its loops' iterations, before each call
// that synchronises. Return addresses would not do, since the optimiser copies and merges calls.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/xxhash.h>
#include <algorithm>

#include "sim/abi/abi.hpp"
#include "sim/plugin/convergence.hpp"
#include "sim/plugin/device.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::Frame;
using sim::abi::GpuThread;

class PositionRecorder {
 public:
  explicit PositionRecorder(Function& function)
      : function_(function), builder_(function.getContext()), tree_(function), loops_(tree_) {}

  void run(const SyncAnalysis& syncs) {
    SmallVector<std::pair<Instruction*, std::uint32_t>> calls;
    const SmallVector<BasicBlock*> exits = early_exits(function_, tree_, syncs);
    unsigned depth = 0;
    std::uint32_t number = 0;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function_)) {
      numbers_[block] = ++number;
      for (Instruction& instruction : *block) {
        if (syncs.of(instruction) == SyncsWith::no_lanes) continue;
        calls.emplace_back(&instruction, ++number);
        depth = std::max(depth, loops_.getLoopDepth(block));
      }
    }
    open_frame(depth);
    for (const auto& [call, place] : calls) record(*call, place);
    for (BasicBlock* arm : exits) {
      builder_.SetInsertPoint(arm, arm->getFirstInsertionPt());
      builder_.CreateStore(builder_.getInt32(1),
                           gpu_thread_field(builder_, offsetof(GpuThread, left_early)));
    }
  }

 private:
  void store_at(std::size_t offset, Value* value) {
    builder_
        .CreateStore(value,
                     builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), frame_, offset))
        ->setNoSanitizeMetadata();
  }
  void store_step(std::size_t index, Value* value) {
    store_at(sizeof(Frame) + (index * sizeof(std::uint32_t)), value);
  }

  void open_frame(unsigned depth) {
    BasicBlock& entry = function_.getEntryBlock();
    builder_.SetInsertPoint(&entry, entry.begin());
    // Two steps fit in each of these words.
    frame_ = builder_.CreateAlloca(
        ArrayType::get(builder_.getInt64Ty(), (sizeof(Frame) / 8) + depth + 1));
    builder_.SetInsertPoint(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    innermost_ = gpu_thread_field(builder_, offsetof(GpuThread, frame));
    store_at(offsetof(Frame, caller), builder_.CreateLoad(builder_.getPtrTy(), innermost_));
    store_step(0, builder_.getInt32(static_cast<std::uint32_t>(xxh3_64bits(function_.getName())) &
                                    ~Frame::iteration_mark));
  }

  Value* iteration_of(const Loop& loop) {
    Value*& iteration = iterations_[&loop];
    if (iteration != nullptr) return iteration;
    BasicBlock* header = loop.getHeader();
    IRBuilder<> builder(header, header->begin());
    PHINode* previous = builder.CreatePHI(builder.getInt32Ty(), 2);
    builder.SetInsertPoint(header, header->getFirstInsertionPt());
    iteration =
        builder.CreateOr(builder.CreateAdd(previous, builder.getInt32(1)), Frame::iteration_mark);
    for (BasicBlock* from : predecessors(header))
      previous->addIncoming(loop.contains(from) ? iteration : builder.getInt32(0), from);
    return iteration;
  }

  void record(Instruction& call, std::uint32_t place) {
    const std::size_t depth = loops_.getLoopDepth(call.getParent());
    builder_.SetInsertPoint(&call);
    for (const Loop* loop = loops_.getLoopFor(call.getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      store_step((2 * std::size_t{loop->getLoopDepth()}) - 1,
                 builder_.getInt32(numbers_[loop->getHeader()]));
      store_step(2 * std::size_t{loop->getLoopDepth()}, iteration_of(*loop));
    }
    store_step((2 * depth) + 1, builder_.getInt32(place));
    store_at(offsetof(Frame, step_count), builder_.getInt64((2 * depth) + 2));
    builder_.CreateStore(frame_, innermost_);
  }

  Function& function_;
  IRBuilder<> builder_;
  DominatorTree tree_;
  LoopInfo loops_;
  DenseMap<const BasicBlock*, std::uint32_t> numbers_;
  DenseMap<const Loop*, Value*> iterations_;
  Value* frame_ = nullptr;
  Value* innermost_ = nullptr;  ///< Where the thread keeps its innermost frame.
};

}  // namespace

void record_positions(Function& function, const SyncAnalysis& syncs) {
  PositionRecorder(function).run(syncs);
}

}  // namespace shmemlab::plugin
