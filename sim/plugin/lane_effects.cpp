#include "sim/plugin/lane_effects.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include <numeric>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/chosen_globals.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/llvm_versions.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using Space = Footprint::Access::Space;

bool has_any(StringRef name, std::initializer_list<const char*> parts) {
  return any_of(parts, [&](const char* part) { return name.contains(part); });
}

bool is_rocshmem_query(const Function& function) {
  return is_rocshmem_function(function) &&
         has_any(function.getName(), {"_my_pe", "_n_pes", "shmem_ptr", "_translate_pe"});
}

bool is_counter(const Value* pointer) {
  const auto* variable = dyn_cast<GlobalVariable>(getUnderlyingObject(pointer));
  return variable != nullptr && is_instrumentation(*variable);
}

/// Where an object is, if other lanes may write it or see it written.
std::optional<Footprint::Access> locate(const Value* object) {
  if (isa<AllocaInst>(object) || is_place_memory(*object) || is_launch_memory(*object) ||
      is_counter(object))
    return std::nullopt;
  if (const auto* variable = dyn_cast<GlobalVariable>(object))
    return variable->isConstant() ? std::nullopt
                                  : std::optional(Footprint::Access{Space::global, variable});
  if (const auto* parameter = dyn_cast<Argument>(object);
      parameter != nullptr && is_kernel(*parameter->getParent())) {
    if (parameter->hasNoAliasAttr()) return {{Space::apart, parameter}};
    return {{Space::global}};
  }
  if (const auto* load = dyn_cast<LoadInst>(object);
      load != nullptr && is_launch_memory(*getUnderlyingObject(load->getPointerOperand())))
    return {{Space::global}};
  if (wave_buffer_of(*object)) return {{Space::apart, cast<CallInst>(object)->getArgOperand(0)}};
  if (const GlobalVariable* descriptor = shared_descriptor_of(*object)) {
    // All `extern` arrays are one. They have no size, and so the same constant stands for each.
    const Constant* bytes = descriptor->getInitializer()->getAggregateElement(1U);
    return {{Space::shared, bytes->isNullValue() ? bytes : descriptor}};
  }
  return Footprint::Access{};
}

/// Finds which bytes of an array's element the access is to. The array must be the same in all
/// lanes.
void find_field(Footprint::Access& access, const Value* pointer, const Value* object) {
  const auto* start = dyn_cast<Instruction>(pointer);
  if (start == nullptr || access.space == Space::any || isa<LoadInst>(object)) return;
  IndexScales scales;
  APInt offset(64, 0);
  while (const auto* step = dyn_cast<GEPOperator>(pointer)) {
    if (!step->collectOffset(start->getDataLayout(), 64, scales, offset)) return;
    pointer = step->getPointerOperand();
  }
  if (pointer != object) return;
  access.base = object;
  access.offset = offset.getSExtValue();
  for (const APInt& scale : make_second_range(scales))
    access.element_bytes = std::gcd(access.element_bytes, scale.abs().getZExtValue());
}

bool are_other_fields(const Footprint::Access& a, const Footprint::Access& b) {
  if (a.base == nullptr || a.base != b.base) return false;
  constexpr std::int64_t no_array = std::int64_t{1} << 40U;
  const auto common = static_cast<std::int64_t>(std::gcd(a.element_bytes, b.element_bytes));
  const std::int64_t period = common != 0 ? common : no_array;
  const auto distance =
      static_cast<std::uint64_t>((((b.offset - a.offset) % period) + period) % period);
  return distance >= a.bytes && static_cast<std::uint64_t>(period) - distance >= b.bytes;
}

bool may_overlap(const Footprint::Access& a, const Footprint::Access& b) {
  if (a.space == Space::any || b.space == Space::any) return true;
  return a.space == b.space && !are_other_fields(a, b) &&
         (a.object == nullptr || b.object == nullptr || a.object == b.object);
}

Footprint footprint_of_mark(const CallBase& mark) {
  Footprint footprint;
  // Flags that are not constant come from a load before the store, which has its footprint.
  if (const auto* flags = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::flags)))
    footprint.add(mark.getArgOperand(Mark::address),
                  (flags->getZExtValue() & sim::abi::writes_bytes) != 0);
  return footprint;
}

