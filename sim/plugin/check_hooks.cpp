// Turns the marks of plain accesses into calls of the detector's hooks, which are made only in a
// checked run.

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
using sim::abi::AccessSite;
using sim::abi::CheckHooks;

constexpr StringLiteral convergence_name = "shmemlab.converge";
constexpr StringLiteral run_name = "shmemlab.run_of_accesses";
constexpr StringLiteral loop_name = "shmemlab.loop_of_accesses";

void insert_mark(IRBuilder<>& builder, StringRef name, const Instruction& mark,
                 ArrayRef<Value*> arguments) {
  CallInst* call = call_hook(builder, name, arguments);
  call->setOnlyAccessesInaccessibleMemory();
  call->addFnAttr(Attribute::WillReturn);
  call->setDebugLoc(mark.getDebugLoc());
}

bool is_library_header(const DIFile* file) {
  if (file == nullptr) return false;
  SmallString<256> path;
  if (!sys::path::is_absolute(file->getFilename())) path = file->getDirectory();
  sys::path::append(path, file->getFilename());
  sys::path::remove_dots(path, true);
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.str().contains("/include/shmemlab/") || path.str().contains("/include/hip/");
}

bool enters_library_header(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() && callee->getSubprogram() != nullptr &&
         is_library_header(callee->getSubprogram()->getFile()) && place_flags(instruction, {}) == 0;
}

bool is_blind_wait(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && callee->isDeclaration() && call->getType()->isIntegerTy(64) &&
         call->use_empty() && callee->getName().contains("shmem_signal_wait_until");
}

/// Zero unless the pointer is a whole variable.
std::uint64_t variable_bytes(const Value& base, const DataLayout& layout) {
  if (const auto* local = dyn_cast<AllocaInst>(&base))
    return is_device_code(*local->getFunction())
               ? 0
               : local->getAllocationSize(layout).value_or(TypeSize::getZero()).getFixedValue();
  const auto* global = dyn_cast<GlobalVariable>(&base);
  return global != nullptr && global->hasExactDefinition() && !global->hasSection()
             ? layout.getTypeAllocSize(global->getValueType()).getFixedValue()
             : 0;
}

/// Turns a mark into the code that calls a hook.
class MarkHook {
 public:
  MarkHook(CallBase& mark, const Accessors& accessors)
      : mark_(mark),
        builder_(&mark),
        address_(mark.getArgOperand(Mark::address)),
        base_(mark.getArgOperand(Mark::base)),
        bytes_(mark.getArgOperand(Mark::bytes)),
        variable_bytes_(variable_bytes(*base_, mark.getDataLayout())) {
    // Only a store's flags vary, by whether it is silent.
    const auto* fixed = dyn_cast<ConstantInt>(mark.getArgOperand(Mark::flags));
    flags_ = (fixed != nullptr ? static_cast<unsigned>(fixed->getZExtValue())
                               : unsigned{sim::abi::writes_bytes}) |
             place_flags(mark, accessors);
  }

  void emit() {
    const auto* length = dyn_cast<ConstantInt>(bytes_);
    if (mark_.arg_size() > Mark::stride) {
      SmallVector<Value*, 6> arguments{address_, base_};
      append_range(arguments, drop_begin(mark_.args(), Mark::stride));
      call(mark_, is_loop_mark(mark_) ? offsetof(CheckHooks, loop) : offsetof(CheckHooks, run),
           arguments);
    } else if (variable_bytes_ != 0 && is_private(base_)) {
      emit_bounds_check();
    } else if (length == nullptr || length->getZExtValue() > UINT16_MAX ||
               (flags_ & (sim::abi::allocates_bytes | sim::abi::only_bounds)) != 0) {
      call(mark_, offsetof(CheckHooks, range), {address_, base_, bytes_});
    } else {
      emit_sweep();
    }
    mark_.eraseFromParent();
  }

