#include "sim/plugin/lane_loop.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/lane_runs.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

void for_each_instruction(const Step& step, function_ref<void(Instruction&)> action) {
  action(*step.instruction);
  for (BasicBlock* block : step.blocks) for_each(*block, action);
  if (step.join != nullptr) for_each(step.join->phis(), action);
}

bool cannot_fault(const Value* address) {
  const Value* object = getUnderlyingObject(address, 0);
  return wave_buffer_of(*object) ||
         (isa<AllocaInst>(object) && address->stripInBoundsConstantOffsets() == object);
}

/// The addresses of a load, a store or a copy.
SmallVector<Value*, 2> addresses_of(const Instruction& instruction) {
  if (const auto* copy = dyn_cast<MemTransferInst>(&instruction))
    return {copy->getRawSource(), copy->getRawDest()};
  if (!isa<LoadInst, StoreInst>(instruction)) return {};
  return {instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0)};
}

/// Later waves mostly go on where this one's addresses end. They come in a seeded order, which the
/// processor's own prefetcher cannot follow.
void prefetch_ahead(IRBuilder<>& builder, Value* address, std::int64_t stride) {
  constexpr std::int64_t waves_ahead = 16;
  constexpr std::int64_t line_bytes = 64;
  constexpr std::int64_t most_lines = 4;
  const std::int64_t wave_bytes = stride * sim::abi::most_lanes;
  for (std::int64_t line = 0; line < std::min(wave_bytes / line_bytes, most_lines); ++line) {
    const auto distance =
        static_cast<std::uint64_t>((waves_ahead * wave_bytes) + (line * line_bytes));
    builder.CreateIntrinsic(Intrinsic::prefetch, {address->getType()},
                            {builder.CreateConstGEP1_64(builder.getInt8Ty(), address, distance),
                             builder.getInt32(0), builder.getInt32(3), builder.getInt32(1)});
  }
}

}  // namespace

void LaneLoop::add(const Step& step) {
  if (footprint_.conflicts_with(step.footprint)) emit();
  steps_.push_back(&step);
  footprint_.add(step.footprint);
  for_each_instruction(step, [&](const Instruction& instruction) {
    if (!place_of(instruction)) results_.insert(&instruction);
    may_stop_ = may_stop_ || isa<UnreachableInst>(instruction) || !instruction.willReturn();
  });
}

// A mark in the loop may set the flag that a volatile load reads.
bool LaneLoop::may_follow(const Step& step) const {
  return !step.instruction->isVolatile() && !footprint_.conflicts_with(step.footprint) &&
         (!may_stop_ || isSafeToSpeculativelyExecute(step.instruction));
}

// A fault in such a loop must still be traced to a thread, and nothing else there can ask for one.
bool LaneLoop::fits_runs(const Instruction& instruction, bool is_conditional,
                         SetVector<Value*>& addresses) const {
  constexpr std::int64_t most_stride = 64;  // The ends of a run then lie in at most two pages.
  if (instruction.isAtomic() || instruction.isVolatile() ||
      (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))))
    return false;
  if (is_mark(instruction)) {
    Value* address = instruction.getOperand(Mark::address);
    const std::optional<std::int64_t> stride = wave_.lanes.stride_of(*address);
    const auto* flags = dyn_cast<ConstantInt>(instruction.getOperand(Mark::flags));
    constexpr unsigned plain = sim::abi::writes_bytes | sim::abi::uses_value |
                               sim::abi::copies_value | sim::abi::moves_value |
                               (~0U << sim::abi::part_bytes_shift);
    if (is_conditional || !stride || std::abs(*stride) > most_stride || computes(*address) ||
        !isa<ConstantInt>(instruction.getOperand(Mark::bytes)) ||
        (flags != nullptr && (flags->getZExtValue() & ~plain) != 0))
      return false;
    addresses.insert(address);
    return true;
  }
  const SmallVector<Value*, 2> accessed = addresses_of(instruction);
  if (accessed.empty()) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr ? place_of(*call) || isTriviallyVectorizable(call->getIntrinsicID())
                           : !isa<AllocaInst, UnreachableInst>(instruction);
  }
  const auto* copy = dyn_cast<MemTransferInst>(&instruction);
  if (is_conditional || (copy != nullptr && !isa<ConstantInt>(copy->getLength()))) return false;
  const std::uint64_t bytes =
      copy != nullptr ? cast<ConstantInt>(copy->getLength())->getZExtValue()
                      : instruction.getDataLayout().getTypeStoreSize(instruction.getAccessType());
  return all_of(accessed, [&](Value* address) {
    const std::optional<std::int64_t> stride = wave_.lanes.stride_of(*address);
    if (!stride || computes(*address)) return cannot_fault(address);
    addresses.insert(address);
    const auto distance = static_cast<std::uint64_t>(std::abs(*stride));
    return distance <= most_stride && (!instruction.mayWriteToMemory() || distance >= bytes);
  });
}

