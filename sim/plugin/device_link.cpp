// Links a source's device code into its host code.

#include <dlfcn.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <array>
#include <memory>
#include <optional>

#include "sim/abi/abi.hpp"
#include "sim/plugin/chosen_globals.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/emit.hpp"
#include "sim/plugin/gcn/gcn.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/registers.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

constexpr StringLiteral device_attribute = "shmemlab-device";

struct DeviceCode {
  StringRef file;
  unsigned wave_size = 0;
  unsigned default_bound = 0;  ///< The largest block of a kernel without `__launch_bounds__`.
  bool is_private = false;     ///< `-fno-gpu-rdc`.
};

std::optional<DeviceCode> find_device_code(const Module& host) {
  const char* variable = std::getenv(sim::abi::device_code_variable);
  SmallVector<StringRef> lines;
  StringRef(variable != nullptr ? variable : "").split(lines, '\n');
  for (std::size_t i = 0; i + 4 < lines.size(); i += 5) {
    DeviceCode code{.file = lines[i + 1], .is_private = lines[i + 4] == "private"};
    if (lines[i] == host.getSourceFileName() && !lines[i + 2].getAsInteger(10, code.wave_size) &&
        !lines[i + 3].getAsInteger(10, code.default_bound))
      return code;
  }
  return std::nullopt;
}

/// Waits until the driver has compiled the device code. Returns false if that failed, which leaves
/// the file empty.
bool await_device_code(const DeviceCode& code) {
  if (const char* gate = std::getenv(sim::abi::device_code_gate_variable))
    static_cast<void>(MemoryBuffer::getFileAsStream(gate));
  std::uint64_t bytes = 0;
  return sys::fs::file_size(code.file, bytes) || bytes != 0;
}

std::unique_ptr<Module> read_device_code(StringRef file, LLVMContext& context) {
  SMDiagnostic error;
  std::unique_ptr<Module> device = getLazyIRFileModule(file, error, context);
  if (device) gcn::hide_foreign_intrinsics(*device);
  const std::string fault = device ? toString(device->materializeAll()) : error.getMessage().str();
  if (fault.empty()) return device;
  context.emitError("shmemlab: cannot read the device code: " + fault);
  return nullptr;
}

StringRef text_in(const Value* global) {
  return cast<ConstantDataArray>(cast<GlobalVariable>(global)->getInitializer())->getAsCString();
}

/// Host globals, each with the name of what it stands for in the device code.
using Pairs = SmallVector<std::pair<GlobalVariable*, std::string>>;

/// Clang lists the kernels and device variables in a function that would tell HIP of them.
Pairs registered_by(const Module& host, StringRef registrar) {
  Pairs pairs;
  const Function* function = host.getFunction(registrar);
  if (function == nullptr) return pairs;
  for (const User* user : function->users()) {
    const auto* call = cast<CallBase>(user);
    pairs.emplace_back(cast<GlobalVariable>(call->getArgOperand(1)),
                       text_in(call->getArgOperand(2)));
  }
  return pairs;
}

/// The functions that the headers have given this annotation, by name, each with its largest
/// number.
StringMap<std::uint64_t> annotated(const Module& module, StringRef annotation) {
  StringMap<std::uint64_t> numbers;
  const GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return numbers;
  for (const Use& use : annotations->getInitializer()->operands()) {
    const auto* entry = cast<Constant>(use.get());
    if (text_in(entry->getOperand(1)) != annotation) continue;
    const Constant* arguments = cast<GlobalVariable>(entry->getOperand(4))->getInitializer();
    std::uint64_t& number = numbers[entry->getOperand(0)->getName()];
    number =
        std::max(number, cast<ConstantInt>(arguments->getAggregateElement(0U))->getZExtValue());
  }
  return numbers;
}

// A bound may depend on the processor, which only the device's pass knows.
std::vector<BoundedKernel> bounds_of(const Pairs& handles, Module& device, unsigned default_bound) {
  const StringMap<std::uint64_t> threads = annotated(device, "shmemlab.launch_bounds");
  const StringMap<std::uint64_t> waves = annotated(device, "shmemlab.least_waves");
  const StringMap<std::uint64_t> registers = annotated(device, "shmemlab.max_registers");
  std::vector<BoundedKernel> kernels;
  for (const std::string& name : make_second_range(handles)) {
    Function* kernel = device.getFunction(name);
    kernels.push_back({kernel != nullptr && !kernel->isDeclaration() ? kernel : nullptr,
                       threads.lookup(name) != 0 ? threads.lookup(name) : default_bound,
                       waves.lookup(name), registers.lookup(name)});
  }
  return kernels;
}

