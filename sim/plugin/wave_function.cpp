// Emits the control flow of a wave's function. Each region has a mask of the lanes that wait to run
// it, and a branch moves lanes into the masks of its targets. See regions.hpp for the order.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_loop.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/waves.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::GpuWave;

/// Whether a program uses it to order its lanes, which a relaxed atomic does not do.
bool asks_for_order(const Instruction& instruction) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return isStrongerThanMonotonic(update->getOrdering());
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return isStrongerThanMonotonic(swap->getSuccessOrdering());
  if (const auto* load = dyn_cast<LoadInst>(&instruction))
    return load->getOrdering() != AtomicOrdering::Monotonic;
  const auto* store = dyn_cast<StoreInst>(&instruction);
  return store == nullptr || store->getOrdering() != AtomicOrdering::Monotonic;
}

class WaveEmitter {
 public:
  WaveEmitter(Function& scalar, Function& function, const LaneEffects& effects,
              const LaneAnalysis& lanes)
      : scalar_(scalar),
        function_(function),
        regions_(scalar, effects, lanes),
        builder_(BasicBlock::Create(function.getContext(), "", &function)),
        frames_(scalar, builder_, storage_),
        wave_{builder_, effects, lanes, storage_, frames_},
        last_site_(xxh3_64bits(scalar.getName())) {}

  void run() {
    take_arguments();
    for (const Region& region : regions_.in_order()) {
      waiting_[region.first] = storage_.new_variable(builder_.getInt64Ty());
      builder_.CreateStore(builder_.getInt64(0), waiting_[region.first]);
    }
    for (const Region& region : regions_.in_order()) {
      while (open_loops_.size() > 1 && !open_loops_.back().loop->contains(region.loop))
        close_loop();
      if (region.loop != open_loops_.back().loop) open_loop(*region.loop);
      emit_region(region);
    }
    while (open_loops_.size() > 1) close_loop();
    frames_.release();
    builder_.CreateRetVoid();
    storage_.finish();
    lane_loop_.finish();
  }

 private:
  struct OpenLoop {
    const Loop* loop = nullptr;      ///< Null for the function itself.
    AllocaInst* position = nullptr;  ///< Has the GpuWave::position of the iteration.
    BasicBlock* start = nullptr;
    BasicBlock* end = nullptr;
    unsigned since = 0;
  };

  Value* load_word(Value* address) {
    return load_unchecked(builder_, builder_.getInt64Ty(), address);
  }
  Value* field(std::size_t offset) { return wave_field(builder_, offset); }

  void take_arguments() {
    open_loops_.push_back({nullptr, storage_.new_variable(builder_.getInt64Ty())});
    builder_.CreateStore(load_word(field(offsetof(GpuWave, position))), open_loops_[0].position);
    if (is_kernel(scalar_)) {
      wave_.active = load_word(field(offsetof(GpuWave, lanes)));
      for (auto [original, own] : zip(scalar_.args(), function_.args()))
        storage_.define(original, &own, nullptr);
      return;
    }
    wave_.active = function_.getArg(0);
    results_ = &storage_.adopt(nullptr, scalar_.getReturnType(), function_.getArg(1));
    for (auto [original, array] : zip(scalar_.args(), drop_begin(function_.args(), 2)))
      storage_.adopt(&original, original.getType(), &array);
  }

  /// The position of one more place in the present iteration.
  Value* next_position() {
    Value* mixed = builder_.CreateMul(load_word(open_loops_.back().position),
                                      builder_.getInt64(0x9e3779b97f4a7c15U));
    mixed = builder_.CreateXor(mixed, builder_.CreateLShr(mixed, 32));
    return builder_.CreateAdd(mixed, builder_.getInt64(last_site_ += 0xd1b54a32d192ed04U));
  }

