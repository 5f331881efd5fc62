#include "sim/plugin/lane_view.hpp"

#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {

using namespace llvm;

Value* LaneView::operator[](Value* original) {
  if (Value* known = known_.lookup(original)) return known;
  if (!isa<Instruction, Argument>(original)) return original;
  Value* value = find(*original);
  return known_[original] = value;
}

Value* LaneView::find(Value& original) {
  if (const std::optional<Place> place = place_of(original)) {
    if (place != Place::thread_index || index_is_used_ == nullptr)
      return value_of_place(wave_.builder, original, lane_);
    *index_is_used_ = true;
    return index_.at(place_argument(original));
  }
  if (wave_.lanes.is_uniform(original)) return wave_.storage.uniform_value(original);
  if (!wave_.lanes.is_derived(original))
    return wave_.storage.load(wave_.storage.array_of(original), lane_);
  if (const auto* variable = dyn_cast<AllocaInst>(&original))
    return wave_.frames.address_of(*variable, lane_);
  return copy(cast<Instruction>(original));
}

Instruction* LaneView::copy(const Instruction& original) {
  Instruction* clone = original.clone();
  for (Use& operand : clone->operands()) operand.set((*this)[operand.get()]);
  IRBuilder<>& builder = wave_.builder;
  clone->insertInto(builder.GetInsertBlock(), builder.GetInsertPoint());
  return clone;
}

}  // namespace shmemlab::plugin
