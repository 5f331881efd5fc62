#include "sim/plugin/chosen_globals.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>

#include <array>

#include "sim/abi/abi.hpp"
#include "sim/abi/unwritten.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;
namespace abi = sim::abi;

/// A variable that the program has put in a section of its choice. It must stay there, since code
/// may walk the section, so it is pinned.
bool is_users_section_data(const GlobalVariable& variable) {
  const StringRef section = variable.getSection();
  const auto starts_it = [&](const char* prefix) { return section.starts_with(prefix); };
  constexpr std::array reserved{"shmemlab",       "llvm.",       "__llvm", ".note", ".init_array",
                                ".preinit_array", ".fini_array", ".ctors", ".dtors"};
  return !section.empty() && is_own_definition(variable) && !variable.isConstant() &&
         !variable.isThreadLocal() && none_of(reserved, starts_it);
}

bool is_left_alone(const GlobalVariable& variable) {
  const StringRef name = variable.getName();
  const bool class_table =
      name.starts_with("_ZT") && name.size() > 3 && StringRef("VTCIS").contains(name[3]);
  return class_table || name.starts_with("llvm.") || name == "__dso_handle" ||
         name == StringRef(abi::countdown_symbol) || name == StringRef(abi::loop_turned_symbol) ||
         name == StringRef(abi::following_symbol) || name == StringRef(abi::gpu_wave_symbol) ||
         name == StringRef(abi::check_hooks_symbol) ||
         (variable.hasSection() && !is_users_section_data(variable)) ||
         variable.getAddressSpace() != 0 || is_instrumentation(variable);
}

}  // namespace

bool is_own_definition(const GlobalVariable& variable) {
  return !variable.isDeclarationForLinker();
}

bool is_instrumentation(const GlobalVariable& variable) {
  const StringRef name = variable.getName();
  return name.starts_with("__llvm") || name.starts_with("__prof") || name.starts_with("__sancov") ||
         (name.empty() && variable.hasSanitizerMetadata());
}

void for_each_address(Constant* value, std::uint64_t offset, const DataLayout& layout,
                      function_ref<void(std::uint64_t, GlobalVariable*)> action) {
  if (isa<ConstantAggregate>(value)) {
    auto* record = dyn_cast<StructType>(value->getType());
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      Constant* element = value->getAggregateElement(i);
      const std::uint64_t at = record != nullptr
                                   ? layout.getStructLayout(record)->getElementOffset(i)
                                   : layout.getTypeAllocSize(element->getType()) * i;
      for_each_address(element, offset + at, layout, action);
    }
    return;
  }
  if (layout.getTypeAllocSize(value->getType()) != layout.getPointerSize()) return;
  // Casts and added offsets leave the value an address; a difference of two does not.
  while (auto* expression = dyn_cast<ConstantExpr>(value)) {
    if (expression->getOpcode() == Instruction::Sub) return;
    value = expression->getOperand(0);
  }
  if (auto* variable = dyn_cast<GlobalVariable>(value)) action(offset, variable);
}

ChosenGlobals choose_globals(Module& module) {
  ChosenGlobals chosen;
  const auto choose = [&](GlobalVariable& variable) {
    return chosen.insert({&variable, static_cast<unsigned>(chosen.size())}).second;
  };
  for (GlobalVariable& variable : module.globals()) {
    const bool may_differ =
        !is_own_definition(variable) || !variable.isConstant() || variable.isThreadLocal();
    if (may_differ && !is_left_alone(variable)) choose(variable);
  }
  // A constant differs between PEs too if it holds the address of something that does.
  for (bool grew = true; grew;) {
    grew = false;
    for (GlobalVariable& variable : module.globals()) {
      if (chosen.contains(&variable) || is_left_alone(variable)) continue;
      for_each_address(variable.getInitializer(), 0, module.getDataLayout(),
                       [&](std::uint64_t, GlobalVariable* target) {
                         if (chosen.contains(target)) grew = choose(variable) || grew;
                       });
    }
  }
  return chosen;
}

}  // namespace shmemlab::plugin
