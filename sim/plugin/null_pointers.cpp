// Finds the lines that a null pointer from `shmem_ptr` can reach untested, so that a fault on any
// other line is not blamed on it; see abi::null_reaches_symbol.

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Path.h>

#include <set>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/flow.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

constexpr StringLiteral reaches_attribute = "shmemlab-null-reaches";

/// Whether every path from the pointer's definition compares it with null. UBSan's tests do not
/// count.
bool is_tested(Instruction& pointer) {
  const PostDominatorTree after(*pointer.getFunction());
  const auto* invoke = dyn_cast<InvokeInst>(&pointer);
  const BasicBlock* start = invoke != nullptr ? invoke->getNormalDest() : pointer.getParent();
  return flows_to(pointer, [&](const Use& use) {
    const auto* test = dyn_cast<ICmpInst>(use.getUser());
    return test != nullptr && !test->hasMetadata(LLVMContext::MD_nosanitize) &&
           isa<ConstantPointerNull>(test->getOperand(1 - use.getOperandNo())) &&
           after.dominates(test->getParent(), start);
  });
}

/// Such as `peers[pe]`, also of a container.
bool is_entry_of_table(const Value* address) {
  if (const auto* step = dyn_cast<GetElementPtrInst>(address)) {
    return !step->hasAllConstantIndices() || !step->getSourceElementType()->isStructTy() ||
           is_entry_of_table(step->getPointerOperand());
  }
  return isa<CallBase>(address);
}

class NullSearch {
 public:
  explicit NullSearch(CallBase& call) : module_(*call.getModule()) { values_.insert(&call); }

  /// See abi::null_reaches_symbol.
  std::string run() {
    for (std::size_t next = 0; next != values_.size();) {
      for (const Use& use : values_[next++]->uses()) follow(use);
    }
    return join(places_, " ") + (is_in_memory_ ? " * " : " ");
  }

 private:
  void follow(const Use& use) {
    auto& user = cast<Instruction>(*use.getUser());
    if (is_ubsan_report(user)) return;
    if (auto* store = dyn_cast<StoreInst>(&user); store != nullptr && use.getOperandNo() == 0)
      return follow_variable(*store->getPointerOperand());
    if (isa<ReturnInst>(user)) return follow_result(*user.getFunction());
    if (isa<CmpInst>(user) || (isa<GetElementPtrInst>(user) && use.getOperandNo() != 0)) return;
    if (!user.mayReadOrWriteMemory() && !isa<CallBase>(user)) return void(values_.insert(&user));
    if (const DILocation* place = user.getDebugLoc()) {
      places_.insert(
          ("/" + sys::path::filename(place->getFilename()) + ":" + Twine(place->getLine())).str());
    }
    if (auto* call = dyn_cast<CallBase>(&user)) follow_argument(*call, use.getOperandNo());
  }

  void follow_argument(CallBase& call, unsigned number) {
    Function* callee = call.getCalledFunction();
    if (callee != nullptr && callee->getName().contains("__device_stub__")) {
      // The kernel's symbol is the stub's, but for that part and its length.
      const StringRef rest = callee->getName().split("__device_stub__").second;
      for (Function& kernel : module_) {
        if (is_kernel(kernel) && kernel.getName().contains(rest) && number < kernel.arg_size())
          values_.insert(kernel.getArg(number));
      }
    } else if (callee != nullptr && !callee->isDeclaration() && number < callee->arg_size()) {
      values_.insert(callee->getArg(number));
    } else if (!isa<IntrinsicInst>(call)) {
      follow_memory();
    }
  }

  void follow_result(Function& function) {
    if (!function.isDiscardableIfUnused()) follow_memory();
    for (const Use& use : function.uses()) {
      if (is_direct_call(use)) values_.insert(use.getUser());
    }
  }

  void follow_variable(Value& address) {
    Value* variable = getUnderlyingObject(&address, 0);
    const bool is_own = is_private(variable);
    if (!variables_.insert(is_own ? variable : &address).second) return;
    const auto* field = dyn_cast<GetElementPtrInst>(&address);
    const auto holds_it = [&](const Value* other) {
      if (isa<AllocaInst, GlobalVariable>(variable) && getUnderlyingObject(other, 0) == variable)
        return true;
      const auto* its_field = dyn_cast<GetElementPtrInst>(other);
      return field != nullptr && its_field != nullptr &&
             field->getSourceElementType()->isStructTy() &&
             field->getSourceElementType() == its_field->getSourceElementType() &&
             equal(field->indices(), its_field->indices());
    };
    if (is_own) return follow_loads(*cast<AllocaInst>(variable)->getFunction(), holds_it);
    follow_memory();
    for (Function& function : module_) follow_loads(function, holds_it);
  }

  // It may then be copied anywhere, as to the device. Programs keep such pointers in tables.
  void follow_memory() {
    if (std::exchange(is_in_memory_, true)) return;
    for (Function& function : module_) follow_loads(function, is_entry_of_table);
  }

  void follow_loads(Function& function, function_ref<bool(const Value*)> holds_it) {
    for (Instruction& each : instructions(function)) {
      if (isa<LoadInst>(each) && each.getType()->isPointerTy() && holds_it(each.getOperand(0)))
        values_.insert(&each);
    }
  }

  Module& module_;
  SetVector<Value*> values_;
  DenseSet<const Value*> variables_;
  std::set<std::string> places_;
  bool is_in_memory_ = false;
};

}  // namespace

void note_null_pointers(Module& module) {
  for (Function& function : module) {
    if (!function.isDeclaration() || !function.getReturnType()->isPointerTy() ||
        !(function.getName().contains("shmem_ptr") ||
          function.getName().contains("shmem_team_ptr")))
      continue;
    for (const Use& use : function.uses()) {
      if (!is_direct_call(use)) continue;
      auto& call = cast<CallBase>(*use.getUser());
      call.addFnAttr(Attribute::get(module.getContext(), reaches_attribute,
                                    is_tested(call) ? " " : NullSearch(call).run()));
    }
  }
}

void hook_null_pointer(CallBase& call) {
  auto* invoke = dyn_cast<InvokeInst>(&call);
  if (!call.hasFnAttr(reaches_attribute) ||
      (invoke != nullptr && invoke->getNormalDest()->getSinglePredecessor() == nullptr))
    return;
  IRBuilder<> builder(invoke != nullptr ? &*invoke->getNormalDest()->getFirstInsertionPt()
                                        : call.getNextNode());
  enter_unlikely_branch(builder, builder.CreateIsNull(&call));
  call_hook(builder, sim::abi::null_reaches_symbol,
            builder.CreateGlobalString(call.getFnAttr(reaches_attribute).getValueAsString(),
                                       "shmemlab.constant"));
}

}  // namespace shmemlab::plugin
