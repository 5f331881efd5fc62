// The card's instructions in device code: inline assembly, builtins that the headers only declare,
// and intrinsics that a program declares by their LLVM names. All become calls of the functions of
// sim/instructions. Anything else is reported as an error at its line.
#pragma once

#include <llvm/IR/Module.h>

namespace shmemlab::plugin::gcn {

/// `void (bool)`: sets the wave's FP16_OVFL mode. A later pass gives it its meaning.
inline constexpr llvm::StringLiteral set_saturation_name = "shmemlab_wave_set_saturation";

/// Renames the intrinsics that the CPU lacks, or that have the wrong type. It must come before the
/// module's functions are read, since LLVM aborts on reading a call of one.
void hide_foreign_intrinsics(llvm::Module& device);

void lower_instructions(llvm::Module& device);

}  // namespace shmemlab::plugin::gcn
