// Makes each kernel a loop over a row of threads; see abi::GpuThread::row_end.
//
// This comes after inlining, when the calls that are left show whether a thread can reach the
// emulator, and before vectorising, so that a row costs what the same work does as a plain loop.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimpleLoopUnswitch.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <optional>

#include "sim/abi/abi.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/needs.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/row_guards.hpp"
#include "sim/plugin/steps.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::GpuThread;
using sim::abi::RowKind;

constexpr std::size_t x_offset = offsetof(GpuThread, thread);

/// Loads from the running thread's record, with their offsets.
using FieldLoads = SmallVector<std::pair<LoadInst*, std::size_t>>;

/// Returns false if the pointer has any other use.
bool add_field_loads(Value& pointer, std::size_t offset, FieldLoads& loads) {
  return all_of(pointer.users(), [&](User* user) {
    if (auto* load = dyn_cast<LoadInst>(user)) {
      loads.emplace_back(load, offset);
      return offset >= x_offset + sizeof(std::uint32_t) ||
             (offset == x_offset && load->getType()->isIntegerTy(32));
    }
    auto* element = dyn_cast<GetElementPtrInst>(user);
    APInt distance(64, 0);
    return element != nullptr &&
           element->accumulateConstantOffset(element->getDataLayout(), distance) &&
           add_field_loads(*element, offset + distance.getZExtValue(), loads);
  });
}

/// The kernel's reads of its thread's record, if all of them can be replaced by values in
/// registers.
std::optional<FieldLoads> only_field_loads(Function& kernel, CallNeeds& calls) {
  if (kernel.hasOptNone() || kernel.hasFnAttribute(Attribute::SanitizeAddress)) return std::nullopt;
  FieldLoads loads;
  for (Instruction& instruction : instructions(kernel)) {
    if (calls.of(instruction) != Needs::nothing) return std::nullopt;
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load != nullptr &&
        load->getPointerOperand()->getName() == StringRef(sim::abi::gpu_thread_symbol) &&
        !add_field_loads(*load, 0, loads))
      return std::nullopt;
  }
  return loads;
}

bool grows_its_stack(const Function& kernel) {
  return any_of(instructions(kernel), [](const Instruction& instruction) {
    const auto* local = dyn_cast<AllocaInst>(&instruction);
    return local != nullptr && !local->isStaticAlloca();
  });
}

void optimize_loops(Function& function, FunctionAnalysisManager& analyses) {
  FunctionPassManager passes;
  passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  passes.addPass(SimplifyCFGPass());
  LoopPassManager loop_passes;
  loop_passes.addPass(LICMPass(LICMOptions()));
  loop_passes.addPass(SimpleLoopUnswitchPass(true));
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(loop_passes), true));
  passes.addPass(SimplifyCFGPass());
  passes.addPass(InstCombinePass());
  passes.run(function, analyses);
}

class RowLoop {
 public:
  /// Moves the kernel's body between `header_` and `latch_`, which is left open.
  explicit RowLoop(Function& kernel) : kernel_(kernel), builder_(kernel.getContext()) {
    BasicBlock& body = kernel.getEntryBlock();
    entry_ = BasicBlock::Create(kernel.getContext(), "", &kernel, &body);
    header_ = BasicBlock::Create(kernel.getContext(), "", &kernel, &body);
    latch_ = BasicBlock::Create(kernel.getContext(), "", &kernel);
    exit_ = BasicBlock::Create(kernel.getContext(), "", &kernel);
    for (Instruction& instruction : make_early_inc_range(instructions(kernel))) {
      if (isa<AllocaInst>(instruction)) instruction.moveBefore(*entry_, entry_->end());
      if (isa<ReturnInst>(instruction))
        ReplaceInstWithInst(&instruction, BranchInst::Create(latch_));
    }
    BranchInst::Create(header_, entry_);
    BranchInst::Create(&body, header_);
    ReturnInst::Create(kernel.getContext(), exit_);

    at_end_of(entry_);
    first_ = load(x_offset, builder_.getInt32Ty());
    at_end_of(header_);
    x_ = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    x_->addIncoming(first_, entry_);
    copy_parameters(kernel, *header_);
    kernel.removeFnAttr(Attribute::Memory);
  }

