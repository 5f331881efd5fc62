#include <llvm/IR/InstIterator.h>

#include "sim/plugin/device.hpp"

namespace shmemlab::plugin {

using namespace llvm;

void merge_address_spaces(Module& device) {
  for (Function& function : device) {
    for (Instruction& access : instructions(function)) {
      if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(access)) continue;
      IRBuilder<> builder(&access);
      Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
      address.set(builder.CreateAddrSpaceCast(address, builder.getPtrTy()));
    }
  }
}

}  // namespace shmemlab::plugin
