// The passes of the clang plugin. sim/abi/abi.hpp describes what they emit.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class PassBuilder;
}

namespace shmemlab::plugin {

/// Whether the program will run as a real process; see abi::plugin_mode_variable.
bool kernels_only();
/// Whether the function is device code. It is valid only after link_device_code().
bool is_device_code(const llvm::Function& function);

/// Whether the emulator provides the function.
bool is_library_function(const llvm::Function& function);

/// Does nothing unless the driver has compiled device code for this source; see device.hpp.
void link_device_code(llvm::Module& host);

/// Stops the optimiser from merging library calls or turning them into jumps, either of which
/// would lose the source line that a report names.
void keep_call_sites(llvm::Module& module);

/// Replaces reads of the processor's cycle counter with the virtual clock.
void virtualize_cycle_counter(llvm::Module& module);

/// Gives the scheduler a turn in loops that may wait for another PE or thread.
void hook_polling(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);

/// Turns device code into code for whole waves, with its polling hooks; see waves.hpp.
void compile_for_waves(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                       bool optimizes);

/// For an unoptimised build, after compile_for_waves(); see abi::optimize_kernels_variable.
void optimize_device_code(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                          llvm::PassBuilder& builder);

/// Makes code find each global variable through a descriptor, so that each PE has its own.
void privatize_globals(llvm::Module& module);

}  // namespace shmemlab::plugin
