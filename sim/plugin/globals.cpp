// Gives each PE its own global variables, and each of its threads its own thread-locals.
//
// Every use of a variable becomes `base + stride * index`, read from a descriptor. The variable
// itself stays where the linker puts it, as the initial value of the copies. Declarations get
// descriptors too: only the emulator knows whether their definitions were compiled this way.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/chosen_globals.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
namespace abi = sim::abi;

class Rewriter {
 public:
  explicit Rewriter(Module& module)
      : module_(module),
        builder_(module.getContext()),
        variables_(choose_globals(module)),
        pointer_(builder_.getPtrTy()),
        size_(builder_.getInt64Ty()),
        descriptor_(StructType::get(pointer_, size_, pointer_, pointer_, size_, pointer_,
                                    builder_.getInt32Ty(), builder_.getInt32Ty())),
        table_(new GlobalVariable(module, ArrayType::get(descriptor_, variables_.size()), false,
                                  GlobalValue::InternalLinkage, nullptr, "shmemlab.variables")) {}

  void run() {
    rewrite_uses();
    SmallVector<Constant*> descriptors;
    for (const auto& [variable, index] : variables_) {
      descriptors.push_back(describe(*variable));
      move_debug_info(*variable, index);
    }
    table_->setInitializer(
        ConstantArray::get(cast<ArrayType>(table_->getValueType()), descriptors));
    table_->setExternallyInitialized(true);
    table_->setSection("shmemlab_tables");
    hide_from_sanitizers(*table_);
    emit_unit();
    emit_pins();
  }

 private:
  static void hide_from_sanitizers(GlobalVariable& variable) {
    GlobalValue::SanitizerMetadata metadata;
    metadata.NoAddress = true;
    variable.setSanitizerMetadata(metadata);
  }

  Constant* index_of(const GlobalVariable& variable) {
    return module_.getOrInsertGlobal(
        variable.isThreadLocal() ? abi::thread_index_symbol : abi::pe_index_symbol, size_);
  }

  void rewrite_uses() {
    SmallVector<Constant*> constants;
    for (const auto& entry : variables_) constants.push_back(entry.first);
    convertUsersOfConstantsToInstructions(constants);

    MapVector<Function*, MapVector<GlobalVariable*, SmallVector<Use*>>> uses;
    for (const auto& entry : variables_) {
      for (Use& use : entry.first->uses()) {
        auto* user = dyn_cast<Instruction>(use.getUser());
        if (user != nullptr && !user->isEHPad())
          uses[user->getFunction()][entry.first].push_back(&use);
      }
    }
    SmallVector<std::pair<GetElementPtrInst*, GlobalVariable*>> thread_locals;
    for (auto& [function, by_variable] : uses) {
      const DominatorTree tree(*function);
      const LoopInfo loops(tree);
      for (auto& [variable, its_uses] : by_variable) {
        BasicBlock* block = place_for(its_uses, tree, loops);
        builder_.SetInsertPoint(block, block->getFirstNonPHIOrDbgOrAlloca());
        builder_.SetCurrentDebugLocation({});
        Value* address = compute_address(*variable);
        if (variable->isThreadLocal())
          thread_locals.emplace_back(cast<GetElementPtrInst>(address), variable);
        replace(its_uses, address);
      }
    }
    for (const auto& [address, variable] : thread_locals)
      fall_back_outside_jobs(*address, *variable);
  }

  /// In a process that is no job, nothing fills the descriptor in. Its base then stays the function
  /// that finds the system thread's own copy.
  void fall_back_outside_jobs(GetElementPtrInst& address, GlobalVariable& variable) {
    Instruction* next = address.getNextNode();
    Function* locator = locator_of(variable);
    builder_.SetInsertPoint(next);
    builder_.SetCurrentDebugLocation({});
    Value* unfilled = builder_.CreateICmpEQ(address.getPointerOperand(), locator);
    Instruction* outside = SplitBlockAndInsertIfThen(
        unfilled, next, false, MDBuilder(module_.getContext()).createUnlikelyBranchWeights());
    Value* own = IRBuilder<>(outside).CreateCall(locator);
    PHINode* chosen = IRBuilder<>(next).CreatePHI(pointer_, 2);
    address.replaceAllUsesWith(chosen);
    chosen->addIncoming(&address, address.getParent());
    chosen->addIncoming(own, outside->getParent());
  }