  void open_loop(const Loop& loop) {
    AllocaInst* position = storage_.new_variable(builder_.getInt64Ty());
    builder_.CreateStore(next_position(), position);
    const OpenLoop& open = open_loops_.emplace_back(
        OpenLoop{&loop, position, wave_.new_block(), BasicBlock::Create(function_.getContext()),
                 storage_.advance()});
    builder_.CreateBr(open.start);
    builder_.SetInsertPoint(open.start);
  }

  void close_loop() {
    const OpenLoop open = open_loops_.pop_back_val();
    builder_.CreateStore(builder_.CreateAdd(load_word(open.position), builder_.getInt64(1)),
                         open.position);
    Value* again = builder_.CreateIsNotNull(load_word(waiting_[open.loop->getHeader()]));
    keep_rolled(*builder_.CreateCondBr(again, open.start, open.end));
    open.end->insertInto(&function_);
    builder_.SetInsertPoint(open.end);
    storage_.note_loop(open.since);
    storage_.advance();
  }

  void emit_region(const Region& region) {
    BasicBlock* after = BasicBlock::Create(function_.getContext());
    if (!region.first->isEntryBlock()) {
      wave_.active = load_word(waiting_[region.first]);
      builder_.CreateStore(builder_.getInt64(0), waiting_[region.first]);
      const bool is_header = region.loop != nullptr && region.loop->getHeader() == region.first;
      BasicBlock* body = wave_.new_block();
      storage_.begin_region(builder_.CreateCondBr(builder_.CreateIsNotNull(wave_.active), body,
                                                  is_header ? open_loops_.back().end : after));
      builder_.SetInsertPoint(body);
    }
    if (region.first->hasNPredecessorsOrMore(2)) join_lanes(*region.first);
    for (const Step& step : region.steps) take(step);
    leave_region(*region.last);
    builder_.CreateBr(after);
    after->insertInto(&function_);
    builder_.SetInsertPoint(after);
    storage_.advance();
  }

  AllocaInst* variable_of(const PHINode& phi) {
    AllocaInst*& variable = uniform_phis_[&phi];
    if (variable == nullptr) variable = storage_.new_variable(phi.getType());
    return variable;
  }

  void join_lanes(BasicBlock& block) {
    for (const PHINode& phi : block.phis()) {
      if (wave_.lanes.is_uniform(phi))
        storage_.define(phi, builder_.CreateLoad(phi.getType(), variable_of(phi)), nullptr);
    }
    if (hooks_accesses()) lane_loop_.note_convergence(false);
  }

  void send(Value* lanes, const BasicBlock* target) {
    builder_.CreateStore(builder_.CreateOr(load_word(waiting_[target]), lanes), waiting_[target]);
  }

  void leave_region(BasicBlock& last) {
    const auto* branch = dyn_cast<BranchInst>(last.getTerminator());
    if (branch != nullptr && branch->isConditional()) {
      Value* taken = lane_loop_.ballot(branch->getCondition());
      send(taken, branch->getSuccessor(0));
      return send(builder_.CreateXor(wave_.active, taken), branch->getSuccessor(1));
    }
    if (branch == nullptr) {
      const auto* exit = dyn_cast<ReturnInst>(last.getTerminator());
      if (exit != nullptr && exit->getReturnValue() != nullptr)
        lane_loop_.add_output(exit->getReturnValue(), *results_);
      return lane_loop_.emit();
    }
    BasicBlock* target = branch->getSuccessor(0);
    SmallVector<std::pair<PHINode*, Value*>> uniform;
    for (PHINode& phi : target->phis()) {
      Value* value = phi.getIncomingValueForBlock(&last);
      if (target->getSinglePredecessor() != nullptr || isa<UndefValue>(value) || value == &phi)
        continue;
      if (wave_.lanes.is_uniform(phi)) {
        uniform.emplace_back(&phi, value);
      } else {
        lane_loop_.add_output(value, storage_.array_of(phi));
      }
    }
    lane_loop_.emit();
    LaneView view(wave_, nullptr);
    for (const auto& [phi, value] : uniform) builder_.CreateStore(view[value], variable_of(*phi));
    send(wave_.active, target);
  }

