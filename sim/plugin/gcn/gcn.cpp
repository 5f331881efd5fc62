#include "sim/plugin/gcn/gcn.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Regex.h>

#include "sim/plugin/gcn/lowering.hpp"

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;

/// Before a declaration's name, it frees that for the library's function.
constexpr StringLiteral declared_prefix = "shmemlab.declared.";
constexpr StringLiteral builtin_prefix = "__builtin_amdgcn_";

void report(const Instruction& place, const Twine& what, const Unsupported& error) {
  place.getContext().diagnose(DiagnosticInfoUnsupported(
      *place.getFunction(), "shmemlab cannot run " + what + ": " + error.reason,
      place.getDebugLoc()));
}

void replace(CallBase& call, Value* result) {
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(result != nullptr ? result : Constant::getNullValue(call.getType()));
  call.eraseFromParent();
}

SmallVector<StringRef> lines_of(StringRef text) {
  SmallVector<StringRef> lines;
  for (const StringRef line : split(text, '\n')) {
    const StringRef code = line.split(';').first.split("//").first.trim();
    if (!code.empty()) lines.push_back(code);
  }
  return lines;
}

void lower_assembly(CallBase& statement, Library& library) {
  const auto& assembly = *cast<InlineAsm>(statement.getCalledOperand());
  // For x86, a bar separates two dialects, and clang marks it.
  const std::string code = join(to_vector(split(assembly.getAsmString(), "$|")), "|");
  const SmallVector<StringRef> lines = lines_of(code);
  // Without instructions and operands it is a barrier to the compiler, on any processor.
  if (lines.empty() && statement.getType()->isVoidTy() && statement.arg_size() == 0) return;
  std::string what = "this assembly";
  try {
    if (!isa<CallInst>(statement)) refuse("it jumps");
    Bits bits(&statement);
    Registers registers(bits, statement);
    for (const StringRef text : lines) {
      const std::string mnemonic = text.substr(0, text.find_first_of(" \t")).lower();
      what = "the GPU instruction '" + mnemonic + "'";
      if (lower_hint(bits, mnemonic)) continue;
      if (StringRef(mnemonic).contains(':') || StringRef(mnemonic).contains("branch"))
        refuse("labels and branches are not supported");
      Operands operands(text.drop_front(mnemonic.size()), bits, registers);
      const Line line{mnemonic, operands, registers, bits, library, assembly.hasSideEffects()};
      if (!lower_control(line) && !lower_memory(line)) lower_operation(line);
      operands.refuse_other_modifiers();
    }
    replace(statement, registers.finish());
  } catch (const Unsupported& error) {
    report(statement, what, error);
    if (isa<CallInst>(statement)) replace(statement, nullptr);
  }
}

/// LLVM's name ends in the types that it is overloaded for. The library's has as many of them as it
/// needs to tell its functions apart.
Function* find_intrinsic(Library& library, StringRef name) {
  static const Regex type("^(v[0-9]+)?(i|f|bf|p)[0-9]+$");
  for (;; name = name.rsplit('_').first) {
    if (Function* found = library.find_instruction("llvm_" + name)) return found;
    if (Function* found = library.find(builtin_prefix + name)) return found;
    if (!type.match(name.rsplit('_').second)) return nullptr;
  }
}

/// A program's declaration may have another type of the same size, or another size of flag.
Value* call_as_declared(IntrinsicCall& call, Function* function) {
  if (function == nullptr) refuse("it is not supported");
  call.expect(function->arg_size());
  for (const auto& [parameter, argument] : zip(function->args(), call.arguments)) {
    const unsigned wanted = call.bits.width_of(type_of_parameter(parameter));
    const unsigned given = call.bits.width_of(argument->getType());
    if (wanted != given && std::max(wanted, given) > 32 && !isa<ConstantInt>(argument))
      refuse("its argument " + Twine(parameter.getArgNo() + 1) + " must have " + Twine(wanted) +
             " bits");
  }
  return call_with_bits(call.bits, *function, call.arguments);
}

