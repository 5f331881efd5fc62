#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <algorithm>

#include "sim/plugin/device.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

/// A card loads and stores a `float4` at any word's address, where x86 would fault.
void relax_alignment(Instruction& instruction) {
  const auto relaxed = [](MaybeAlign alignment) {
    return std::min(alignment.valueOrOne(), Align(4));
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction); load != nullptr && !load->isAtomic()) {
    load->setAlignment(relaxed(load->getAlign()));
  } else if (auto* store = dyn_cast<StoreInst>(&instruction);
             store != nullptr && !store->isAtomic()) {
    store->setAlignment(relaxed(store->getAlign()));
  } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
    fill->setDestAlignment(relaxed(fill->getDestAlign()));
    if (auto* copy = dyn_cast<MemTransferInst>(fill))
      copy->setSourceAlignment(relaxed(copy->getSourceAlign()));
  } else if (auto* call = dyn_cast<CallBase>(&instruction)) {
    call->removeRetAttr(Attribute::Alignment);
    for (unsigned i = 0; i < call->arg_size(); ++i) {
      if (!call->isByValArgument(i)) call->removeParamAttr(i, Attribute::Alignment);
    }
  }
}

}  // namespace

void match_gpu_alignment(Module& device) {
  for (Function& function : device) {
    function.removeRetAttr(Attribute::Alignment);
    for (Argument& argument : function.args()) {
      if (!argument.hasByValAttr()) argument.removeAttr(Attribute::Alignment);
    }
    for (Instruction& instruction : instructions(function)) relax_alignment(instruction);
  }
}

}  // namespace shmemlab::plugin
