// The passes that make a HIP source's device code, which clang compiled for the CPU, part of its
// host code. They see the code as it is written, before any optimisation.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>
#include <string>

namespace shmemlab::plugin {

/// Keeps a device function apart from the host's function of the same name.
inline constexpr llvm::StringLiteral device_suffix = ".device";

/// Whether it is one of the library's rocSHMEM functions, which serve host and device.
bool is_rocshmem_function(const llvm::Function& function);

/// The address of a field of the running abi::GpuThread.
llvm::Value* gpu_thread_field(llvm::IRBuilder<>& builder, std::size_t offset);

/// Replaces the wait and cache instructions, and reports any other assembly.
void replace_gpu_assembly(llvm::Module& device);

// These define what C++ leaves undefined and kernels rely on, as AMD's cards have it.
void match_gpu_alignment(llvm::Module& device);
void match_gpu_floats(llvm::Module& device);

/// Makes `threadIdx` and its like the running thread's.
void bind_thread_variables(llvm::Module& device);
/// Host code may run beside a kernel, on another system thread, so it has values of its own.
void bind_host_variables(llvm::Module& host);

/// The static shared memory that a kernel uses, in the functions of this module.
std::uint64_t static_shared_bytes(const llvm::Function& kernel);
/// Gives each group its own `__shared__` variables.
void bind_shared_variables(llvm::Module& device);

/// Adds what the emulator needs to keep a wave's lanes as lock-step would have them.
void track_convergence(llvm::Module& device, const llvm::SmallPtrSetImpl<llvm::Function*>& kernels);

struct KernelFacts {
  std::string symbol;  ///< The device function's symbol.
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t max_threads = 0;
  std::uint64_t wave_size = 0;
};

/// The number and size of each argument that points to a thread's own copy of a parameter.
using ParametersInMemory = llvm::SmallVector<std::pair<unsigned, std::uint32_t>>;
ParametersInMemory parameters_in_memory(const llvm::Function& stub);
/// Leaves attributes for is_kernel() and copy_parameters(), which run after optimising.
void mark_kernel(llvm::Function& kernel, const ParametersInMemory& parameters);
bool is_kernel(const llvm::Function& function);
/// Has the kernel use copies of those parameters, which the end of `start` makes.
void copy_parameters(llvm::Function& kernel, llvm::BasicBlock& start);
/// Where `kernel` would be called, has `steps` called if the thread has a place for what it saves.
void offer_steps(llvm::Function& kernel, llvm::Function& steps, std::uint32_t saved_bytes);

/// Makes the host's handle of a kernel an abi::Kernel.
void describe_kernel(llvm::GlobalVariable& handle, const KernelFacts& facts);

}  // namespace shmemlab::plugin
