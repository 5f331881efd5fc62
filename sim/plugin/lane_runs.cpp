#include "sim/plugin/lane_runs.hpp"

#include <llvm/IR/MDBuilder.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {

using namespace llvm;

namespace {

/// The first lane of `left`, and how many follow it up to the first that is not in `goes_on`. A
/// whole wave has its own branch, so that the processor can guess both and need not wait for them.
std::pair<Value*, Value*> first_run(const WaveContext& wave, Value* left, Value* goes_on) {
  IRBuilder<>& builder = wave.builder;
  BasicBlock* whole = builder.GetInsertBlock();
  BasicBlock* part = wave.new_block();
  BasicBlock* found = wave.new_block();
  builder.CreateCondBr(
      builder.CreateICmpEQ(builder.CreateAnd(left, goes_on), builder.getInt64(~0ULL >> 1U)), found,
      part, MDBuilder(builder.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(part);
  Value* first = wave.first_of(left);
  Value* last = wave.first_of(builder.CreateAnd(left, builder.CreateNot(goes_on)));
  Value* later = builder.CreateSub(last, first, "", true, true);
  builder.CreateBr(found);
  builder.SetInsertPoint(found);
  const auto either = [&](std::uint64_t of_whole, Value* of_part) {
    PHINode* phi = builder.CreatePHI(builder.getInt64Ty(), 2);
    phi->addIncoming(builder.getInt64(of_whole), whole);
    phi->addIncoming(of_part, part);
    return phi;
  };
  return {either(0, first), either(sim::abi::most_lanes - 1, later)};
}

}  // namespace

LaneRun::LaneRun(const WaveContext& wave, Value* left, Value* first_lane)
    : first(wave, first_lane), wave_(wave), left_(left) {
  for (unsigned axis = 0; axis < index_.size(); ++axis)
    index_.at(axis) = thread_index_of(wave.builder, first.lane(), axis);
  first.set_index(index_, uses_index_);
}

LaneView LaneRun::view_at(Value* distance) {
  IRBuilder<>& builder = wave_.builder;
  LaneView view(wave_, builder.CreateAdd(first.lane(), distance, "", true, true));
  Value* x = builder.CreateAdd(index_[0], builder.CreateTrunc(distance, builder.getInt32Ty()), "",
                               true, true);
  view.set_index({x, index_[1], index_[2]}, uses_index_);
  return view;
}

Value* LaneRun::lanes_after() const {
  IRBuilder<>& builder = wave_.builder;
  return builder.CreateShl(builder.getInt64(~1ULL), builder.CreateAdd(first.lane(), later_lanes));
}

Value* LaneRun::mask() const {
  return wave_.builder.CreateAnd(left_, wave_.builder.CreateNot(lanes_after()));
}

// An operation that is linear in pieces only ever jumps against its slope, or steps with it. So
// its two ends show whether the run lies in one piece, if its operand has not wrapped.
Value* LaneRun::is_unbroken(Instruction& operation, LaneView& last) {
  IRBuilder<>& builder = wave_.builder;
  const auto* comparison = dyn_cast<ICmpInst>(&operation);
  const bool is_signed =
      comparison != nullptr
          ? comparison->isSigned()
          : isa<SExtInst>(operation) ||
                is_contained({Instruction::SDiv, Instruction::SRem, Instruction::AShr},
                             operation.getOpcode());
  Value* holds = builder.getTrue();
  for (Value* operand : operation.operands()) {
    const std::int64_t slope = wave_.lanes.stride_of(*operand).value_or(0);
    if (slope == 0) continue;
    const auto [low, high] = slope > 0 ? std::pair(first[operand], last[operand])
                                       : std::pair(last[operand], first[operand]);
    holds = builder.CreateAnd(
        builder.CreateICmp(is_signed ? ICmpInst::ICMP_SLE : ICmpInst::ICMP_ULE, low, high), holds);
  }
  if (isa<CastInst>(operation)) return holds;
  Type* type = operation.getType();
  Value* gain =
      builder.CreateMul(builder.CreateTrunc(later_lanes, type),
                        ConstantInt::getSigned(type, wave_.lanes.stride_of(operation).value_or(0)));
  Value* expected = builder.CreateAdd(first[&operation], gain);
  return builder.CreateAnd(builder.CreateICmpEQ(last[&operation], expected), holds);
}

// A run of one lane always is.
void LaneRun::shorten_until_linear(Value* most_later, ArrayRef<Value*> linear) {
  IRBuilder<>& builder = wave_.builder;
  later_lanes = most_later;
  SetVector<Instruction*> breaks;
  for (Value* value : linear) {
    first[value];
    wave_.lanes.add_breaks(*value, breaks);
  }
  if (breaks.empty()) return;
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* trial = wave_.new_block();
  builder.CreateBr(trial);
  builder.SetInsertPoint(trial);
  PHINode* tried = builder.CreatePHI(builder.getInt64Ty(), 2);
  later_lanes = tried;
  LaneView last = view_at(tried);
  Value* holds = builder.getTrue();
  for (Instruction* operation : breaks)
    holds = builder.CreateAnd(is_unbroken(*operation, last), holds);
  tried->addIncoming(most_later, before);
  tried->addIncoming(builder.CreateLShr(tried, 1), trial);
  BasicBlock* found = wave_.new_block();
  keep_rolled(*builder.CreateCondBr(
      builder.CreateOr(builder.CreateFreeze(holds), builder.CreateIsNull(tried)), found, trial,
      MDBuilder(builder.getContext()).createLikelyBranchWeights()));
  builder.SetInsertPoint(found);
}

void LaneRun::for_each(const WaveContext& wave, ArrayRef<Value*> linear,
                       function_ref<void(LaneRun&)> body) {
  IRBuilder<>& builder = wave.builder;
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* start = wave.new_block();
  builder.CreateBr(start);
  builder.SetInsertPoint(start);
  PHINode* left = builder.CreatePHI(builder.getInt64Ty(), 2);
  // A run ends at a lane whose next neighbour is inactive, or in another row.
  Value* same_row = load_unchecked(builder, builder.getInt64Ty(),
                                   wave_field(builder, offsetof(sim::abi::GpuWave, row_goes_on)));
  Value* next_active = builder.CreateLShr(left, 1);
  auto* goes_on = cast<Instruction>(builder.CreateAnd(next_active, same_row));
  const auto [first_lane, most_later] = first_run(wave, left, goes_on);
  LaneRun run(wave, left, first_lane);
  run.shorten_until_linear(most_later, linear);
  body(run);
  Value* rest = builder.CreateAnd(left, run.lanes_after());
  if (!run.uses_index_) goes_on->replaceAllUsesWith(next_active);

  left->addIncoming(wave.active, before);
  left->addIncoming(rest, builder.GetInsertBlock());
  BasicBlock* done = wave.new_block();
  keep_rolled(*builder.CreateCondBr(builder.CreateIsNull(rest), done, start));
  builder.SetInsertPoint(done);
}

}  // namespace shmemlab::plugin