  void take(const Step& step) {
    if (step.join != nullptr) return lane_loop_.add(step);
    Instruction& instruction = *step.instruction;
    if (wave_.lanes.is_derived(instruction) || place_of(instruction)) return;
    switch (wave_.effects.execution_of(instruction)) {
      case Execution::by_lane: return take_by_lane(step);
      case Execution::ordered: return take_in_order(step);
      case Execution::library: return call_library(step);
      case Execution::wave_call: return call_wave_function(cast<CallInst>(instruction));
      case Execution::once: begin_call(); return do_once(instruction);
      case Execution::ballot:
        storage_.define(instruction, lane_loop_.ballot(instruction.getOperand(0)), nullptr);
        [[fallthrough]];
      case Execution::join:
        if (!hooks_accesses()) return;
        lane_loop_.emit();
        return lane_loop_.note_convergence(true);
      case Execution::active: return storage_.define(instruction, wave_.active, nullptr);
      case Execution::leave: {
        Value* left_early = field(offsetof(GpuWave, left_early));
        store_unchecked(builder_, builder_.CreateOr(load_word(left_early), wave_.active),
                        left_early);
      }
    }
  }

  /// With the values of the first active lane, which a report then names.
  void do_once(Instruction& instruction) {
    LaneView view(wave_, wave_.first_of(wave_.active));
    const bool may_report = !isSafeToSpeculativelyExecute(&instruction) &&
                            !instruction.hasMetadata(LLVMContext::MD_nosanitize) &&
                            !isa<PHINode>(instruction);
    if (may_report) name_lane(builder_, view.lane());
    storage_.define(
        instruction,
        isa<PHINode>(instruction) ? view[instruction.getOperand(0)] : view.copy(instruction),
        nullptr);
  }

  void take_by_lane(const Step& step) {
    Instruction& instruction = *step.instruction;
    if (const std::optional<unsigned> number = wave_buffer_of(instruction)) {
      AllocaInst*& buffer = buffers_.at(*number);
      if (buffer == nullptr) buffer = storage_.new_memory(8ULL * sim::abi::most_lanes, Align(8));
      return storage_.define(instruction, buffer, nullptr);
    }
    const auto is_pending = [&](const Value* operand) { return lane_loop_.computes(*operand); };
    if (!wave_.lanes.is_uniform(instruction) || any_of(instruction.operands(), is_pending))
      return lane_loop_.add(step);
    if (!lane_loop_.may_follow(step)) lane_loop_.emit();
    do_once(instruction);
  }

  void take_in_order(const Step& step) {
    const bool asks = asks_for_order(*step.instruction);
    lane_loop_.emit();
    lane_loop_.note_convergence(asks);
    if (wave_.lanes.is_uniform(*step.instruction)) {
      do_once(*step.instruction);
    } else {
      lane_loop_.add(step);
      lane_loop_.emit();
    }
    lane_loop_.note_convergence(asks);
  }

  /// Tells the emulator and the callee what the wave is doing.
  void begin_call() {
    lane_loop_.emit();
    store_unchecked(builder_, wave_.active, field(offsetof(GpuWave, active)));
    store_unchecked(builder_, next_position(), field(offsetof(GpuWave, position)));
  }

  void call_library(const Step& step) {
    begin_call();
    if (wave_.lanes.is_uniform(*step.instruction)) {
      call_hook(builder_, sim::abi::begin_call_symbol,
                builder_.CreateTrunc(wave_.first_of(wave_.active), builder_.getInt32Ty()));
      do_once(*step.instruction);
    } else {
      lane_loop_.add(step);
      lane_loop_.emit();
    }
    call_hook(builder_, sim::abi::end_call_symbol, {})
        ->setDebugLoc(step.instruction->getDebugLoc());
  }

  LaneStorage::Array& array_with(Value* original) {
    LaneStorage::Array& array = storage_.new_array(original->getType());
    lane_loop_.add_output(original, array);
    return array;
  }

