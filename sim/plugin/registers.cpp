#include "sim/plugin/registers.hpp"

#include <fcntl.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/Errno.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/TargetParser.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "sim/abi/abi.hpp"
#include "sim/plugin/amdgpu_module.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/llvm_versions.hpp"

namespace shmemlab::plugin {
namespace {

using namespace llvm;

bool name_has_any(const Value& value, std::initializer_list<StringRef> parts) {
  return any_of(parts, [&](StringRef part) { return value.getName().contains(part); });
}

/// Whether a loop around it may be waiting for another block.
bool may_see_other_blocks(const Instruction& instruction) {
  if (instruction.use_empty()) return false;
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr) return instruction.isAtomic() || instruction.isVolatile();
  const Function* callee = call->getCalledFunction();
  return call->isInlineAsm() || (callee != nullptr && is_rocshmem_function(*callee) &&
                                 !name_has_any(*callee, {"my_pe", "n_pes", "_ptr", "ctx_create"}));
}

/// Only such a kernel needs its blocks to be resident together.
bool may_wait(const Function& kernel) {
  SetVector<const Function*> reached;
  reached.insert(&kernel);
  bool reads = false;
  bool loops = false;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Function& function = *reached[next];
    if (function.isDeclaration()) {
      if (function.getName() == "shmemlab_gpu_grid_barrier" ||
          (is_rocshmem_function(function) &&
           !name_has_any(function, {"_put", "_get", "_atomic_"}) &&
           name_has_any(function,
                        {"wait", "barrier", "sync", "reduce", "broadcast", "collect", "alltoall"})))
        return true;
      continue;
    }
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    FindFunctionBackedges(function, back_edges);
    loops = loops || !back_edges.empty();
    for (const Instruction& instruction : instructions(function)) {
      reads = reads || may_see_other_blocks(instruction);
      for (const Value* operand : instruction.operands()) {
        if (const auto* used = dyn_cast<Function>(operand)) reached.insert(used);
      }
    }
  }
  return reads && loops;
}

/// The back end ends the process on code that it cannot compile, and that must only leave a count
/// unknown. The child also has its own copy of the module to change.
void run_in_child(function_ref<void()> work) {
  const pid_t child = fork();
  if (child > 0) sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  if (child != 0) return;
  // Clang's handlers would print a crash report, and remove its output.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT})
    std::signal(signal, [](int) { _exit(EXIT_FAILURE); });
  remove_fatal_error_handler();
  install_fatal_error_handler([](void*, const char*, bool) { _exit(EXIT_FAILURE); });
  work();
  _exit(EXIT_SUCCESS);
}

void optimize_for(TargetMachine& machine, Module& module) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager cycles;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
}

/// Drops the module's other functions.
std::uint32_t compile_and_count(TargetMachine& machine, Function& entry) {
  replace_calls(entry);
  for (Function& function : *entry.getParent()) {
    if (&function != &entry) function.deleteBody();
  }
  SmallString<0> assembly;
  raw_svector_ostream stream(assembly);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile)) return 0;
  passes.run(*entry.getParent());
  std::uint32_t count = 0;
  assembly.str().rsplit(".vgpr_count:").second.ltrim().consumeInteger(10, count);
  return count;
}

/// ROCm's compiler is another version, with its own headers, and may need somewhat fewer.
std::uint32_t with_margin(std::uint32_t count, const BoundedKernel& kernel) {
  constexpr std::uint32_t margin_share = 16;
  count -= std::min(count, (count / margin_share) + 4);
  return kernel.max_registers != 0 && kernel.max_registers < count
             ? static_cast<std::uint32_t>(kernel.max_registers)
             : count;
}

/// The one that the source is built for, if it is an Instinct card that this LLVM knows. gfx942
/// has the same registers as gfx950, and stands in for it.
StringRef counted_processor() {
  const char* wanted = std::getenv(sim::abi::processor_variable);
  const bool is_known = wanted != nullptr &&
                        is_contained({"gfx90a", "gfx940", "gfx941", "gfx950"}, StringRef(wanted)) &&
                        AMDGPU::parseArchAMDGCN(wanted) != AMDGPU::GK_NONE;
  return is_known ? wanted : "gfx942";
}

void count_in_child(Module& module, ArrayRef<BoundedKernel> kernels, std::uint32_t* counts) {
  module.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  module.getContext().setDiagnosticHandlerCallBack([](const DiagnosticInfo* info, void*) {
    if (info->getSeverity() == DS_Error) _exit(EXIT_FAILURE);
  });
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const Target* target = TargetRegistry::lookupTarget(triple_argument(triple), error);
  if (target == nullptr) return;
  const std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple_argument(triple), counted_processor(), "", {}, Reloc::PIC_,
                                  std::nullopt, CodeGenOptLevel::Aggressive));
  const std::vector<Function*> entries = retarget_to_amdgpu(module, *machine, kernels);
  optimize_for(*machine, module);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i] != nullptr)
      run_in_child(
          [&] { counts[i] = with_margin(compile_and_count(*machine, *entries[i]), kernels[i]); });
  }
}

}  // namespace

std::vector<std::uint32_t> count_registers(Module& device, ArrayRef<BoundedKernel> kernels) {
  std::vector<std::uint32_t> counts(kernels.size());
  // It takes about as long as a build for the card, so ordinary builds go without.
  if (!hooks_accesses()) return counts;
  std::vector<BoundedKernel> waiting(kernels);
  for (BoundedKernel& kernel : waiting) {
    if (kernel.function != nullptr && !may_wait(*kernel.function)) kernel.function = nullptr;
  }
  if (none_of(waiting, [](const BoundedKernel& kernel) { return kernel.function != nullptr; }))
    return counts;
  const std::size_t bytes = counts.size() * sizeof(std::uint32_t);
  void* shared = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return counts;
  run_in_child([&] { count_in_child(device, waiting, static_cast<std::uint32_t*>(shared)); });
  std::memcpy(counts.data(), shared, bytes);
  munmap(shared, bytes);
  return counts;
}

}  // namespace shmemlab::plugin