Value* lower_amdgcn_intrinsic(IntrinsicCall& call) {
  if (lower_hint(call.bits, call.name)) return nullptr;
  if (call.name == "s_setreg") {
    call.expect(2);
    set_hardware_register(call.bits, constant_of(call.arguments[0]), call.arguments[1]);
    return nullptr;
  }
  if (Value* result = lower_buffer_intrinsic(call)) return result;
  return call_as_declared(call, find_intrinsic(call.library, call.name));
}

void lower_call(CallInst& call, StringRef symbol, Library& library) {
  Value* result = nullptr;
  try {
    if (call.hasStructRetAttr()) refuse("its result does not fit in registers");
    Bits bits(&call);
    StringRef rest = symbol;
    const bool is_amdgcn = rest.consume_front(builtin_prefix) || rest.consume_front("llvm.amdgcn.");
    std::string name = rest.str();
    std::ranges::replace(name, '.', '_');
    IntrinsicCall intrinsic{name, arguments_of(bits, call), call.getType(), bits, library};
    Value* value = is_amdgcn ? lower_amdgcn_intrinsic(intrinsic)
                             : call_as_declared(intrinsic, library.find(symbol));
    if (!call.getType()->isVoidTy()) {
      if (value == nullptr || value->getType()->isVoidTy()) refuse("it has no result");
      result = bits.as(value, call.getType());
    }
  } catch (const Unsupported& error) {
    report(call, "'" + symbol + "'", error);
  }
  replace(call, result);
}

/// What is left are pointers to it.
void lower_other_uses(Function& declared, StringRef symbol, Library& library) {
  try {
    Function* found = library.find(symbol);
    if (found == nullptr) refuse("its address cannot be taken");
    declared.replaceAllUsesWith(found);
  } catch (const Unsupported& error) {
    // A cast of the address is a constant, which has no line until it is an instruction.
    convertUsersOfConstantsToInstructions({&declared});
    for (const User* user : declared.users()) {
      if (const auto* place = dyn_cast<Instruction>(user))
        return report(*place, "'" + symbol + "'", error);
    }
    declared.getContext().emitError("shmemlab cannot run '" + symbol + "': " + error.reason);
  }
}

}  // namespace

void hide_foreign_intrinsics(Module& device) {
  for (Function& function : device) {
    if (!function.getName().starts_with("llvm.")) continue;
    SmallVector<Type*> overloads;
    if ((!function.isTargetIntrinsic() || function.getName().starts_with("llvm.x86.")) &&
        Intrinsic::getIntrinsicSignature(&function, overloads))
      continue;
    function.setName(declared_prefix + function.getName());
    function.setAttributes({});
  }
}

void lower_instructions(Module& device) {
  SmallVector<Function*> declarations;
  SmallVector<CallBase*> statements;
  for (Function& function : device) {
    const StringRef name = function.getName();
    if (function.isDeclaration() && (name.starts_with(builtin_prefix) ||
                                     name.starts_with("__ocml_") || name.starts_with("__ockl_")))
      function.setName(declared_prefix + name);
    if (function.getName().starts_with(declared_prefix)) declarations.push_back(&function);
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      if (call != nullptr && call->isInlineAsm()) statements.push_back(call);
    }
  }
  Library library(device);
  for (CallBase* statement : statements) lower_assembly(*statement, library);
  for (Function* declared : declarations) {
    const StringRef symbol = declared->getName().drop_front(declared_prefix.size());
    for (Use& use : make_early_inc_range(declared->uses())) {
      auto* call = dyn_cast<CallInst>(use.getUser());
      if (call != nullptr && call->isCallee(&use)) lower_call(*call, symbol, library);
    }
    if (!declared->use_empty()) lower_other_uses(*declared, symbol, library);
    if (declared->use_empty()) declared->eraseFromParent();
  }
  library.link();
}

}  // namespace shmemlab::plugin::gcn