  /// As near the uses as possible, but outside every loop.
  static BasicBlock* place_for(ArrayRef<Use*> uses, const DominatorTree& tree,
                               const LoopInfo& loops) {
    BasicBlock* place = nullptr;
    for (const Use* use : uses) {
      auto* user = cast<Instruction>(use->getUser());
      auto* phi = dyn_cast<PHINode>(user);
      BasicBlock* block = phi != nullptr ? phi->getIncomingBlock(*use) : user->getParent();
      if (!tree.isReachableFromEntry(block)) block = tree.getRoot();
      place = place == nullptr ? block : tree.findNearestCommonDominator(place, block);
    }
    while (const Loop* loop = loops.getLoopFor(place)) {
      place = tree.getNode(loop->getHeader())->getIDom()->getBlock();
    }
    return place;
  }

  Value* compute_address(GlobalVariable& variable) {
    // A thread never changes its PE, so all three hold for as long as the function runs.
    const auto load = [&](Type* type, Value* address) {
      LoadInst* value = builder_.CreateLoad(type, address);
      value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(module_.getContext(), {}));
      value->setNoSanitizeMetadata();
      return value;
    };
    const auto field = [&](unsigned number) {
      return builder_.CreateConstInBoundsGEP2_32(descriptor_, table_, variables_[&variable],
                                                 number);
    };
    Value* offset = builder_.CreateMul(load(size_, field(1)), load(size_, index_of(variable)));
    return builder_.CreatePtrAdd(load(pointer_, field(0)), offset);
  }

  static void replace(ArrayRef<Use*> uses, Value* address) {
    for (Use* use : uses) {
      auto* intrinsic = dyn_cast<IntrinsicInst>(use->getUser());
      if (intrinsic != nullptr && intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address) {
        intrinsic->replaceAllUsesWith(address);
        intrinsic->eraseFromParent();
      } else {
        use->set(address);
      }
    }
  }

  Function* locator_of(GlobalVariable& variable) {
    Function*& locator = locators_[&variable];
    if (locator != nullptr) return locator;
    locator = Function::Create(FunctionType::get(pointer_, false), GlobalValue::PrivateLinkage,
                               "shmemlab.locate", module_);
    IRBuilder<> body(BasicBlock::Create(module_.getContext(), "", locator));
    body.CreateRet(body.CreateThreadLocalAddress(&variable));
    return locator;
  }

  Constant* describe(GlobalVariable& variable) {
    std::uint64_t bytes = 0;
    std::uint64_t alignment = 1;
    unsigned flags = variable.isThreadLocal() ? abi::Variable::per_thread : 0;
    if (!variable.hasLocalLinkage() || variable.hasSection()) flags |= abi::Variable::exported;
    if (is_own_definition(variable)) {
      flags |= abi::Variable::defined;
      if (variable.getInitializer()->isNullValue()) flags |= abi::Variable::zero;
      bytes = module_.getDataLayout().getTypeAllocSize(variable.getValueType());
      alignment = module_.getDataLayout().getPreferredAlign(&variable).value();
      set_aside(variable);
    }
    Constant* original =
        variable.isThreadLocal() ? static_cast<Constant*>(locator_of(variable)) : &variable;
    Constant* name =
        constant(ConstantDataArray::getString(module_.getContext(), variable.getName()));
    return ConstantStruct::get(descriptor_, original, builder_.getInt64(0), index_of(variable),
                               original, builder_.getInt64(bytes), name,
                               builder_.getInt32(alignment), builder_.getInt32(flags));
  }

  /// Keeps an initial value out of .data and .bss, whose contents the emulator must swap.
  static void set_aside(GlobalVariable& variable) {
    variable.setConstant(false);
    variable.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    if (variable.hasLocalLinkage()) variable.setComdat(nullptr);
    if (variable.isThreadLocal() || variable.hasCommonLinkage()) return;
    hide_from_sanitizers(variable);
    if (variable.hasSection()) return;
    variable.addAttribute("data-section", "shmemlab_data");
    variable.addAttribute("bss-section", "shmemlab_bss");
  }

  /// Has a debugger compute the address as the code does, so it shows the running PE's copy.
  void move_debug_info(GlobalVariable& variable, unsigned index) {
    using namespace dwarf;
    SmallVector<DIGlobalVariableExpression*> entries;
    variable.getDebugInfo(entries);
    variable.eraseMetadata(LLVMContext::MD_dbg);
    for (const DIGlobalVariableExpression* entry : entries) {
      // clang-format off
      SmallVector<std::uint64_t> address{
          DW_OP_plus_uconst, index * sizeof(abi::Variable),
          DW_OP_dup, DW_OP_plus_uconst, offsetof(abi::Variable, stride), DW_OP_deref,
          DW_OP_over, DW_OP_plus_uconst, offsetof(abi::Variable, index), DW_OP_deref, DW_OP_deref,
          DW_OP_mul, DW_OP_over, DW_OP_deref, DW_OP_plus};
      // clang-format on
      append_range(address, entry->getExpression()->getElements());
      LLVMContext& context = module_.getContext();
      table_->addDebugInfo(DIGlobalVariableExpression::get(context, entry->getVariable(),
                                                           DIExpression::get(context, address)));
    }
  }

  GlobalVariable* constant(Constant* value) {
    auto* variable = new GlobalVariable(module_, value->getType(), true,
                                        GlobalValue::PrivateLinkage, value, "shmemlab.constant");
    hide_from_sanitizers(*variable);
    return variable;
  }

  void emit_unit() {
    SmallVector<Constant*> fixups;
    IntegerType* word = builder_.getInt32Ty();
    StructType* fixup = StructType::get(word, word, size_);
    for (const auto& entry : variables_) {
      if (!is_own_definition(*entry.first)) continue;
      for_each_address(entry.first->getInitializer(), 0, module_.getDataLayout(),
                       [&](std::uint64_t offset, GlobalVariable* target) {
                         if (!variables_.contains(target)) return;
                         fixups.push_back(ConstantStruct::get(
                             fixup, builder_.getInt32(entry.second),
                             builder_.getInt32(variables_[target]), builder_.getInt64(offset)));
                       });
    }
    GlobalVariable* unit = constant(ConstantStruct::getAnon(
        {table_, builder_.getInt64(variables_.size()),
         constant(ConstantArray::get(ArrayType::get(fixup, fixups.size()), fixups)),
         builder_.getInt64(fixups.size()), builder_.getInt64(hooks_accesses() ? 1 : 0)}));
    emit_note(abi::Note::unit, unit);
  }

  void emit_pins() {
    std::string names;
    for (const auto& entry : variables_) {
      if (entry.first->hasSection()) names += entry.first->getName().str() + '\0';
    }
    if (names.empty()) return;
    emit_note(abi::Note::pins, constant(ConstantDataArray::getString(module_.getContext(), names)));
  }

  void emit_note(abi::Note kind, GlobalVariable* description) {
    IntegerType* word = builder_.getInt32Ty();
    std::string owner(abi::note_owner);
    owner.resize(alignTo(owner.size() + 1, 4));
    Constant* owner_bytes = ConstantDataArray::getString(module_.getContext(), owner, false);
    StructType* type = StructType::get(word, word, word, owner_bytes->getType(), word);
    GlobalVariable* note = constant(Constant::getNullValue(type));
    Constant* payload = cast<Constant>(builder_.CreateConstInBoundsGEP2_32(type, note, 0, 4));
    Constant* distance = ConstantExpr::getSub(ConstantExpr::getPtrToInt(description, size_),
                                              ConstantExpr::getPtrToInt(payload, size_));
    note->setInitializer(ConstantStruct::get(type, builder_.getInt32(abi::note_owner.size() + 1),
                                             builder_.getInt32(4),
                                             builder_.getInt32(static_cast<unsigned>(kind)),
                                             owner_bytes, ConstantExpr::getTrunc(distance, word)));
    note->setSection(abi::note_section);
    note->setAlignment(Align(4));
    appendToCompilerUsed(module_, {note});
  }

  Module& module_;
  IRBuilder<> builder_;
  ChosenGlobals variables_;
  DenseMap<GlobalVariable*, Function*> locators_;
  PointerType* pointer_;
  IntegerType* size_;
  StructType* descriptor_;
  GlobalVariable* table_;
};

}  // namespace

void privatize_globals(Module& module) {
  // Compiling this plugin's own output again must not add a second level.
  if (module.getNamedGlobal("shmemlab.variables") != nullptr) return;
  for (GlobalAlias& alias : module.aliases()) {
    if (isa_and_nonnull<GlobalVariable>(alias.getAliaseeObject())) {
      alias.replaceUsesWithIf(alias.getAliasee(),
                              [](const Use& use) { return !isa<ConstantArray>(use.getUser()); });
    }
  }
  for (GlobalVariable& variable : module.globals()) {
    if (is_instrumentation(variable) && is_own_definition(variable) && !variable.isConstant() &&
        !variable.hasSection()) {
      variable.setSection("shmemlab_tables");
    }
  }
  Rewriter(module).run();
}

}  // namespace shmemlab::plugin