void remove_registration(Module& module) {
  const auto is_clangs = [](const Value* value) {
    const StringRef name = value->getName();
    return name == "llvm.global.annotations" || name == "__clang_gpu_used_external" ||
           any_of(std::array{"__hip_module_", "__hip_register_", "__hip_fatbin", "__hip_gpubin_",
                             "__hip_cuid_"},
                  [&](const char* prefix) { return name.starts_with(prefix); });
  };
  removeFromUsedLists(module, is_clangs);
  for (GlobalObject& object : make_early_inc_range(module.global_objects())) {
    if (!is_clangs(&object)) continue;
    if (auto* function = dyn_cast<Function>(&object)) {
      // The function may be in the table of constructors, so it is emptied and not erased.
      function->deleteBody();
      function->setLinkage(GlobalValue::InternalLinkage);
      IRBuilder<>(BasicBlock::Create(module.getContext(), "", function)).CreateRetVoid();
    } else {
      object.replaceAllUsesWith(PoisonValue::get(object.getType()));
      object.eraseFromParent();
    }
  }
}

/// A function with a C name may also be the program's own, in another file. The C library's that
/// kernels can call are those that LLVM knows, the rest of <math.h>, and the compiler's helpers.
bool has_system_c_name(const Function& function) {
  static const TargetLibraryInfoImpl c_library{Triple()};
  static constexpr std::array prefixes{"llvm.", "shmemlab", "__ubsan_", "__asan_", "__sanitizer_"};
  const StringRef name = function.getName();
  LibFunc known{};
  if (c_library.getLibFunc(name, known) || name == "abort" ||
      any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); }))
    return true;
  // A complex float is passed as a vector.
  const auto is_real = [](const Type* type) { return type->isFPOrFPVectorTy(); };
  return (name.starts_with("_") || any_of(function.getFunctionType()->subtypes(), is_real)) &&
         dlsym(RTLD_DEFAULT, name.str().c_str()) != nullptr;
}