  /// For threads that may reach the emulator, or call what reads their index.
  void close_recorded(CallNeeds& calls) {
    SmallVector<Instruction*> leaving;
    for (Instruction& instruction : instructions(kernel_)) {
      if (calls.of(instruction) == Needs::emulator) leaving.push_back(&instruction);
    }
    for (Instruction* call : leaving) leave_row_before(*call);

    at_end_of(entry_);
    announce(RowKind::recorded);
    Value* countdown =
        kernel_.getParent()->getOrInsertGlobal(sim::abi::countdown_symbol, builder_.getInt32Ty());
    Value* free_reads = builder_.CreateLoad(builder_.getInt32Ty(), countdown);
    at_end_of(header_);
    builder_.CreateStore(free_reads, countdown);
    store(x_offset, x_);
    store(offsetof(GpuThread, frame), ConstantPointerNull::get(builder_.getPtrTy()));

    builder_.SetInsertPoint(latch_);
    Value* next = advance();
    Value* stays = builder_.CreateIsNull(load(offsetof(GpuThread, left_early), x_->getType()));
    builder_.CreateCondBr(builder_.CreateAnd(stays, builder_.CreateICmpULT(next, row_end())),
                          header_, exit_);
  }

  /// For threads that only compute.
  void close_unrecorded(const FieldLoads& loads) {
    at_end_of(entry_);
    announce(RowKind::unrecorded);
    for (const auto& [field, offset] : loads) {
      field->replaceAllUsesWith(offset == x_offset ? x_ : load(offset, field->getType()));
      field->eraseFromParent();
    }
    Value* end = builder_.CreateBinaryIntrinsic(Intrinsic::umax, row_end(),
                                                builder_.CreateAdd(first_, builder_.getInt32(1)));
    Value* last = settle_guards(kernel_, *x_, builder_.CreateSub(end, builder_.getInt32(1)));
    builder_.SetInsertPoint(latch_);
    advance();
    builder_.CreateCondBr(builder_.CreateICmpNE(x_, last), header_, exit_);
    at_end_of(exit_);
    store(x_offset, last);
  }

 private:
  void at_end_of(BasicBlock* block) { builder_.SetInsertPoint(block->getTerminator()); }

  Value* load(std::size_t offset, Type* type) {
    LoadInst* value =
        builder_.CreateAlignedLoad(type, gpu_thread_field(builder_, offset), Align(4));
    value->setNoSanitizeMetadata();
    return value;
  }
  void store(std::size_t offset, Value* value) {
    builder_.CreateStore(value, gpu_thread_field(builder_, offset))->setNoSanitizeMetadata();
  }

  Value* row_end() { return load(offsetof(GpuThread, row_end), builder_.getInt32Ty()); }
  void announce(RowKind kind) {
    store(offsetof(GpuThread, row_kind), builder_.getInt8(static_cast<std::uint8_t>(kind)));
  }

  Value* advance() {
    Value* next = builder_.CreateAdd(x_, builder_.getInt32(1), "", true, true);
    x_->addIncoming(next, latch_);
    return next;
  }

  void leave_row_before(Instruction& call) {
    builder_.SetInsertPoint(&call);
    enter_unlikely_branch(builder_, builder_.CreateIsNotNull(row_end()));
    call_before(*builder_.GetInsertPoint(), sim::abi::leave_row_symbol);
  }

  Function& kernel_;
  IRBuilder<> builder_;
  BasicBlock* entry_;
  BasicBlock* header_;
  BasicBlock* latch_;
  BasicBlock* exit_;
  Value* first_;
  PHINode* x_;
};

}  // namespace

void loop_over_rows(Module& module, FunctionAnalysisManager& analyses) {
  CallNeeds calls;
  for (Function* each : to_vector(make_pointer_range(module))) {
    Function& kernel = *each;
    if (kernel.isDeclaration() || !is_kernel(kernel) || grows_its_stack(kernel)) continue;
    // Every thread must wait at a barrier, so rows would gain nothing.
    if (mark_barriers(kernel)) {
      add_steps(kernel, calls);
      continue;
    }
    const std::optional<FieldLoads> loads = only_field_loads(kernel, calls);
    RowLoop loop(kernel);
    loads ? loop.close_unrecorded(*loads) : loop.close_recorded(calls);
    analyses.invalidate(kernel, PreservedAnalyses::none());
    if (loads) optimize_loops(kernel, analyses);
  }
}

}  // namespace shmemlab::plugin
