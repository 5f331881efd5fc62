#include "sim/plugin/lane_analysis.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassInstrumentation.h>

#include "sim/plugin/device.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/llvm_versions.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// Tells LLVM's uniformity analysis what a GPU's back end would.
class WaveTarget : public TargetTransformInfoImplCRTPBase<WaveTarget> {
 public:
  WaveTarget(const DataLayout& layout, const LaneEffects& effects)
      : TargetTransformInfoImplCRTPBase(layout), effects_(effects) {}

#if LLVM_VERSION_MAJOR == 19
  static bool hasBranchDivergence(const Function* /*function*/) { return true; }
  TargetTransformInfo wrapped() const { return TargetTransformInfo(*this); }
#else
  bool hasBranchDivergence(const Function* /*function*/) const override { return true; }
  InstructionUniformity getInstructionUniformity(const Value* value) const override {
    if (isAlwaysUniform(value)) return InstructionUniformity::AlwaysUniform;
    return isSourceOfDivergence(value) ? InstructionUniformity::NeverUniform
                                       : InstructionUniformity::Default;
  }
  TargetTransformInfo wrapped() const {
    return TargetTransformInfo(std::make_unique<WaveTarget>(*this));
  }
#endif

  bool isSourceOfDivergence(const Value* value) const {
    if (const auto* parameter = dyn_cast<Argument>(value))
      return !is_kernel(*parameter->getParent());
    return !isAlwaysUniform(value) && effects_.is_varying(*cast<Instruction>(value));
  }

  bool isAlwaysUniform(const Value* value) const {
    const auto* call = dyn_cast<CallBase>(value);
    return call != nullptr && is_contained({Execution::once, Execution::ballot, Execution::active},
                                           effects_.execution_of(*call));
  }

 private:
  const LaneEffects& effects_;
};

/// A constant that is small enough for no run of lanes to go round the range of 32 bits.
std::optional<std::int64_t> small_constant(const Value* value) {
  constexpr unsigned most_bits = 24;
  const auto* constant = dyn_cast<ConstantInt>(value);
  if (constant == nullptr || constant->getValue().getSignificantBits() > most_bits)
    return std::nullopt;
  return constant->getSExtValue();
}

/// The stride of an operation with a constant, on a value with this stride.
std::optional<std::int64_t> stride_with(unsigned opcode, std::int64_t stride,
                                        std::int64_t constant) {
  constexpr std::int64_t most_shift = 24;
  switch (opcode) {
    case Instruction::Mul: return stride * constant;
    case Instruction::Shl:
      return constant < most_shift ? std::optional(stride * (std::int64_t{1} << constant))
                                   : std::nullopt;
    // The rest would break a run every few lanes if the constant were small.
    case Instruction::And:
      if (constant >= 15 && isMask_64(static_cast<std::uint64_t>(constant))) return stride;
      return constant <= -16 && isMask_64(~static_cast<std::uint64_t>(constant)) ? std::optional(0)
                                                                                 : std::nullopt;
    case Instruction::URem:
    case Instruction::SRem: return constant >= 16 ? std::optional(stride) : std::nullopt;
    case Instruction::UDiv:
    case Instruction::SDiv: return constant >= 16 ? std::optional(0) : std::nullopt;
    case Instruction::LShr:
    case Instruction::AShr:
      return constant >= 4 && constant < most_shift ? std::optional(0) : std::nullopt;
    default: return std::nullopt;
  }
}

bool is_linear(const Instruction& instruction) {
  const auto* disjoint = dyn_cast<PossiblyDisjointInst>(&instruction);
  return isa<GetElementPtrInst, TruncInst, FreezeInst>(instruction) ||
         is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl},
                      instruction.getOpcode()) ||
         (disjoint != nullptr && disjoint->isDisjoint());
}

/// `of` has the strides of the instruction's operands.
std::optional<std::int64_t> stride_of_arithmetic(const Instruction& instruction,
                                                 ArrayRef<std::int64_t> of) {
  // A narrower value could wrap more than once in a run, which its ends would not show.
  const auto is_wide = [](const Value* value) {
    return value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64);
  };
  if (!is_wide(instruction.getOperand(0))) return std::nullopt;
  if (const auto* comparison = dyn_cast<ICmpInst>(&instruction))
    return comparison->isRelational() ? std::optional(0) : std::nullopt;
  if (isa<SExtInst, ZExtInst, TruncInst, FreezeInst>(instruction)) return of[0];
  if (!isa<BinaryOperator>(instruction)) return std::nullopt;
  const unsigned opcode = instruction.getOpcode();
  if (opcode == Instruction::Sub) return of[0] - of[1];
  if (opcode == Instruction::Add || (opcode == Instruction::Or && is_linear(instruction)))
    return of[0] + of[1];
  for (const unsigned side : {1U, 0U}) {
    const std::optional<std::int64_t> constant = small_constant(instruction.getOperand(side));
    if (constant && (side == 1 || instruction.isCommutative()))
      return stride_with(opcode, of[1 - side], *constant);
  }
  return std::nullopt;
}

}  // namespace