bool is_from_system_library(const Function& function) {
  static constexpr std::array prefixes{"_Znw", "_Zna",  "_Zdl",   "_Zda",
                                       "_ZSt", "_ZNSt", "_ZNKSt", "_ZN8shmemlab"};
  const StringRef name = function.getName();
  if (!function.isDeclarationForLinker()) return false;
  if (!name.starts_with("_Z")) return has_system_c_name(function);
  return is_rocshmem_function(function) ||
         any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void add_suffix(GlobalValue& value) {
  value.setName(value.getName() + device_suffix);
  if (auto* object = dyn_cast<GlobalObject>(&value); object != nullptr && object->hasComdat()) {
    object->setComdat(value.getParent()->getOrInsertComdat(value.getName()));
  }
}

/// Device code calls its own functions a wave at a time, and the system's a lane at a time.
void separate_functions(Module& device) {
  for (Function* function : to_vector(make_pointer_range(device))) {
    if (!is_from_system_library(*function)) {
      add_suffix(*function);
    } else if (!function->isDeclaration()) {
      function->setLinkage(GlobalValue::InternalLinkage);
    } else if (function->hasAddressTaken() && !function->isVarArg()) {
      function = make_forwarder(*function);
    } else {
      continue;
    }
    function->addFnAttr(device_attribute);
  }
  for (GlobalAlias& alias : device.aliases()) {
    if (alias.getValueType()->isFunctionTy()) add_suffix(alias);
  }
}

/// Clang renames a static variable once it sees the host use it, and leaves the old name in the
/// kernels that came before.
void unify_static_variables(Module& device) {
  SmallVector<std::pair<GlobalVariable*, GlobalVariable*>> renamed;
  for (GlobalVariable& late : device.globals()) {
    GlobalVariable* early = device.getNamedGlobal(late.getName().split(".static.").first);
    if (early != nullptr && early != &late) renamed.emplace_back(early, &late);
  }
  for (const auto& names : renamed) {
    removeFromUsedLists(device, [&](const Value* value) { return value == names.first; });
    names.first->replaceAllUsesWith(names.second);
    names.first->eraseFromParent();
  }
}

/// Clang takes a `__device__ const` for a constant of both sides, and so does not give it the name
/// by which the host knows it. The driver has had all constants kept; the others may go again.
void export_constants(Module& device, const Pairs& shadows) {
  removeFromUsedLists(device, [](const Constant* value) {
    const auto* variable = dyn_cast<GlobalVariable>(value);
    return variable != nullptr && variable->isConstant() && variable->hasLocalLinkage();
  });
  for (const auto& [shadow, name] : shadows) {
    GlobalVariable* constant = device.getNamedGlobal(StringRef(name).split(".static.").first);
    if (constant == nullptr || constant->getName() == name) continue;
    constant->setName(name);
    constant->setLinkage(GlobalValue::ExternalLinkage);
  }
}

/// Clang does not list a variable whose definition says `extern`.
void add_unlisted_shadows(const Module& device, Module& host, Pairs& shadows) {
  for (const GlobalVariable& variable : device.globals()) {
    GlobalVariable* twin = host.getNamedGlobal(variable.getName());
    if (variable.isExternallyInitialized() && twin != nullptr && twin->hasInitializer() &&
        isa<UndefValue>(twin->getInitializer()))
      shadows.emplace_back(twin, variable.getName());
  }
}

using Variables = DenseSet<const GlobalVariable*>;

/// The host's shadow of a device variable becomes the variable itself. Returns the constants that
/// both sides define, and now share.
Variables merge_variables(Module& device, Module& host, const Pairs& shadows) {
  for (const auto& [shadow, name] : shadows) {
    const GlobalVariable* real = device.getNamedGlobal(name);
    if (real == nullptr || real->isDeclaration()) continue;
    shadow->setInitializer(nullptr);
    shadow->setLinkage(GlobalValue::ExternalLinkage);
    shadow->setConstant(false);
    shadow->setComdat(nullptr);
    shadow->clearMetadata();
    shadow->setName(name);
  }
  Variables shared;
  for (GlobalVariable& variable : device.globals()) {
    const StringRef name = variable.getName();
    if (variable.hasAppendingLinkage()) continue;
    variable.setComdat(nullptr);
    if (variable.isExternallyInitialized()) variable.setConstant(false);
    const GlobalVariable* twin = host.getNamedGlobal(name);
    if (name.starts_with("_ZZ") || name.starts_with("_ZGV") || name.starts_with("_ZTV") ||
        name.starts_with("_ZTT") || name.starts_with("_ZTC")) {
      // A function's statics and a class's table belong with the device's version of the code.
      if (!name.starts_with("_ZTVN10__cxxabiv1")) add_suffix(variable);
    } else if (twin != nullptr && !twin->isDeclaration() && !twin->hasLocalLinkage() &&
               !variable.hasLocalLinkage()) {
      if (variable.isConstant() && !variable.use_empty()) shared.insert(&variable);
      variable.setInitializer(nullptr);
      variable.setLinkage(GlobalValue::ExternalLinkage);
    }
  }
  return shared;
}

/// Without relocatable device code, each source has its own device functions and variables.
StringSet<> private_names(const Module& device, const Pairs& shadows) {
  StringSet<> names;
  for (const GlobalObject& object : device.global_objects()) {
    if (object.getName().ends_with(device_suffix)) names.insert(object.getName());
  }
  for (const auto& [shadow, name] : shadows) names.insert(name);
  return names;
}

/// Clang exports static kernels and variables so that the host code can find them. After linking
/// they can be internal again, and so can those in `also`.
void hide_statics(Module& module, const StringSet<>& also) {
  for (GlobalObject& object : module.global_objects()) {
    const StringRef name = object.getName();
    if (object.isDeclarationForLinker() ||
        !(name.contains(".intern.") || name.contains(".static.") || also.contains(name)))
      continue;
    object.setLinkage(GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
  }
}

/// Tells the runtime which globals and literals are the device's. The first call says that there is
/// such a source.
void announce_variables(Module& device, const Pairs& shadows, const Variables& shared) {
  IRBuilder<> builder(device.getContext());
  Function* constructor =
      Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage,
                       "shmemlab.add_variables", device);
  builder.SetInsertPoint(BasicBlock::Create(device.getContext(), "", constructor));
  const auto announce = [&](Constant* address, std::uint64_t bytes, bool writable) {
    call_hook(builder, sim::abi::add_variable_symbol,
              {address, builder.getInt64(bytes), builder.getInt32(writable ? 1 : 0)});
  };
  announce(ConstantPointerNull::get(builder.getPtrTy()), 0, false);
  SmallVector<GlobalValue*> literals;
  for (GlobalVariable& variable : device.globals()) {
    variable.removeDeadConstantUsers();
    const bool is_unused = variable.use_empty() && variable.isDiscardableIfUnused() &&
                           !is_contained(make_second_range(shadows), variable.getName());
    const bool is_defined = !variable.isDeclarationForLinker() || shared.contains(&variable);
    if (is_unused || !is_defined || variable.hasAppendingLinkage() ||
        (variable.hasPrivateLinkage() && kernels_only()) ||
        variable.getSection() == "llvm.metadata" || variable.getName().starts_with("shmemlab.") ||
        is_instrumentation(variable))
      continue;
    if (variable.hasPrivateLinkage()) literals.push_back(&variable);
    announce(&variable, device.getDataLayout().getTypeAllocSize(variable.getValueType()),
             !variable.isConstant());
  }
  builder.CreateRetVoid();
  // A kernel cannot reach the host's literals, so it must not share an equal one with the host.
  for (GlobalValue* literal : literals) literal->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  appendToCompilerUsed(device, literals);
  // A constructor of an earlier priority would run before the emulator has started; see
  // sim/startup/first.c.
  constexpr int first_of_a_program = 101;
  appendToGlobalCtors(device, constructor, first_of_a_program);
}

}  // namespace

