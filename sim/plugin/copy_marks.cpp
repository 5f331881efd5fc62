// Finds the loads whose values are only stored again; see abi::copies_value. The mark of such a
// load is the last one before that of its store, and every pass keeps it so.

#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// The first of its kind before the next call or write.
template <class Access>
const Access* access_after(const Instruction& mark) {
  for (const Instruction* next = mark.getNextNode(); next != nullptr; next = next->getNextNode()) {
    if (const auto* access = dyn_cast<Access>(next))
      return getLoadStorePointerOperand(access) == mark.getOperand(Mark::address) ? access
                                                                                  : nullptr;
    if (next->mayWriteToMemory()) break;
  }
  return nullptr;
}

MemoryLocation written_by(const Instruction& write) {
  if (const auto* fill = dyn_cast<MemIntrinsic>(&write)) return MemoryLocation::getForDest(fill);
  if (isa<StoreInst>(write)) return MemoryLocation::get(&write);
  const auto* bytes = dyn_cast<ConstantInt>(write.getOperand(Mark::bytes));
  return MemoryLocation(write.getOperand(Mark::address),
                        bytes != nullptr ? LocationSize::precise(bytes->getZExtValue())
                                         : LocationSize::afterPointer());
}

/// Whether the two overlap. Empty if they are in one object, and that is all that is known.
std::optional<bool> overlap(const MemoryLocation& a, const MemoryLocation& b,
                            const DataLayout& layout) {
  const std::optional<std::int64_t> distance = b.Ptr->getPointerOffsetFrom(a.Ptr, layout);
  if (!distance)
    return getUnderlyingObject(a.Ptr) != getUnderlyingObject(b.Ptr) ? std::optional(false)
                                                                    : std::nullopt;
  const LocationSize first = *distance >= 0 ? a.Size : b.Size;
  return !first.hasValue() || static_cast<std::uint64_t>(std::abs(*distance)) < first.getValue();
}

}  // namespace

unsigned flags_of(const Instruction& mark) {
  // Only a store's flags vary, by whether it is silent.
  const auto* fixed = dyn_cast<ConstantInt>(mark.getOperand(Mark::flags));
  return fixed != nullptr ? static_cast<unsigned>(fixed->getZExtValue())
                          : unsigned{sim::abi::writes_bytes};
}

void set_flags(Instruction& mark, unsigned flags) {
  mark.setOperand(Mark::flags, ConstantInt::get(mark.getOperand(Mark::flags)->getType(), flags));
}

bool is_copy_mark(const Instruction& instruction) {
  return is_mark(instruction) && (flags_of(instruction) & sim::abi::copies_value) != 0;
}

Instruction* mark_after(Instruction& mark) {
  for (Instruction* next = mark.getNextNode(); next != nullptr; next = next->getNextNode()) {
    if (is_mark(*next)) return next;
    if (next->mayWriteToMemory() && !isAssumeLikeIntrinsic(next)) break;
  }
  return nullptr;
}

Instruction* mark_of_copy(Instruction& write) {
  constexpr int farthest = 256;
  const MemoryLocation bytes = written_by(write);
  Instruction* next = write.getNextNode();
  for (int left = farthest; left != 0 && next != nullptr; --left, next = next->getNextNode()) {
    const auto overlaps = [&] { return overlap(bytes, written_by(*next), write.getDataLayout()); };
    if (is_mark(*next)) {
      if (cast<CallInst>(next)->hasFnAttr(after_copy_attribute) && overlaps() == true) return next;
    } else if (isa<StoreInst, MemIntrinsic>(next)) {
      if (overlaps() != false) break;
    } else if (next->mayWriteToMemory() && !isAssumeLikeIntrinsic(next)) {
      break;
    }
  }
  return nullptr;
}

void pair_copies(Function& function) {
  for (Instruction& mark : instructions(function)) {
    if (!is_mark(mark) || flags_of(mark) != 0) continue;
    const Instruction* next = mark_after(mark);
    if (next == nullptr || flags_of(*next) != sim::abi::writes_bytes ||
        is_private(mark.getOperand(Mark::address)) || is_private(next->getOperand(Mark::address)))
      continue;
    const auto* store = access_after<StoreInst>(*next);
    if (store != nullptr && store->getValueOperand() == access_after<LoadInst>(mark))
      set_flags(mark, sim::abi::copies_value);
  }
}

void unpair_copy(Instruction& mark) {
  if (is_copy_mark(mark)) return set_flags(mark, 0);
  for (Instruction* before = mark.getPrevNode(); before != nullptr;
       before = before->getPrevNode()) {
    if (is_copy_mark(*before)) set_flags(*before, 0);
    if (is_mark(*before)) return;
  }
}

}  // namespace shmemlab::plugin
