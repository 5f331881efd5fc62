// Compiles device code for a wave and a mask of active lanes. docs/architecture.md has the method.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

#include "sim/plugin/lane_effects.hpp"

namespace shmemlab::plugin {

/// Inlines, and turns variables into values. Returns the device functions, callees first.
llvm::SmallVector<llvm::Function*> simplify_device_code(llvm::Module& module,
                                                        llvm::FunctionAnalysisManager& analyses,
                                                        bool optimizes);

/// The type of a function that is compiled for waves. It takes the mask of active lanes, an array
/// for their results, and an array for each parameter. Each array has an element for each lane.
llvm::FunctionType* wave_type_of(llvm::FunctionType& scalar);

/// Gives `wave` a body that does for each active lane what `scalar` does, in lock-step. A kernel
/// keeps its parameters. The body calls other functions by their old names, with wave_type_of().
void emit_wave_function(llvm::Function& scalar, llvm::Function& wave, const LaneEffects& effects);

}  // namespace shmemlab::plugin
