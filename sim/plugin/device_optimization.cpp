// Optimises device code in a build whose own pipeline optimises nothing.

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Vectorize/LoopVectorize.h>

#include "sim/plugin/passes.hpp"

namespace shmemlab::plugin {

using namespace llvm;

void optimize_device_code(Module& module, FunctionAnalysisManager& analyses, PassBuilder& builder) {
  FunctionPassManager passes =
      builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None);
  passes.addPass(createFunctionToLoopPassAdaptor(LoopRotatePass()));
  passes.addPass(LoopVectorizePass());
  passes.addPass(EarlyCSEPass());
  passes.addPass(InstCombinePass());
  passes.addPass(SimplifyCFGPass());
  for (Function& function : module) {
    if (function.isDeclaration() || !is_device_code(function)) continue;
    analyses.invalidate(function, PreservedAnalyses::none());
    passes.run(function, analyses);
  }
}

}  // namespace shmemlab::plugin
