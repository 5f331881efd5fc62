#include "sim/plugin/lane_frames.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {

using namespace llvm;

LaneFrames::LaneFrames(Function& scalar, IRBuilder<>& builder, LaneStorage& storage)
    : builder_(builder) {
  constexpr std::uint64_t red_zone_bytes = 32;
  const bool is_sanitized = scalar.hasFnAttribute(Attribute::SanitizeAddress);
  Align alignment(is_sanitized ? 8 : 1);
  const auto add_red_zone = [&] {
    const std::uint64_t end = alignTo(frame_bytes_ + red_zone_bytes, 8);
    red_zones_.append({frame_bytes_, end - frame_bytes_});
    frame_bytes_ = end;
  };
  for (Instruction& instruction : scalar.getEntryBlock()) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable == nullptr || !variable->isStaticAlloca()) continue;
    const bool is_watched = is_sanitized && !isAllocaPromotable(variable);
    if (is_watched &&
        (red_zones_.empty() || red_zones_.end()[-2] + red_zones_.back() != frame_bytes_))
      add_red_zone();
    alignment = std::max(alignment, variable->getAlign());
    frame_bytes_ = offsets_[variable] = alignTo(frame_bytes_, variable->getAlign());
    frame_bytes_ +=
        variable->getAllocationSize(scalar.getDataLayout()).value_or(TypeSize::getZero());
    if (is_watched) add_red_zone();
  }
  if (offsets_.empty()) return;
  frame_bytes_ = alignTo(std::max<std::uint64_t>(frame_bytes_, 1), alignment);
  const std::uint64_t header_bytes = alignTo(sizeof(void*), alignment);
  AllocaInst* memory =
      storage.new_memory(header_bytes + (frame_bytes_ * sim::abi::most_lanes), alignment);
  frames_ = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), memory, header_bytes);
  describe_to_debugger(*memory, header_bytes);
  guard_with_red_zones();
}

// A variable's location is in the running lane's frame. A word before the frames points to that
// lane's number, so a debugger shows another lane by changing only the number.
void LaneFrames::describe_to_debugger(AllocaInst& memory, std::uint64_t header_bytes) {
  DIBuilder debug(*memory.getModule(), false);
  Instruction* header = nullptr;
  for (const auto& [variable, offset] : offsets_) {
    for (const DbgVariableRecord* record : findDVRDeclares(const_cast<AllocaInst*>(variable))) {
      if (header == nullptr) {
        header = store_unchecked(builder_, wave_field(builder_, offsetof(sim::abi::GpuWave, lane)),
                                 &memory);
      }
      using namespace dwarf;
      SmallVector<std::uint64_t> steps{DW_OP_dup,         DW_OP_deref,
                                       DW_OP_deref_size,  sizeof(sim::abi::GpuWave::lane),
                                       DW_OP_constu,      frame_bytes_,
                                       DW_OP_mul,         DW_OP_plus,
                                       DW_OP_plus_uconst, header_bytes + offset};
      debug.insertDeclare(&memory, record->getVariable(),
                          DIExpression::prependOpcodes(record->getExpression(), steps),
                          record->getDebugLoc().get(), header);
    }
  }
}

// The sanitizer sees only one large variable, so the emulator poisons the gaps in it.
void LaneFrames::guard_with_red_zones() {
  if (red_zones_.empty()) return;
  Constant* zones = ConstantDataArray::get(builder_.getContext(), red_zones_);
  call_hook(builder_, sim::abi::guard_frames_symbol,
            {frames_, builder_.getInt64(frame_bytes_),
             new GlobalVariable(*builder_.GetInsertBlock()->getModule(), zones->getType(), true,
                                GlobalValue::PrivateLinkage, zones, "shmemlab.constant"),
             builder_.getInt64(red_zones_.size() / 2)});
}

void LaneFrames::release() const {
  if (red_zones_.empty()) return;
  call_hook(builder_, sim::abi::guard_frames_symbol,
            {frames_, builder_.getInt64(frame_bytes_),
             ConstantPointerNull::get(builder_.getPtrTy()), builder_.getInt64(0)});
}

Value* LaneFrames::address_of(const AllocaInst& variable, Value* lane) const {
  return builder_.CreateInBoundsGEP(ArrayType::get(builder_.getInt8Ty(), frame_bytes_), frames_,
                                    {lane, builder_.getInt64(offsets_.lookup(&variable))});
}

}  // namespace shmemlab::plugin