 private:
  void call(Instruction& before, std::size_t hook, SmallVector<Value*, 6> arguments) {
    arguments.insert(arguments.begin(), site());
    call_check_hook(before, mark_, hook, arguments);
  }

  GlobalVariable* site() {
    if (site_ != nullptr) return site_;
    const auto* length = dyn_cast<ConstantInt>(bytes_);
    Constant* zero = builder_.getInt64(0);
    Constant* fields = ConstantStruct::getAnon(
        {zero, zero, zero, zero, builder_.getInt64(variable_bytes_),
         builder_.getInt32(length != nullptr ? static_cast<std::uint32_t>(length->getZExtValue())
                                             : 0),
         builder_.getInt32(flags_)});
    site_ = new GlobalVariable(*mark_.getModule(), fields->getType(), false,
                               GlobalValue::PrivateLinkage, fields, "shmemlab.site");
    site_->setSection("shmemlab_tables");
    GlobalValue::SanitizerMetadata metadata;
    metadata.NoAddress = true;
    site_->setSanitizerMetadata(metadata);
    return site_;
  }

  void emit_bounds_check() {
    flags_ |= sim::abi::only_bounds;
    Value* offset = builder_.CreatePtrDiff(builder_.getInt8Ty(), address_, base_);
    Value* end = builder_.CreateBinaryIntrinsic(Intrinsic::uadd_sat, offset, bytes_);
    enter_unlikely_branch(builder_,
                          builder_.CreateICmpUGT(end, builder_.getInt64(variable_bytes_)));
    call(*builder_.GetInsertPoint(), offsetof(CheckHooks, range), {address_, base_, bytes_});
  }

  Value* key() {
    Type* word = builder_.getInt64Ty();
    Value* key = builder_.CreatePtrToInt(address_, word);
    if (!is_device_code(*mark_.getFunction())) return key;
    Value* lane = load_unchecked(builder_, builder_.getInt16Ty(),
                                 wave_field(builder_, offsetof(sim::abi::GpuWave, lane)));
    Value* silent = builder_.CreateIsNotNull(
        builder_.CreateAnd(mark_.getArgOperand(Mark::flags), sim::abi::stores_silently));
    key = builder_.CreateOr(
        key, builder_.CreateShl(builder_.CreateZExt(silent, word), AccessSite::silent_bit));
    return builder_.CreateOr(
        key, builder_.CreateShl(builder_.CreateZExt(lane, word), AccessSite::lane_shift));
  }

  // The hook makes the same test, so unoptimised code leaves it out and stays small.
  void emit_sweep() {
    Value* now = key();
    if (!mark_.getFunction()->hasOptNone()) {
      const auto field = [&](std::size_t offset) {
        return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), site(), offset);
      };
      const auto load = [&](std::size_t offset) {
        return load_unchecked(builder_, builder_.getInt64Ty(), field(offset));
      };
      Instruction* goes_on = nullptr;
      Instruction* breaks = nullptr;
      SplitBlockAndInsertIfThenElse(
          builder_.CreateAnd(builder_.CreateICmpEQ(now, load(offsetof(AccessSite, next))),
                             builder_.CreateICmpNE(now, load(offsetof(AccessSite, stop)))),
          &mark_, &goes_on, &breaks);
      builder_.SetInsertPoint(goes_on);
      store_unchecked(builder_, builder_.CreateAdd(now, load(offsetof(AccessSite, stride))),
                      field(offsetof(AccessSite, next)));
      builder_.SetInsertPoint(breaks);
    }
    call(*builder_.GetInsertPoint(), offsetof(CheckHooks, access), {now, base_});
  }

  CallBase& mark_;
  IRBuilder<> builder_;
  Value* address_;
  Value* base_;
  Value* bytes_;
  std::uint64_t variable_bytes_;
  unsigned flags_ = 0;
  GlobalVariable* site_ = nullptr;
};

}  // namespace