void LaneLoop::emit() {
  if (steps_.empty() && outputs_.empty()) return;
  const Function& function = *wave_.builder.GetInsertBlock()->getParent();
  SetVector<Value*> addresses;
  bool by_runs = !function.hasOptNone() && !function.hasFnAttribute(Attribute::SanitizeAddress);
  bool has_marks = false;
  for (const Step* step : steps_) {
    SmallPtrSet<const BasicBlock*, 8> passed;
    for_each_instruction(*step, [&](const Instruction& instruction) {
      passed.insert(instruction.getParent());
      const auto goes_back = [&](const BasicBlock* to) { return passed.contains(to); };
      by_runs = by_runs && fits_runs(instruction, step->join != nullptr, addresses) &&
                !(instruction.isTerminator() && any_of(successors(&instruction), goes_back));
      has_marks = has_marks || is_mark(instruction);
    });
  }
  by_runs ? emit_by_runs(addresses.getArrayRef()) : emit_by_lanes();
  if (has_marks) note_convergence(false);
  steps_.clear();
  outputs_.clear();
  results_.clear();
  footprint_ = {};
  may_stop_ = false;
  wave_.storage.advance();
}

void LaneLoop::emit_by_lanes() {
  IRBuilder<>& builder = wave_.builder;
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* start = wave_.new_block();
  builder.CreateBr(start);
  builder.SetInsertPoint(start);
  PHINode* left = builder.CreatePHI(builder.getInt64Ty(), 2);
  LaneView view(wave_, wave_.first_of(left));
  if (!steps_.empty()) name_lane(builder, view.lane());
  emit_steps(view, true);
  Value* rest = builder.CreateAnd(left, builder.CreateSub(left, builder.getInt64(1)));
  left->addIncoming(wave_.active, before);
  left->addIncoming(rest, builder.GetInsertBlock());
  BasicBlock* done = wave_.new_block();
  keep_rolled(*builder.CreateCondBr(builder.CreateIsNull(rest), done, start));
  builder.SetInsertPoint(done);
}

Value* LaneLoop::address_at(LaneRun& run, Value* address, Value* distance) const {
  IRBuilder<>& builder = wave_.builder;
  const std::int64_t stride = wave_.lanes.stride_of(*address).value_or(0);
  Value* bytes = builder.CreateMul(distance, ConstantInt::getSigned(distance->getType(), stride));
  return builder.CreateInBoundsGEP(builder.getInt8Ty(), run.first[address], bytes);
}

// If a lane of the run would fault, one at its ends does. They go first, so a report names it.
void LaneLoop::probe_and_prefetch(LaneRun& run) const {
  IRBuilder<>& builder = wave_.builder;
  SmallVector<std::pair<Value*, DebugLoc>> probes;
  for (const Step* step : steps_) {
    for (Value* address : addresses_of(*step->instruction)) {
      const Value* object = getUnderlyingObject(address, 0);
      if (!cannot_fault(address) && shared_descriptor_of(*object) == nullptr)
        probes.emplace_back(address, step->instruction->getDebugLoc());
    }
  }
  for (Value* distance : std::array<Value*, 2>{builder.getInt64(0), run.later_lanes}) {
    if (!probes.empty()) name_lane(builder, builder.CreateAdd(run.first.lane(), distance));
    for (const auto& [address, location] : probes) {
      LoadInst* probe =
          load_unchecked(builder, builder.getInt8Ty(), address_at(run, address, distance));
      probe->setVolatile(true);
      probe->setDebugLoc(location);
    }
  }
  SmallPtrSet<const Value*, 4> prefetched;
  for (Value* address : make_first_range(probes)) {
    if (prefetched.insert(getUnderlyingObject(address, 0)).second)
      prefetch_ahead(builder, run.first[address], wave_.lanes.stride_of(*address).value_or(0));
  }
}

