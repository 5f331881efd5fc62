// Registers the plugin's passes in clang's pipeline.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "sim/plugin/checks.hpp"
#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {
namespace {

using Step = void (*)(llvm::Module&, llvm::ModuleAnalysisManager&);

struct RequiredPass : llvm::PassInfoMixin<RequiredPass> {
  Step step;

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) const {
    step(module, analyses);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct PruningPass : llvm::PassInfoMixin<PruningPass> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& /*analyses*/) {
    return prune_marks(function) ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }
};

void before_optimizing(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
  link_device_code(module);
  keep_call_sites(module);
  apply_scopes(module);
  mark_accesses(module);
}

llvm::FunctionAnalysisManager& of_functions(llvm::Module& module,
                                            llvm::ModuleAnalysisManager& analyses) {
  return analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
}

/// The loop over a row of threads (see rows.cpp) must not look like polling, so the polling hooks
/// are added first. Code that is compiled for the race detector gets no rows.
bool is_hooked_early(const llvm::Function& function) {
  return is_device_code(function) && !hooks_accesses();
}

void before_vectorizing(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
  auto& function_analyses = of_functions(module, analyses);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && is_hooked_early(function))
      hook_polling(function, function_analyses);
  }
  if (!hooks_accesses()) loop_over_rows(module, function_analyses);
}

// Hooks and indirect addressing come last, so that the optimiser sees the program as it is written
// and compute code stays as fast as it is natively.
void after_optimizing(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
  auto& function_analyses = of_functions(module, analyses);
  for (llvm::Function& function : module) {
    if (prune_marks(function))
      function_analyses.invalidate(function, llvm::PreservedAnalyses::none());
    if (!function.isDeclaration() && !is_hooked_early(function) &&
        (!kernels_only() || is_device_code(function)))
      hook_polling(function, function_analyses);
  }
  if (kernels_only()) return;
  hook_atomics(module);
  hook_marks(module);
  virtualize_cycle_counter(module);
  privatize_globals(module);
}

void register_steps(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, auto...) {
    passes.addPass(RequiredPass{{}, before_optimizing});
  });
  builder.registerPeepholeEPCallback(
      [](llvm::FunctionPassManager& passes, auto...) { passes.addPass(PruningPass{}); });
  builder.registerOptimizerEarlyEPCallback([](llvm::ModulePassManager& passes, auto...) {
    passes.addPass(RequiredPass{{}, before_vectorizing});
  });
  builder.registerOptimizerLastEPCallback([](llvm::ModulePassManager& passes, auto...) {
    passes.addPass(RequiredPass{{}, after_optimizing});
  });
}

}  // namespace
}  // namespace shmemlab::plugin

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "shmemlab", SHMEMLAB_VERSION, shmemlab::plugin::register_steps};
}
