// Counts a kernel's vector registers with LLVM's AMDGPU back end.
#pragma once

#include <llvm/IR/Module.h>

#include <vector>

namespace shmemlab::plugin {

/// A kernel, and what its attributes tell AMD's compiler. Zero stands for no limit.
struct BoundedKernel {
  llvm::Function* function = nullptr;  ///< Null if another source defines it.
  std::uint64_t max_threads = 0;
  std::uint64_t least_waves = 0;  ///< On each SIMD.
  std::uint64_t max_registers = 0;
};

/// abi::Kernel::registers for each. `device` is as clang has written it, and is not changed.
std::vector<std::uint32_t> count_registers(llvm::Module& device,
                                           llvm::ArrayRef<BoundedKernel> kernels);

}  // namespace shmemlab::plugin