void LaneLoop::emit_by_runs(ArrayRef<Value*> addresses) {
  IRBuilder<>& builder = wave_.builder;
  LaneRun::for_each(wave_, addresses, [&](LaneRun& run) {
    // A store's mark must wait until the loop has found which lanes store silently, and that of a
    // load that it copies stays with it.
    SmallVector<std::pair<Instruction*, AllocaInst*>> late_marks;
    for (const Step* step : steps_) {
      Instruction& mark = *step->instruction;
      if (!is_mark(mark)) continue;
      const Instruction* last = is_copy_mark(mark) ? mark_after(mark) : nullptr;
      if (isa<Constant>((last != nullptr ? *last : mark).getOperand(Mark::flags))) {
        mark_lanes(mark, run, builder.getInt64(0));
      } else {
        late_marks.emplace_back(&mark, wave_.storage.new_variable(builder.getInt64Ty()));
        builder.CreateStore(builder.getInt64(0), late_marks.back().second);
      }
    }
    probe_and_prefetch(run);
    if (!addresses.empty()) name_lane(builder, run.first.lane(), run.later_lanes);

    BasicBlock* before = builder.GetInsertBlock();
    BasicBlock* start = wave_.new_block();
    builder.CreateBr(start);
    builder.SetInsertPoint(start);
    PHINode* distance = builder.CreatePHI(builder.getInt64Ty(), 2);
    LaneView view = run.view_at(distance);
    for (Value* address : addresses) view.set(address, address_at(run, address, distance));
    emit_steps(view, false);
    for (const auto& [mark, silent] : late_marks) {
      Value* is_silent = builder.CreateIsNotNull(
          builder.CreateAnd(view[mark->getOperand(Mark::flags)], sim::abi::stores_silently));
      Value* bit = builder.CreateShl(builder.CreateZExt(is_silent, builder.getInt64Ty()), distance);
      builder.CreateStore(builder.CreateOr(builder.CreateLoad(builder.getInt64Ty(), silent), bit),
                          silent);
    }
    distance->addIncoming(builder.getInt64(0), before);
    distance->addIncoming(builder.CreateAdd(distance, builder.getInt64(1), "", true, true),
                          builder.GetInsertBlock());
    parallel_loops_.emplace_back(start, builder.GetInsertBlock());
    BasicBlock* done = wave_.new_block();
    builder.CreateCondBr(builder.CreateICmpEQ(distance, run.later_lanes), done, start);
    builder.SetInsertPoint(done);
    for (const auto& [mark, silent] : late_marks)
      mark_lanes(*mark, run, builder.CreateLoad(builder.getInt64Ty(), silent));
  });
}

void LaneLoop::mark_lanes(const Instruction& mark, LaneRun& run, Value* silent) const {
  IRBuilder<>& builder = wave_.builder;
  Value* address = mark.getOperand(Mark::address);
  Value* flags = mark.getOperand(Mark::flags);
  Value* base = mark.getOperand(Mark::base);
  Value* lanes = builder.CreateOr(run.first.lane(), builder.CreateShl(run.later_lanes, 8));
  mark_run(
      builder, mark,
      {run.first[address], mark.getOperand(Mark::bytes),
       isa<Constant>(flags) ? flags : builder.getInt32(sim::abi::writes_bytes),
       run.first[computes(*base) ? address : base],
       ConstantInt::getSigned(builder.getInt32Ty(), wave_.lanes.stride_of(*address).value_or(0)),
       builder.CreateTrunc(lanes, builder.getInt32Ty()), silent});
}

void LaneLoop::keep(const Instruction& original, Value* value, LaneView& view) const {
  view.set(&original, value);
  if (!original.getType()->isVoidTy()) wave_.storage.define(original, value, view.lane());
}

void LaneLoop::emit_steps(LaneView& view, bool with_marks) {
  IRBuilder<>& builder = wave_.builder;
  for (const Step* step : steps_) {
    Instruction& instruction = *step->instruction;
    if (step->join != nullptr) {
      emit_branches(*step, view);
    } else if (isa<PHINode>(instruction)) {
      keep(instruction, view[instruction.getOperand(0)], view);
    } else if (with_marks || !is_mark(instruction)) {
      if (wave_.effects.execution_of(instruction) == Execution::library)
        call_hook(builder, sim::abi::begin_call_symbol,
                  builder.CreateTrunc(view.lane(), builder.getInt32Ty()));
      keep(instruction, view.copy(instruction), view);
    }
  }
  SmallVector<Value*> values;
  for (Value* original : make_first_range(outputs_)) values.push_back(view[original]);
  for (const auto [array, value] : zip(make_second_range(outputs_), values))
    wave_.storage.store(*array, view.lane(), value);
}

