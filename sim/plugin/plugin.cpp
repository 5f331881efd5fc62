// Registers the plugin's passes in clang's pipeline.

#include <llvm/Config/llvm-config.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR == 19
#include <llvm/Passes/PassPlugin.h>
#else
#include <llvm/Plugins/PassPlugin.h>
#endif

#include "sim/abi/abi.hpp"
#include "sim/plugin/checks.hpp"
#include "sim/plugin/device.hpp"
#include "sim/plugin/flow.hpp"
#include "sim/plugin/library_hooks.hpp"
#include "sim/plugin/passes.hpp"
#include "sim/plugin/scopes.hpp"

namespace shmemlab::plugin {
namespace {

using Stage = std::function<void(llvm::Module&, llvm::ModuleAnalysisManager&)>;

struct RequiredPass : llvm::PassInfoMixin<RequiredPass> {
  Stage stage;

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) const {
    stage(module, analyses);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct PruningPass : llvm::PassInfoMixin<PruningPass> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& /*analyses*/) {
    return !is_device_code(function) && prune_marks(function) ? llvm::PreservedAnalyses::none()
                                                              : llvm::PreservedAnalyses::all();
  }
};

struct HoistingPass : llvm::PassInfoMixin<HoistingPass> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses) {
    return hoist_marks(function, analyses) ? llvm::PreservedAnalyses::none()
                                           : llvm::PreservedAnalyses::all();
  }
};

void before_optimizing(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
  link_device_code(module);
  keep_call_sites(module);
  note_null_pointers(module);
  apply_scopes(module);
  if (hooks_accesses()) note_accessors(module);
  mark_accesses(module);
}

llvm::FunctionAnalysisManager& of_functions(llvm::Module& module,
                                            llvm::ModuleAnalysisManager& analyses) {
  return analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
}

Stage before_simplifying(llvm::PassBuilder& builder, llvm::OptimizationLevel level) {
  const bool optimizes_all = level != llvm::OptimizationLevel::O0;
  const bool optimizes_kernels =
      !optimizes_all && std::getenv(sim::abi::optimize_kernels_variable) != nullptr;
  return [=, &builder](llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
    compile_for_waves(module, of_functions(module, analyses), optimizes_all || optimizes_kernels);
    if (optimizes_kernels) optimize_device_code(module, of_functions(module, analyses), builder);
  };
}

// Hooks and indirect addressing come last, so that the optimiser sees the program as it is written
// and compute code stays as fast as it is natively.
void after_optimizing(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
  if (kernels_only()) return;
  auto& function_analyses = of_functions(module, analyses);
  ValueFlow flow;
  llvm::SmallVector<llvm::Function*> of_host;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || is_device_code(function)) continue;
    of_host.push_back(&function);
    if (prune_marks(function))
      function_analyses.invalidate(function, llvm::PreservedAnalyses::none());
    detail_marks(function, flow);
  }
  for (llvm::Function* function : of_host) hook_polling(*function, function_analyses);
  follow_unwritten_values(of_host);
  const Accessors accessors = take_accessors(module);
  hook_atomics(module, accessors);
  hook_calls(module);
  hook_marks(module, accessors);
  place_library_hooks(module);
  virtualize_cycle_counter(module);
  privatize_globals(module);
}

void register_steps(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, auto...) {
    passes.addPass(RequiredPass{{}, before_optimizing});
  });
  builder.registerPeepholeEPCallback(
      [](llvm::FunctionPassManager& passes, auto...) { passes.addPass(PruningPass{}); });
  builder.registerVectorizerStartEPCallback(
      [](llvm::FunctionPassManager& passes, auto...) { passes.addPass(HoistingPass{}); });
  // This follows the passes that add counters for coverage, which count each thread.
  builder.registerPipelineEarlySimplificationEPCallback(
      [&builder](llvm::ModulePassManager& passes, llvm::OptimizationLevel level, auto...) {
        passes.addPass(RequiredPass{{}, before_simplifying(builder, level)});
      });
  builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [](llvm::StringRef /*pass*/, llvm::Any code) {
        const auto* const* function = llvm::any_cast<const llvm::Function*>(&code);
        return function == nullptr || !(*function)->hasFnAttribute(as_written_attribute);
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