  // A call through a pointer is made once for each target, with the lanes that have it.
  void call_wave_function(CallInst& call) {
    Value* callee = call.getCalledOperand();
    LaneStorage::Array* targets = wave_.lanes.is_uniform(*callee) ? nullptr : &array_with(callee);
    SmallVector<LaneStorage::Array*> arrays;
    for (Value* argument : call.args()) arrays.push_back(&array_with(argument));
    begin_call();
    SmallVector<Value*> arguments{wave_.active, ConstantPointerNull::get(builder_.getPtrTy())};
    if (!call.getType()->isVoidTy()) arguments[1] = storage_.use(storage_.array_of(call));
    for (LaneStorage::Array* array : arrays) arguments.push_back(storage_.use(*array));
    const auto call_with = [&](Value* target, Value* lanes) {
      arguments[0] = lanes;
      name_lane(builder_, wave_.first_of(lanes));
      CallInst* made =
          builder_.CreateCall(wave_type_of(*call.getFunctionType()), target, arguments);
      made->setDebugLoc(call.getDebugLoc());
      made->setTailCallKind(CallInst::TCK_NoTail);
      made->addFnAttr(Attribute::NoMerge);
    };
    targets == nullptr ? call_with(LaneView(wave_, nullptr)[callee], wave_.active)
                       : for_each_target(*targets, call_with);
    storage_.advance();
    if (hooks_accesses()) lane_loop_.note_convergence(false);
  }

  void for_each_target(LaneStorage::Array& targets, function_ref<void(Value*, Value*)> action) {
    Value* position = load_word(field(offsetof(GpuWave, position)));
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* start = wave_.new_block();
    builder_.CreateBr(start);
    builder_.SetInsertPoint(start);
    PHINode* left = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    Value* target = storage_.load(targets, wave_.first_of(left));
    LoadInst* all = load_unchecked(
        builder_, FixedVectorType::get(builder_.getPtrTy(), sim::abi::most_lanes), targets.address);
    all->setAlignment(Align(16));
    Value* equal = builder_.CreateICmpEQ(builder_.CreateFreeze(all),
                                         builder_.CreateVectorSplat(sim::abi::most_lanes, target));
    Value* lanes = builder_.CreateAnd(builder_.CreateBitCast(equal, builder_.getInt64Ty()), left);
    store_unchecked(builder_, position, field(offsetof(GpuWave, position)));
    action(target, lanes);
    Value* rest = builder_.CreateXor(left, lanes);
    left->addIncoming(wave_.active, before);
    left->addIncoming(rest, start);
    BasicBlock* done = wave_.new_block();
    builder_.CreateCondBr(builder_.CreateIsNull(rest), done, start);
    builder_.SetInsertPoint(done);
  }

  Function& scalar_;
  Function& function_;
  const Regions regions_;
  IRBuilder<> builder_;
  LaneStorage storage_{builder_};
  const LaneFrames frames_;
  WaveContext wave_;
  LaneLoop lane_loop_{wave_};
  DenseMap<const BasicBlock*, AllocaInst*> waiting_;  ///< By the first block of their region.
  DenseMap<const PHINode*, AllocaInst*> uniform_phis_;
  SmallVector<OpenLoop> open_loops_;
  LaneStorage::Array* results_ = nullptr;
  std::array<AllocaInst*, 2> buffers_{};
  std::uint64_t last_site_;
};

}  // namespace

void emit_wave_function(Function& scalar, Function& wave, const LaneEffects& effects) {
  for (Argument& parameter : scalar.args()) {
    if (parameter.hasByValAttr())
      copy_parameter(parameter,
                     scalar.getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
  }
  normalize_control_flow(scalar);
  std::optional<LaneAnalysis> lanes(std::in_place, scalar, effects);
  if (derive_counters(scalar, *lanes)) lanes.emplace(scalar, effects);
  wave.setSubprogram(scalar.getSubprogram());
  scalar.setSubprogram(nullptr);
  WaveEmitter(scalar, wave, effects, *lanes).run();
}

}  // namespace shmemlab::plugin