LaneAnalysis::LaneAnalysis(Function& function, const LaneEffects& effects) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([&] {
    return TargetIRAnalysis(
        [&](const Function& each) { return WaveTarget(each.getDataLayout(), effects).wrapped(); });
  });
  const UniformityInfo uniformity = UniformityInfoAnalysis().run(function, analyses);
  for (const Argument& parameter : function.args()) {
    if (uniformity.isDivergent(&parameter)) varying_.insert(&parameter);
  }
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (const Instruction& instruction : *block) {
      if (instruction.isTerminator() || !uniformity.isDivergent(&instruction)) continue;
      varying_.insert(&instruction);
      derive(instruction);
    }
  }
}

void LaneAnalysis::derive(const Instruction& instruction) {
  constexpr unsigned most_cost = 32;
  const auto* variable = dyn_cast<AllocaInst>(&instruction);
  unsigned cost = 1;
  if (!place_of(instruction) && (variable == nullptr || !variable->isStaticAlloca())) {
    if (instruction.getFunction()->hasOptNone() || !instruction.getType()->isIntOrPtrTy() ||
        !isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst, FreezeInst,
             MinMaxIntrinsic>(instruction))
      return;
    if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) return;
    for (const Value* operand : instruction.operands()) {
      if (!is_uniform(*operand) && !is_derived(*operand)) return;
      cost += costs_.lookup(operand);
    }
    if (cost > most_cost) return;
  }
  costs_[&instruction] = cost;
  constexpr std::int64_t most_stride = 1 << 16;
  if (const auto stride = find_stride(instruction); stride && std::abs(*stride) <= most_stride)
    strides_[&instruction] = *stride;
}

std::optional<std::int64_t> LaneAnalysis::stride_of(const Value& value) const {
  if (is_uniform(value)) return 0;
  const auto found = strides_.find(&value);
  return found != strides_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::int64_t> LaneAnalysis::find_stride(const Instruction& instruction) const {
  if (const std::optional<Place> place = place_of(instruction)) {
    if (place == Place::lane) return 1;
    if (place != Place::thread_index) return std::nullopt;
    return place_argument(instruction) == 0 ? 1 : 0;
  }
  if (isa<AllocaInst>(instruction)) return std::nullopt;
  SmallVector<std::int64_t> of;
  for (const Value* operand : instruction.operands()) {
    const std::optional<std::int64_t> stride = stride_of(*operand);
    if (!stride) return std::nullopt;
    of.push_back(*stride);
  }
  if (all_of(of, [](std::int64_t stride) { return stride == 0; })) return 0;
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    IndexScales scales;
    APInt offset(64, 0);
    if (!address->collectOffset(instruction.getDataLayout(), 64, scales, offset))
      return std::nullopt;
    std::int64_t stride = of.front();
    for (const auto& [index, scale] : scales) {
      if (!index->getType()->isIntegerTy(64) || scale.getSignificantBits() > 32)
        return std::nullopt;
      stride += stride_of(*index).value_or(0) * scale.getSExtValue();
    }
    return stride;
  }
  return stride_of_arithmetic(instruction, of);
}

void LaneAnalysis::add_breaks(Value& value, SetVector<Instruction*>& breaks) const {
  if (is_uniform(value) || place_of(value)) return;
  auto& instruction = cast<Instruction>(value);
  bool has_slope = false;
  for (Value* operand : instruction.operands()) {
    add_breaks(*operand, breaks);
    has_slope = has_slope || stride_of(*operand) != 0;
  }
  if (has_slope && !is_linear(instruction)) breaks.insert(&instruction);
}

bool LaneAnalysis::depends_on(const Value& value, const DenseSet<const Value*>& values) const {
  return values.contains(&value) ||
         (is_derived(value) &&
          any_of(cast<Instruction>(value).operands(),
                 [&](const Value* operand) { return depends_on(*operand, values); }));
}

bool derive_counters(Function& function, const LaneAnalysis& lanes) {
  const DominatorTree tree(function);
  SmallVector<std::tuple<PHINode*, unsigned, Value*>> counters;
  for (BasicBlock& block : function) {
    for (PHINode& counter : block.phis()) {
      if (counter.getNumIncomingValues() != 2 || !counter.getType()->isIntegerTy()) continue;
      const unsigned back = tree.dominates(&block, counter.getIncomingBlock(0)) ? 0 : 1;
      const auto* next = dyn_cast<BinaryOperator>(counter.getIncomingValue(back));
      if (tree.dominates(&block, counter.getIncomingBlock(back)) && next != nullptr &&
          next->getOpcode() == Instruction::Add && next->getOperand(0) == &counter &&
          lanes.is_uniform(*next->getOperand(1)) &&
          lanes.is_derived(*counter.getIncomingValue(1 - back)))
        counters.emplace_back(&counter, back, next->getOperand(1));
    }
  }
  for (const auto& [counter, back, step] : counters) {
    auto* next = cast<Instruction>(counter->getIncomingValue(back));
    IRBuilder<> builder(&*counter->getParent()->getFirstInsertionPt());
    auto* sum = cast<Instruction>(builder.CreateAdd(counter->getIncomingValue(1 - back), counter));
    counter->replaceUsesWithIf(sum, [&](const Use& use) { return use.getUser() != sum; });
    counter->setIncomingValue(1 - back, ConstantInt::get(counter->getType(), 0));
    counter->setIncomingValue(back, IRBuilder<>(next).CreateAdd(counter, step));
  }
  return !counters.empty();
}

}  // namespace shmemlab::plugin