Footprint footprint_of_system_call(const CallBase& call, const Function& callee) {
  Footprint footprint;
  if (const auto* fill = dyn_cast<MemIntrinsic>(&call)) {
    const auto* length = dyn_cast<ConstantInt>(fill->getLength());
    const std::uint64_t bytes = length != nullptr ? length->getZExtValue() : 0;
    footprint.add(fill->getRawDest(), true, bytes);
    if (const auto* copy = dyn_cast<MemTransferInst>(fill))
      footprint.add(copy->getRawSource(), false, bytes);
    return footprint;
  }
  if (callee.isIntrinsic() || call.doesNotAccessMemory() || call.doesNotReturn() ||
      is_rocshmem_query(callee) || is_ubsan_report(call) ||
      callee.getName().starts_with("shmemlab_follow_") || wave_buffer_of(call))
    return footprint;
  // A mathematical function writes only through its pointers. Others, such as printf, have effects
  // whose order shows.
  const auto is_real = [](const Type* type) { return type->isFPOrFPVectorTy(); };
  if (none_of(callee.getFunctionType()->subtypes(), is_real)) footprint.add({.writes = true});
  for (const Value* argument : call.args()) {
    if (argument->getType()->isPointerTy()) footprint.add(argument, true);
  }
  return footprint;
}

}  // namespace

void Footprint::add(const Value* pointer, bool writes, std::uint64_t bytes) {
  SmallVector<const Value*, 2> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  for (const Value* object : objects) {
    std::optional<Access> access = locate(object);
    if (!access) continue;
    access->writes = writes;
    access->bytes = bytes;
    if (bytes != 0) find_field(*access, pointer, object);
    add(*access);
  }
}

// A long list would make a long stretch of code take quadratic time, so later reads lose their
// fields, and are then mostly in the list already.
void Footprint::add(const Access& access) {
  constexpr std::size_t most_with_fields = 32;
  const auto covers = [&](const Access& each) {
    return each.base == nullptr && each.space == access.space && each.object == access.object &&
           each.writes == access.writes;
  };
  if (any_of(accesses_, covers)) return;
  accesses_.push_back(access);
  if (accesses_.size() > most_with_fields) accesses_.back().base = nullptr;
}

void Footprint::add(const Footprint& other) {
  for (const Access& access : other.accesses_) add(access);
}

bool Footprint::writes() const {
  return any_of(accesses_, [](const Access& access) { return access.writes; });
}

bool Footprint::conflicts_with(const Footprint& other) const {
  return any_of(other.accesses_, [&](const Access& theirs) {
    return any_of(accesses_, [&](const Access& mine) {
      return (mine.writes || theirs.writes) && may_overlap(mine, theirs);
    });
  });
}

const Function* callee_of(const CallBase& call) {
  return dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
}

bool is_joint_function(const Function& function) {
  return is_rocshmem_function(function) && has_any(function.getName(), {"_wg", "_wave"});
}

std::optional<unsigned> wave_buffer_of(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  if (call == nullptr || call->getCalledOperand()->getName() != wave_buffer_name)
    return std::nullopt;
  return place_argument(value);
}

void LaneEffects::classify(const Function& function) {
  if (is_kernel(function) || function.isInterposable()) return;
  Footprint footprint;
  for (auto part = scc_begin(&function); !part.isAtEnd(); ++part) {
    for (const BasicBlock* block : *part) {
      if (!extend(footprint, *block, part.hasCycle())) return;
    }
  }
  Footprint summary;
  if (!footprint.empty()) summary.add({.writes = footprint.writes()});
  lane_functions_[&function] = summary;
}

