#include "sim/plugin/lane_place.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include <array>

#include "sim/abi/abi.hpp"
#include "sim/plugin/emit.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::GpuWave;

/// In the order of Place. The first is declared in <shmemlab/gpu.h>.
constexpr std::array<StringLiteral, 4> place_names{"shmemlab_wave_lane", "shmemlab.thread_index",
                                                   "shmemlab.thread_address",
                                                   "shmemlab.wave_field"};

void make_pure(Function& placeholder) {
  placeholder.setDoesNotAccessMemory();
  placeholder.setDoesNotThrow();
  placeholder.setWillReturn();
  placeholder.setSpeculatable();
  placeholder.setNotConvergent();
}

Value* placeholder(IRBuilder<>& builder, Place place, Type* type, std::uint64_t argument) {
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      place_names[static_cast<std::size_t>(place)], type, builder.getInt32Ty());
  make_pure(*cast<Function>(callee.getCallee()));
  return builder.CreateCall(callee, builder.getInt32(static_cast<std::uint32_t>(argument)));
}

bool is_wave_pointer(const Value& value) {
  const auto* load = dyn_cast<LoadInst>(&value);
  return load != nullptr &&
         load->getPointerOperand()->getName() == StringRef(sim::abi::gpu_wave_symbol);
}

Value* address_of_index(IRBuilder<>& builder, Value* lane) {
  Value* all =
      load_unchecked(builder, builder.getPtrTy(), wave_field(builder, offsetof(GpuWave, threads)));
  return builder.CreateInBoundsGEP(ArrayType::get(builder.getInt32Ty(), 3), all, lane);
}

}  // namespace

std::optional<Place> place_of(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  if (call == nullptr) return std::nullopt;
  const auto* name = find(place_names, call->getCalledOperand()->getName());
  if (name == place_names.end()) return std::nullopt;
  return static_cast<Place>(name - place_names.begin());
}

unsigned place_argument(const Value& placeholder) {
  return static_cast<unsigned>(
      cast<ConstantInt>(cast<CallInst>(placeholder).getArgOperand(0))->getZExtValue());
}

LoadInst* load_unchecked(IRBuilder<>& builder, Type* type, Value* address) {
  LoadInst* load = builder.CreateLoad(type, address);
  load->setNoSanitizeMetadata();
  return load;
}

StoreInst* store_unchecked(IRBuilder<>& builder, Value* value, Value* address) {
  StoreInst* store = builder.CreateStore(value, address);
  store->setNoSanitizeMetadata();
  return store;
}

Value* wave_field(IRBuilder<>& builder, std::size_t offset) {
  Module& module = *builder.GetInsertBlock()->getModule();
  LoadInst* wave =
      load_unchecked(builder, builder.getPtrTy(),
                     module.getOrInsertGlobal(sim::abi::gpu_wave_symbol, builder.getPtrTy()));
  // The pointer changes at each switch, but always has the same value while this wave runs.
  wave->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module.getContext(), {}));
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), wave, offset);
}

Value* thread_address(IRBuilder<>& builder) {
  return placeholder(builder, Place::thread_address, builder.getPtrTy(), 0);
}

bool is_place_memory(const Value& object) {
  return is_wave_pointer(object) || place_of(object) == Place::thread_address;
}

void raise_places(Function& function) {
  for (Instruction* instruction : instructions_now(function)) {
    if (place_of(*instruction) == Place::lane) {
      auto& call = cast<CallInst>(*instruction);
      make_pure(*call.getCalledFunction());
      call.setAttributes({});
    }
    auto* load = dyn_cast<LoadInst>(instruction);
    if (load == nullptr || !load->getType()->isIntegerTy(32)) continue;
    std::int64_t offset = 0;
    const Value* object = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                           function.getDataLayout());
    if (!is_place_memory(*object) || offset % 4 != 0) continue;
    IRBuilder<> builder(load);
    const auto bytes = static_cast<std::uint64_t>(offset);
    load->replaceAllUsesWith(
        is_wave_pointer(*object)
            ? placeholder(builder, Place::wave_field, load->getType(), bytes)
            : placeholder(builder, Place::thread_index, load->getType(), bytes / 4));
    load->eraseFromParent();
  }
}

Value* thread_index_of(IRBuilder<>& builder, Value* lane, unsigned axis) {
  Type* word = builder.getInt32Ty();
  LoadInst* index = load_unchecked(
      builder, word,
      builder.CreateConstInBoundsGEP1_32(word, address_of_index(builder, lane), axis));
  constexpr unsigned most_threads = 1024;
  index->setMetadata(
      LLVMContext::MD_range,
      MDNode::get(builder.getContext(), {ConstantAsMetadata::get(builder.getInt32(0)),
                                         ConstantAsMetadata::get(builder.getInt32(most_threads))}));
  return index;
}

Value* value_of_place(IRBuilder<>& builder, const Value& placeholder, Value* lane) {
  switch (place_of(placeholder).value_or(Place::lane)) {
    case Place::lane: return builder.CreateTrunc(lane, builder.getInt32Ty());
    case Place::thread_index: return thread_index_of(builder, lane, place_argument(placeholder));
    case Place::thread_address: return address_of_index(builder, lane);
    default:
      return load_unchecked(builder, builder.getInt32Ty(),
                            wave_field(builder, place_argument(placeholder)));
  }
}

void lower_places(Function& function) {
  for (Instruction* instruction : instructions_now(function)) {
    if (!place_of(*instruction)) continue;
    IRBuilder<> builder(instruction);
    Value* lane =
        load_unchecked(builder, builder.getInt16Ty(), wave_field(builder, offsetof(GpuWave, lane)));
    instruction->replaceAllUsesWith(
        value_of_place(builder, *instruction, builder.CreateZExt(lane, builder.getInt64Ty())));
    instruction->eraseFromParent();
  }
}

// It is volatile, because a signal handler reads it.
void name_lane(IRBuilder<>& builder, Value* lane, Value* later_lanes) {
  static_assert(offsetof(GpuWave, later_lanes) == offsetof(GpuWave, lane) + 2);
  if (later_lanes != nullptr) lane = builder.CreateOr(lane, builder.CreateShl(later_lanes, 16));
  store_unchecked(builder, builder.CreateTrunc(lane, builder.getInt32Ty()),
                  wave_field(builder, offsetof(GpuWave, lane)))
      ->setVolatile(true);
}

}  // namespace shmemlab::plugin