Value* is_silent(StoreInst& store) {
  IRBuilder<> builder(&store);
  Value* value = store.getValueOperand();
  Type* type = value->getType();
  if (!is_device_code(*store.getFunction()) ||
      (!type->isIntOrPtrTy() && !type->isFloatingPointTy()))
    return builder.getFalse();
  Type* bits =
      builder.getIntNTy(static_cast<unsigned>(store.getDataLayout().getTypeSizeInBits(type)));
  LoadInst* old = builder.CreateAlignedLoad(bits, store.getPointerOperand(), store.getAlign());
  old->setNoSanitizeMetadata();
  old->setMetadata(old_value_metadata, MDNode::get(store.getContext(), {}));
  return builder.CreateFreeze(
      builder.CreateICmpEQ(old, builder.CreateBitOrPointerCast(value, bits)));
}

unsigned place_flags(const Instruction& instruction, const Accessors& accessors) {
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr) return 0;
  unsigned helpers = 0;
  for (; location != nullptr; location = location->getInlinedAt()) {
    if (is_library_header(location->getFile())) continue;
    if (!accessors.contains(location->getScope()->getSubprogram()))
      return helpers << sim::abi::helpers_shift;
    ++helpers;
  }
  return helpers == 0 ? unsigned{sim::abi::in_library_header} : helpers << sim::abi::helpers_shift;
}

void call_check_hook(Instruction& before, const Instruction& origin, std::size_t offset,
                     ArrayRef<Value*> arguments) {
  IRBuilder<> builder(&before);
  Value* hooks = before.getModule()->getOrInsertGlobal(
      sim::abi::check_hooks_symbol, ArrayType::get(builder.getInt8Ty(), sizeof(CheckHooks)));
  LoadInst* hook = builder.CreateLoad(
      builder.getPtrTy(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), hooks, offset));
  hook->setNoSanitizeMetadata();
  enter_unlikely_branch(builder, builder.CreateIsNotNull(hook));
  builder.SetCurrentDebugLocation(origin.getDebugLoc());
  call_hook(builder, hook, arguments)->setTailCallKind(CallInst::TCK_NoTail);
}

void mark_convergence(IRBuilder<>& builder, Value* lanes, bool asked) {
  CallInst* call = call_hook(builder, convergence_name, {lanes, builder.getInt32(asked ? 1 : 0)});
  call->setOnlyAccessesInaccessibleMemory();
  call->addFnAttr(Attribute::WillReturn);
}

void mark_run(IRBuilder<>& builder, const Instruction& mark, ArrayRef<Value*> arguments) {
  insert_mark(builder, run_name, mark, arguments);
}

void mark_loop(IRBuilder<>& builder, const Instruction& mark, ArrayRef<Value*> arguments) {
  insert_mark(builder, loop_name, mark, arguments);
}

bool is_loop_mark(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == loop_name;
}

void hook_marks(Module& module, const Accessors& accessors) {
  for (Function& function : module) {
    // Splitting a block moves all that follows, so the marks are handled from last to first.
    const auto all = instructions_now(function);
    for (Instruction* instruction : reverse(all)) {
      if (is_blind_wait(*instruction))
        call_check_hook(*instruction, *instruction, offsetof(CheckHooks, blind_wait), {});
      if (hooks_accesses() && enters_library_header(*instruction))
        call_check_hook(*instruction, *instruction, offsetof(CheckHooks, call), {});
      auto* call = dyn_cast<CallBase>(instruction);
      if (call == nullptr) continue;
      if (call->hasMetadata(lone_metadata))
        call_check_hook(*call, *call, offsetof(CheckHooks, lone_fetch), {});
      const StringRef name = call->getCalledOperand()->getName();
      if (name == convergence_name) {
        call_check_hook(*call, *call, offsetof(CheckHooks, converge),
                        {call->getArgOperand(0), call->getArgOperand(1)});
        call->eraseFromParent();
      } else if (name == run_name || name == loop_name || is_mark(*call)) {
        MarkHook(*call, accessors).emit();
      }
    }
  }
}

}  // namespace shmemlab::plugin
