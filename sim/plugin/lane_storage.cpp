#include "sim/plugin/lane_storage.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>

#include "sim/abi/abi.hpp"
#include "sim/plugin/lane_place.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// The vectoriser takes no arrays of single bits.
Type* stored_type(Type* type) {
  return type->isIntegerTy(1) ? Type::getInt8Ty(type->getContext()) : type;
}

AllocaInst* allocate(const IRBuilder<>& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

}  // namespace

AllocaInst* LaneStorage::new_variable(Type* type) {
  return variables_.emplace_back(allocate(builder_, type));
}

AllocaInst* LaneStorage::new_memory(std::uint64_t bytes, Align alignment) {
  AllocaInst* memory = allocate(builder_, ArrayType::get(builder_.getInt8Ty(), bytes));
  memory->setAlignment(std::max(alignment, Align(16)));
  return memory;
}

LaneStorage::Array& LaneStorage::new_array(Type* element) {
  const DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
  return adopt(nullptr, element,
               new_memory(layout.getTypeAllocSize(element) * sim::abi::most_lanes,
                          layout.getABITypeAlign(element)));
}

LaneStorage::Array& LaneStorage::adopt(const Value* original, Type* element, Value* address) {
  Array& array = arrays_.emplace_back(Array{address, element, now_, now_});
  if (original != nullptr) arrays_of_[original] = &array;
  return array;
}

void LaneStorage::define(const Value& original, Value* value, Value* lane) {
  BasicBlock* block = builder_.GetInsertBlock();
  definitions_[&original] = {value,  lane, block, block->empty() ? nullptr : &block->back(),
                             guard_, now_};
}

void LaneStorage::go_to(const Definition& definition) {
  const bool is_first = definition.after == nullptr || isa<PHINode>(definition.after);
  builder_.SetInsertPoint(definition.block, is_first ? definition.block->getFirstNonPHIIt()
                                                     : std::next(definition.after->getIterator()));
  builder_.SetCurrentDebugLocation(is_first ? DebugLoc() : definition.after->getDebugLoc());
}

Value* LaneStorage::uniform_value(const Value& original) {
  const Definition& definition = definitions_.at(&original);
  if (definition.lane == nullptr && (definition.guard == nullptr || definition.guard == guard_))
    return definition.value;
  AllocaInst*& variable = uniform_variables_[&original];
  if (variable == nullptr) {
    const IRBuilder<>::InsertPointGuard resume(builder_);
    variable = new_variable(original.getType());
    go_to(definition);
    builder_.CreateStore(definition.value, variable);
    // Without this, the value would seem to live on into a later iteration that skips its region.
    if (definition.guard != nullptr)
      IRBuilder<>(definition.guard).CreateStore(UndefValue::get(original.getType()), variable);
  }
  return builder_.CreateLoad(original.getType(), variable);
}

LaneStorage::Array& LaneStorage::array_of(const Value& original) {
  if (Array* known = arrays_of_.lookup(&original)) return *known;
  Array& array = new_array(original.getType());
  arrays_of_[&original] = &array;
  if (const auto found = definitions_.find(&original); found != definitions_.end()) {
    const IRBuilder<>::InsertPointGuard resume(builder_);
    go_to(found->second);
    store(array, found->second.lane, found->second.value);
    array.first_use = found->second.moment;
  }
  return array;
}

Value* LaneStorage::use(Array& array) const {
  array.last_use = now_;
  return array.address;
}

Value* LaneStorage::load(Array& array, Value* lane) {
  Type* type = stored_type(array.element);
  Value* value = load_unchecked(builder_, type, builder_.CreateInBoundsGEP(type, use(array), lane));
  return type == array.element ? value : builder_.CreateIsNotNull(value);
}

void LaneStorage::store(Array& array, Value* lane, Value* value) {
  Type* type = stored_type(array.element);
  if (type != array.element) value = builder_.CreateSExt(builder_.CreateIsNotNull(value), type);
  store_unchecked(builder_, value, builder_.CreateInBoundsGEP(type, use(array), lane));
}

void LaneStorage::share_arrays() {
  SmallVector<Array*> own;
  for (Array& array : arrays_) {
    if (!isa<AllocaInst>(array.address)) continue;
    own.push_back(&array);
    // What goes into a loop or comes out of it must last through all iterations.
    for (const auto& [start, end] : loops_) {
      const bool overlaps = array.first_use <= end && array.last_use >= start;
      if (overlaps && (array.first_use < start || array.last_use > end)) {
        array.first_use = std::min(array.first_use, start);
        array.last_use = std::max(array.last_use, end);
      }
    }
  }
  stable_sort(own, [](const Array* a, const Array* b) { return a->first_use < b->first_use; });
  // For each size, the memory so far, by the last moment at which it is used.
  DenseMap<Type*, std::multimap<unsigned, AllocaInst*>> taken;
  for (const Array* array : own) {
    auto* memory = cast<AllocaInst>(array->address);
    auto& alike = taken[memory->getAllocatedType()];
    if (!alike.empty() && alike.begin()->first < array->first_use) {
      AllocaInst* spare = alike.extract(alike.begin()).mapped();
      spare->setAlignment(std::max(spare->getAlign(), memory->getAlign()));
      memory->replaceAllUsesWith(spare);
      std::exchange(memory, spare)->eraseFromParent();
    }
    alike.emplace(array->last_use, memory);
  }
}

void LaneStorage::finish() {
  share_arrays();
  DominatorTree tree(*builder_.GetInsertBlock()->getParent());
  PromoteMemToReg(variables_, tree);
}

}  // namespace shmemlab::plugin