Execution LaneEffects::execution_of(const Instruction& instruction) const {
  if (isa<FenceInst>(instruction)) return Execution::ordered;
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) {
    const bool is_ordered = instruction.isAtomic() || instruction.isVolatile();
    return is_ordered && !footprint_of(instruction).empty() ? Execution::ordered
                                                            : Execution::by_lane;
  }
  if (call->isInlineAsm()) return Execution::by_lane;
  const Function* callee = callee_of(*call);
  if (callee == nullptr) return Execution::wave_call;
  if (is_device_code(*callee))
    return is_lane_function(*callee) ? Execution::by_lane : Execution::wave_call;
  const StringRef name = callee->getName();
  if (name.starts_with("_ZN8shmemlab") || is_rocshmem_function(*callee))
    return is_rocshmem_query(*callee) ? Execution::by_lane : Execution::library;
  namespace abi = sim::abi;
  const std::string_view symbol = name;
  if (symbol == abi::shared_symbol) return Execution::by_lane;
  if (is_contained({abi::poll_symbol, abi::spin_symbol, abi::point_symbol, abi::loop_repeats_symbol,
                    abi::loop_ended_symbol},
                   symbol))
    return Execution::once;
  return StringSwitch<Execution>(name)
      .Case("shmemlab_wave_ballot", Execution::ballot)
      .Case(active_lanes_name, Execution::active)
      .Case("shmemlab_wave_join", Execution::join)
      .Case(leave_name, Execution::leave)
      .StartsWith("shmemlab_gpu_", Execution::once)
      .Default(Execution::by_lane);
}

// The race detector's mark must stay with its store, and so the first of them has the footprint.
Footprint LaneEffects::footprint_of(const Instruction& instruction) const {
  Footprint footprint;
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    const Function* callee = callee_of(*call);
    if (callee == nullptr) return footprint;
    if (is_mark(*call)) return footprint_of_mark(*call);
    footprint = is_device_code(*callee) ? lane_functions_.lookup(callee)
                                        : footprint_of_system_call(*call, *callee);
    for (unsigned i = 0; i < call->arg_size(); ++i) {
      if (call->isByValArgument(i)) footprint.add(call->getArgOperand(i), false);
    }
    return footprint;
  }
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return footprint;
  const bool is_store = isa<StoreInst>(instruction);
  const bool precedes_store = instruction.hasMetadata(old_value_metadata);
  if ((instruction.hasMetadata(LLVMContext::MD_nosanitize) && !precedes_store) ||
      (is_store && instruction.hasMetadata(marked_metadata)))
    return footprint;
  footprint.add(instruction.getOperand(is_store ? 1 : 0),
                !isa<LoadInst>(instruction) || precedes_store,
                instruction.getDataLayout().getTypeStoreSize(instruction.getAccessType()));
  return footprint;
}

bool LaneEffects::extend(Footprint& footprint, const BasicBlock& block, bool in_loop) const {
  // Nothing sees what a lane does just before it ends the job.
  const bool is_last = isa<UnreachableInst>(block.getTerminator());
  for (const Instruction& instruction : block) {
    if (execution_of(instruction) != Execution::by_lane || wave_buffer_of(instruction))
      return false;
    if (is_last) continue;
    const Footprint more = footprint_of(instruction);
    if (footprint.conflicts_with(more) || (in_loop && more.writes())) return false;
    footprint.add(more);
  }
  return true;
}

bool LaneEffects::is_varying(const Instruction& instruction) const {
  // A debugger should find each thread at each line.
  const bool is_debugged = instruction.getFunction()->hasOptNone() &&
                           !instruction.hasMetadata(LLVMContext::MD_nosanitize);
  if (const std::optional<Place> place = place_of(instruction))
    return *place != Place::wave_field || is_debugged;
  if (isa<LoadInst, StoreInst>(instruction)) {
    const bool is_checked =
        isa<StoreInst>(instruction)
            ? instruction.hasMetadata(marked_metadata) || instruction.isVolatile()
            : instruction.hasMetadata(old_value_metadata);
    return is_debugged || is_checked || is_counter(getLoadStorePointerOperand(&instruction));
  }
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction);
  if (call->isInlineAsm() || wave_buffer_of(*call) || is_use_of_argument(*call)) return false;
  const Function* callee = callee_of(*call);
  if (callee == nullptr || is_device_code(*callee)) return true;
  return !call->doesNotAccessMemory() && !is_rocshmem_query(*callee) && !is_joint_function(*callee);
}

}  // namespace shmemlab::plugin