void LaneLoop::emit_branches(const Step& step, LaneView& view) {
  IRBuilder<>& builder = wave_.builder;
  DenseSet<const Value*> inner;
  for_each_instruction(step, [&](const Instruction& each) { inner.insert(&each); });
  for_each_instruction(step, [&](Instruction& instruction) {
    if (place_of(instruction)) view[&instruction];
    for (Value* operand : instruction.operands()) {
      if (!inner.contains(operand)) view[operand];
    }
  });
  DenseMap<const BasicBlock*, BasicBlock*> copies{
      {step.instruction->getParent(), builder.GetInsertBlock()}};
  for (BasicBlock* block : concat<BasicBlock* const>(step.blocks, ArrayRef(step.join))) {
    copies[block] = wave_.new_block();
    view.set(block, copies[block]);
  }
  SmallVector<std::pair<PHINode*, PHINode*>> phis;
  for_each_instruction(step, [&](Instruction& instruction) {
    builder.SetInsertPoint(copies[instruction.getParent()]);
    if (auto* phi = dyn_cast<PHINode>(&instruction)) {
      keep(*phi, phis.emplace_back(phi, builder.CreatePHI(phi->getType(), 2)).second, view);
    } else if (!place_of(instruction)) {
      keep(instruction, view.copy(instruction), view);
    }
  });
  for (const auto& [phi, copy] : phis) {
    for (const auto [value, from] : zip(phi->incoming_values(), phi->blocks()))
      copy->addIncoming(view[value], copies[from]);
  }
  builder.SetInsertPoint(copies[step.join]);
}

Value* LaneLoop::ballot(Value* original) {
  IRBuilder<>& builder = wave_.builder;
  const auto where = [&](Value* condition, Value* lanes) {
    return builder.CreateSelect(builder.CreateIsNotNull(builder.CreateFreeze(condition)), lanes,
                                builder.getInt64(0));
  };
  if (wave_.lanes.stride_of(*original) == 0) {
    emit();
    if (wave_.lanes.is_uniform(*original))
      return where(LaneView(wave_, nullptr)[original], wave_.active);
    AllocaInst* votes = wave_.storage.new_variable(builder.getInt64Ty());
    builder.CreateStore(builder.getInt64(0), votes);
    LaneRun::for_each(wave_, original, [&](LaneRun& run) {
      Value* before = builder.CreateLoad(builder.getInt64Ty(), votes);
      builder.CreateStore(builder.CreateOr(before, where(run.first[original], run.mask())), votes);
    });
    return builder.CreateLoad(builder.getInt64Ty(), votes);
  }
  // Each lane sets a byte, and the processor can gather the bytes' signs.
  LaneStorage::Array& votes = wave_.storage.new_array(builder.getInt1Ty());
  add_output(original, votes);
  emit();
  Type* bytes = FixedVectorType::get(builder.getInt8Ty(), sim::abi::most_lanes);
  LoadInst* all = load_unchecked(builder, bytes, wave_.storage.use(votes));
  all->setAlignment(Align(16));
  Value* signs = builder.CreateIsNeg(builder.CreateFreeze(all));
  return builder.CreateAnd(builder.CreateBitCast(signs, builder.getInt64Ty()), wave_.active);
}

void LaneLoop::note_convergence(bool asked) const {
  if (!kernels_only()) mark_convergence(wave_.builder, wave_.active, asked);
}

void LaneLoop::finish() const {
  LLVMContext& context = wave_.builder.getContext();
  for (const auto& [first, last] : parallel_loops_) {
    MDNode* group = MDNode::getDistinct(context, {});
    for (BasicBlock& block : make_range(first->getIterator(), std::next(last->getIterator()))) {
      for (Instruction& instruction : block) {
        if (instruction.mayReadOrWriteMemory())
          instruction.setMetadata(LLVMContext::MD_access_group, group);
      }
    }
    keep_rolled(
        *last->getTerminator(),
        MDNode::get(context, {MDString::get(context, "llvm.loop.parallel_accesses"), group}));
  }
}

}  // namespace shmemlab::plugin
