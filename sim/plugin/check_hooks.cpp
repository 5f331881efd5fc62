// Turns the marks of plain accesses into calls of the detector's hooks, which are made only in a
// checked run.

#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/lane_place.hpp"
#include "sim/plugin/library_pointers.hpp"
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

DenseSet<const Instruction*> marks_in_hosts_loops(const Function& function) {
  DenseSet<const Instruction*> marks;
  if (!hooks_accesses() || function.isDeclaration() || is_device_code(function)) return marks;
  for (auto cycle = scc_begin(&function); !cycle.isAtEnd(); ++cycle) {
    if (!cycle.hasCycle()) continue;
    for (const BasicBlock* block : *cycle) {
      for (const Instruction& mark : make_filter_range(*block, is_mark)) marks.insert(&mark);
    }
  }
  return marks;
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
        variable_bytes_(variable_bytes(*base_, mark.getDataLayout())),
        flags_(flags_of(mark) | place_flags(mark, accessors)) {}

  void emit(bool has_window) {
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
      emit_sweep(has_window && isPowerOf2_64(length->getZExtValue()) &&
                 length->getZExtValue() <= 16);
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
        {zero, zero, zero, zero, zero, zero, zero, zero, builder_.getInt64(variable_bytes_),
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

  Value* field(std::size_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), site(), offset);
  }
  Value* load(std::size_t offset) {
    return load_unchecked(builder_, builder_.getInt64Ty(), field(offset));
  }

  /// Leaves the builder in the other arm.
  void emit_if(Value* condition, function_ref<void()> body) {
    Instruction* holds = nullptr;
    Instruction* fails = nullptr;
    SplitBlockAndInsertIfThenElse(condition, builder_.GetInsertPoint(), &holds, &fails,
                                  MDBuilder(builder_.getContext()).createBranchWeights(16, 1));
    builder_.SetInsertPoint(holds);
    body();
    builder_.SetInsertPoint(fails);
  }

  void emit_window(Value* now) {
    Type* word = builder_.getInt64Ty();
    const std::uint64_t bytes = cast<ConstantInt>(bytes_)->getZExtValue();
    const unsigned shift = AccessSite::mask_shift(bytes);
    // The rotation puts an element that is not aligned far outside.
    Value* offset = builder_.CreateSub(now, load(offsetof(AccessSite, window_first)));
    Value* index = builder_.CreateIntrinsic(Intrinsic::fshr, {word},
                                            {offset, offset, builder_.getInt64(Log2_64(bytes))});
    Value* is_inside = builder_.CreateICmpULT(index, load(offsetof(AccessSite, window_elements)));
    Value* has_base = builder_.CreateICmpEQ(builder_.CreatePtrToInt(base_, word),
                                            load(offsetof(AccessSite, window_base)));
    emit_if(builder_.CreateAnd(is_inside, has_base), [&] {
      Value* masks =
          builder_.CreateIntToPtr(load(offsetof(AccessSite, masks)), builder_.getPtrTy());
      Value* mask = builder_.CreateGEP(word, masks, builder_.CreateLShr(now, shift + 6));
      Value* bits = builder_.CreateShl(
          builder_.getInt64(maskTrailingOnes<std::uint64_t>(static_cast<unsigned>(bytes >> shift))),
          builder_.CreateAnd(builder_.CreateLShr(now, shift), 63));
      store_unchecked(builder_, builder_.CreateOr(load_unchecked(builder_, word, mask), bits),
                      mask);
    });
  }

  // The hook makes the same tests, so unoptimised code leaves them out and stays small.
  void emit_sweep(bool has_window) {
    Value* now = key();
    if (!mark_.getFunction()->hasOptNone()) {
      const bool is_scattered = mark_.hasMetadata(scattered_metadata);
      if (has_window && is_scattered) emit_window(now);
      emit_if(builder_.CreateAnd(builder_.CreateICmpEQ(now, load(offsetof(AccessSite, next))),
                                 builder_.CreateICmpNE(now, load(offsetof(AccessSite, stop)))),
              [&] {
                store_unchecked(builder_,
                                builder_.CreateAdd(now, load(offsetof(AccessSite, stride))),
                                field(offsetof(AccessSite, next)));
              });
      if (has_window && !is_scattered) emit_window(now);
    }
    call(*builder_.GetInsertPoint(), offsetof(CheckHooks, access), {now, base_});
  }

  CallBase& mark_;
  IRBuilder<> builder_;
  Value* address_;
  Value* base_;
  Value* bytes_;
  std::uint64_t variable_bytes_;
  unsigned flags_;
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

bool is_library_header(const DIFile* file) {
  if (file == nullptr) return false;
  SmallString<256> path;
  if (!sys::path::is_absolute(file->getFilename())) path = file->getDirectory();
  sys::path::append(path, file->getFilename());
  sys::path::remove_dots(path, true);
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
         path.str().contains("/include/shmemlab/") || path.str().contains("/include/hip/");
}

unsigned place_flags(const Instruction& instruction, const Accessors& accessors) {
  if (is_library_wrapper(*instruction.getFunction())) return sim::abi::in_library_header;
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
    const DenseSet<const Instruction*> repeated = marks_in_hosts_loops(function);
    for (Instruction* instruction : reverse(all)) {
      auto* call = dyn_cast<CallBase>(instruction);
      if (call == nullptr) continue;
      const StringRef name = call->getCalledOperand()->getName();
      if (name == convergence_name) {
        call_check_hook(*call, *call, offsetof(CheckHooks, converge),
                        {call->getArgOperand(0), call->getArgOperand(1)});
        call->eraseFromParent();
      } else if (is_use_of_argument(*call)) {
        IRBuilder<> builder(call);
        enter_unlikely_branch(builder, builder.CreateIsNotNull(call->getArgOperand(0)));
        call->moveBefore(&*builder.GetInsertPoint());
      } else if (name == run_name || name == loop_name || is_mark(*call)) {
        MarkHook(*call, accessors).emit(repeated.contains(call));
      }
    }
  }
}

}  // namespace shmemlab::plugin