bool kernels_only() {
  const char* mode = std::getenv(sim::abi::plugin_mode_variable);
  return mode != nullptr && StringRef(mode) == sim::abi::kernels_mode;
}

bool is_device_code(const Function& function) { return function.hasFnAttribute(device_attribute); }

bool is_rocshmem_function(const Function& function) {
  StringRef name = function.getName();
  if (!function.isDeclaration() || !name.consume_front("_ZN8rocshmem")) return false;
  name.consume_front("9on_device");  // A real backend's inline namespace.
  name = name.ltrim("0123456789");
  return name.starts_with("rocshmem_") || name.starts_with("roc_shmem");
}

void link_device_code(Module& host) {
  const std::optional<DeviceCode> code = find_device_code(host);
  if (!code) return;
  if (!await_device_code(*code)) return host.getContext().emitError("the device code has errors");
  // The blocks' names are needed; see early_exits.cpp.
  host.getContext().setDiscardValueNames(false);
  std::unique_ptr<Module> device = read_device_code(code->file, host.getContext());
  if (!device) return;

  const Pairs handles = registered_by(host, "__hipRegisterFunction");
  Pairs shadows = registered_by(host, "__hipRegisterVar");
  const std::vector<BoundedKernel> bounds = bounds_of(handles, *device, code->default_bound);
  const StringMap<std::uint64_t> processors = annotated(*device, "shmemlab.processor");
  remove_registration(host);
  remove_registration(*device);
  unify_static_variables(*device);
  export_constants(*device, shadows);
  const std::vector<std::uint32_t> registers = count_registers(*device, bounds);

  gcn::lower_instructions(*device);
  separate_functions(*device);
  for (std::size_t i = 0; i < handles.size(); ++i) {
    const auto& [handle, name] = handles[i];
    KernelFacts facts{name + device_suffix.str(),
                      0,
                      bounds[i].max_threads,
                      code->wave_size,
                      processors.empty() ? 0 : processors.begin()->second,
                      registers[i]};
    if (Function* kernel = device->getFunction(facts.symbol)) {
      facts.static_shared_bytes = static_shared_bytes(*kernel);
      mark_kernel(*kernel, *cast<Function>(handle->getInitializer()));
    }
    describe_kernel(*handle, facts);
  }
  merge_address_spaces(*device);
  match_gpu_alignment(*device);
  mark_early_exits(*device);
  match_gpu_floats(*device);
  bind_shared_variables(*device);
  bind_thread_variables(*device);
  bind_host_variables(host);
  add_unlisted_shadows(*device, host, shadows);
  const Variables shared = merge_variables(*device, host, shadows);
  for (Function& function : *device) {
    if (function.isDeclaration()) continue;
    function.addFnAttr(device_attribute);
    function.addFnAttr(as_written_attribute);
  }
  announce_variables(*device, shadows, shared);
  const StringSet<> hidden = code->is_private ? private_names(*device, shadows) : StringSet<>();
  if (!Linker::linkModules(host, std::move(device))) hide_statics(host, hidden);
}

}  // namespace shmemlab::plugin
